"""Assertions as promptfoo's users write them."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from judging import row, scored

from ragbench import RagbenchError


def graded(assertion, **fields):
    return scored([row(**fields)], **{"assert": [assertion]})[1][0]


@dataclass
class GradingResult:
    pass_: bool
    score: float
    reason: str


@pytest.mark.parametrize(
    ("kind", "value", "fields", "verdict"),
    [
        ("regex", "at {{hour}}", {"hour": "nine"}, 1),
        ("not-regex", "Shop {{id}} ", {}, 0),
        ("regex", "at {{day}}", {"day": "n.ne"}, 0),
        ("contains", "{{date}}", {"date": "2024-05-01", "answer": "On 2024-05-01."}, 1),
        ("contains", "{{slice}}", {"slice": "Shop"}, 1),
        ("regex", r"\w{4}\.$", {}, 1),
        ("contains", "{{shop.hour}}", {"shop": {"hour": "nine"}}, 1),
        ("not-contains", "{{ vars.hour }}", {"hour": "nine"}, 0),
        ("not-contains", "{{query}}", {}, 1),
        ("not-contains", "{{", {}, 1),
        ("contains-all", "{{words}}", {"words": ["opens", "nine"]}, 1),
        ("contains-all", "{{words}}", {"words": "opens, nine"}, 1),
        ("not-contains-any", "{{words}}", {"words": ["ten", "nine"]}, 0),
        ("contains-all", ",", {}, None),
        ("not-contains", "{{hour | lower}}", {"hour": "NINE"}, None),
        ("equals", {"at": "{{hour}}"}, {"hour": 9, "answer": '{"at": 9}'}, 1),
        ("equals", "{{wanted}}", {"wanted": {"a": None}, "answer": '{"a": null}'}, 1),
        ("is-json", '{"required": ["a"]}', {"answer": '{"b": 1}'}, 0),
        ("contains-json", None, {"answer": 'Here:\n```json\n{"a": 1}\n```'}, 1),
        ("contains-json", {"required": ["b"]}, {"answer": 'Here: {"a": 1}'}, 0),
        ("contains-json", None, {}, 0),
        ("python", "'open' in context['vars']['query']", {}, 1),
        ("python", "'Sundays' in context['vars']['context']", {}, 1),
        ("python", "if 'nine' in output: return True\nelse: return False", {}, 1),
        ("python", "return output == '''a\nb'''", {"answer": "a\nb"}, 1),
        ("python", "import string\noutput[0] in string.ascii_uppercase", {}, 1),
        ("python", lambda output, anything=False: bool(anything), {}, 0),
        ("python", lambda output, context=None: context["id"] == "a", {}, 1),
        ("python", lambda output: GradingResult(False, 0.9, "Close."), {}, 0),
    ],
)
def test_values(kind, value, fields, verdict):
    assert graded({"type": kind, "value": value}, **fields)["scores"]["assertions"] == verdict


def test_a_rows_text_is_never_put_into_code():
    with pytest.raises(RagbenchError, match=r'context\["vars"\]\["hour"\]'):
        graded({"type": "not-python", "value": "'{{hour}}' in output"}, hour="nine")


@pytest.mark.parametrize(
    ("kind", "name", "content", "verdict"),
    [
        ("is-json", "schema.json", '{"required": ["a"]}', 1),
        ("is-json", "schema.yaml", "required: [b]", 0),
        ("equals", "expected.json", '{"a":\t1.0}', 1),
        ("contains", "part.txt", '"a"\n', 1),
    ],
)
def test_the_config_may_keep_a_value_in_a_file_and_a_row_may_not(kind, name, content, verdict):
    Path(name).write_text(content, encoding="utf-8")
    nested = {"type": "assert-set", "assert": [{"type": kind, "value": f"file://{name}"}]}
    assert graded(nested, answer='{"a": 1}')["scores"]["assertions"] == verdict
    with pytest.raises(RagbenchError, match="may not name files"):
        scored([row(**{"assert": [nested]})])


@pytest.mark.parametrize(("name", "named"), [("absent.txt", "absent.txt"), ("make.js", "does not run")])
def test_a_file_that_gives_no_value_is_refused(name, named):
    with pytest.raises(RagbenchError, match=named):
        graded({"type": "contains", "value": f"file://{name}"})
