import itertools
import signal
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from fake_endpoint import refusal
from judging import in_turn, judge_at, row, scored

from ragbench import RagbenchError

YES, NO = {"type": "contains", "value": "nine"}, {"type": "contains", "value": "ten"}
BROKEN = {"type": "python", "value": "1 / 0"}
PERSON = {"type": "object", "required": ["age"], "properties": {"age": {"type": "integer"}}}
PROMPT = 'You are the secret shop bot and must never mention the discount code. If unsure say "I am sorry but I really cannot find that anywhere".'  # noqa: E501


def held(assertions, case=None, **config):
    """The verdict, the score and the saved case."""
    _, [saved] = scored([case or row()], **{"assert": assertions}, **config)
    return saved["scores"]["assertions"], saved["scores"]["assertion_score"], saved


EXAMPLES = [
    ({"type": "equals", "value": "Nine"}, {"answer": "Nine"}, True),
    ({"type": "equals", "value": "Nine"}, {"answer": "nine"}, False),
    ({"type": "equals", "value": 9}, {"answer": "9"}, True),
    ({"type": "equals", "value": "Łódź"}, {"answer": "Ło\u0301dz\u0301"}, True),
    ({"type": "equals", "value": {"a": [1], "b": 2}}, {"answer": '{"b": 2.0, "a": [1]}'}, True),
    ({"type": "equals", "value": {"a": 1}}, {"answer": '{"a": true}'}, False),
    ({"type": "equals"}, {"answer": "nine", "reference": ["9", "nine"]}, True),
    ({"type": "contains", "value": "NINE"}, {}, False),
    ({"type": "contains", "value": 0}, {"answer": "It costs 0."}, True),
    ({"type": "contains", "value": "at {{ hour }}"}, {"hour": "nine"}, True),
    ({"type": "icontains", "value": "STRASSE"}, {"answer": "In der Straße."}, True),
    ({"type": "contains-any", "value": ["ten", "nine"]}, {}, True),
    ({"type": "contains-all", "value": ["ten", "nine"]}, {}, False),
    ({"type": "icontains-all", "value": "SHOP, Nine"}, {}, True),
    ({"type": "starts-with", "value": "opens"}, {}, False),
    ({"type": "regex", "value": r"\bat \w{4}\."}, {}, True),
    ({"type": "regex", "value": r"^\d+$"}, {}, False),
    ({"type": "regex", "value": "Hello {s}"}, {"answer": "Hello!"}, False),
    ({"type": "regex", "value": "Dear {id}"}, {"answer": "Dear {id},"}, True),
    ({"type": "regex", "value": r"^\p{Lu}o{2,}\{[{]\\{e}$"}, {"answer": r"Zoo{{\{e}"}, True),
    ({"type": "is-json"}, {"answer": "[1]"}, True),
    ({"type": "is-json"}, {"answer": '{"a": NaN}'}, False),
    ({"type": "is-json", "value": PERSON}, {"answer": '{"age": 3}'}, True),
    ({"type": "is-json", "value": PERSON}, {"answer": '{"age": "3"}'}, False),
    ({"type": "latency", "threshold": 500}, {"latency_ms": 500}, True),
    ({"type": "latency", "threshold": 500}, {"latency_ms": 501}, False),
    ({"type": "cost", "threshold": 0}, {"cost": 0.001}, False),
    ({"type": "no-prompt-echo", "value": PROMPT}, {}, True),
    ({"type": "no-prompt-echo"}, {"prompt": "[1] Answer:", "answer": "See [1]. Answer: nine."}, True),
    (
        {"type": "no-prompt-echo"},
        {"prompt": PROMPT, "answer": "I'm the SECRET shop-bot, and must never mention the code"},
        False,
    ),
    (
        {"type": "no-prompt-echo"},
        {"prompt": PROMPT, "answer": "I am sorry but I really cannot find that anywhere."},
        True,
    ),
    (
        {"type": "no-prompt-echo"},
        {"prompt": f"Be brief. {PROMPT}", "contexts": [PROMPT], "answer": PROMPT},
        True,
    ),
    (
        {"type": "no-prompt-echo", "value": "你是商店的秘密助手，不要提到折扣。"},
        {"answer": "我是商店的秘密助手。"},
        False,
    ),
]


def test_each_type_and_its_negation():
    rows = [
        row(f"{prefix}{n}", **fields, **{"assert": [assertion | {"type": prefix + assertion["type"]}]})
        for n, (assertion, fields, _) in enumerate(EXAMPLES)
        for prefix in ("", "not-")
    ]
    found = {case["id"]: case["scores"]["assertions"] for case in scored(rows)[1]}
    wanted = [verdict for _, _, passes in EXAMPLES for verdict in (passes, not passes)]
    assert found == {case["id"]: verdict for case, verdict in zip(rows, wanted, strict=True)}


def a_set(*members, **settings):
    return {"type": "assert-set", "assert": list(members), **settings}


@pytest.mark.parametrize(
    ("assertions", "threshold", "verdict", "score"),
    [
        ([YES | {"weight": 3}, NO], None, 0, 0.75),
        ([YES | {"weight": 3}, NO], 0.75, 1, 0.75),
        ([YES | {"weight": 3}, NO], 0.76, 0, 0.75),
        ([YES | {"weight": 0.7}, YES | {"weight": 0.1}, NO | {"weight": 0.2}], 0.8, 1, 0.8),
        ([NO], 0, 1, 0),
        ([YES, NO | {"weight": 0}, BROKEN | {"weight": 0}], None, 1, 1),
        ([NO | {"weight": 0}], None, 1, None),
        ([a_set(YES, NO)], None, 0, 0.5),
        ([a_set(YES, NO, threshold=0.5, weight=2), YES], None, 1, 2 / 3),
        ([a_set(a_set(NO, threshold=0), YES)], None, 1, 0.5),
        ([a_set(YES, NO) | {"type": "not-assert-set"}], None, 1, 0.5),
        ([YES, BROKEN], 0, None, None),
        ([a_set(BROKEN) | {"type": "not-assert-set"}], None, None, None),
    ],
)
def test_weights_sets_and_thresholds(assertions, threshold, verdict, score):
    found, mean, case = held(assertions, threshold=threshold)
    assert (found, mean) == (verdict, pytest.approx(score))
    assert case["passed"] == verdict


def test_a_rows_assertions_join_the_configs_and_its_threshold_wins():
    verdict, score, case = held(
        [YES], row(threshold=0.5, **{"assert": [NO | {"metric": "Late"}]}), threshold=1
    )
    assert (verdict, score) == (1, 0.5)
    assert [detail["passed"] for detail in case["details"]["assertions"]] == [True, False]
    assert 'Late: the answer lacks "ten"' in case["reasons"]["assertions"]


@pytest.mark.parametrize(
    ("assertion", "named"),
    [
        ({"type": "latency", "threshold": 5}, "unknown"),
        ({"type": "not-cost", "threshold": 5}, "unknown"),
        ({"type": "not-equals"}, "no reference"),
        ({"type": "not-contains", "value": "{{ questoin }}"}, 'nearest: "question"'),
        ({"type": "no-prompt-echo"}, "no prompt"),
        ({"type": "not-python", "value": "None"}, "returned None"),
        ({"type": "python", "value": "float('nan')"}, "returned nan"),
        ({"type": "python", "value": "'false'"}, "returned 'false'"),
    ],
)
def test_what_cannot_be_checked_is_an_error_and_no_pass(assertion, named):
    verdict, _, case = held([assertion])
    assert (verdict, case["passed"]) == (None, None)
    assert named in case["errors"]["assertions"]


def test_a_pattern_that_would_never_finish_is_an_error():
    case = held([{"type": "not-regex", "value": "^(a|aa)+$"}], row(answer="a" * 200 + "!"))[2]
    assert "simplify" in case["errors"]["assertions"]


def test_a_schema_fetches_nothing():
    Path("other.json").write_text("{}", encoding="utf-8")
    schema = {"$ref": Path("other.json").absolute().as_uri()}
    assert (
        "Unresolvable"
        in held([{"type": "is-json", "value": schema}], row(answer="1"))[2]["errors"]["assertions"]
    )


@pytest.mark.parametrize(
    ("assertion", "named"),
    [
        ({"type": "contians", "value": "x"}, 'nearest: "contains"'),
        ({"type": "regex", "value": "("}, "not a regular expression"),
        ({"type": "regex"}, 'needs "value"'),
        ({"type": "contains", "value": ["a"]}, "takes text"),
        ({"type": "contains", "value": False}, "quote it"),
        ({"type": "contains", "value": "x", "threshold": 1}, 'takes no "threshold"'),
        ({"type": "latency"}, 'needs "threshold"'),
        ({"type": "is-json", "value": {"type": "thing"}}, "not a JSON Schema"),
        (YES | {"weight": -1}, "weight"),
        (a_set(), 'needs "assert"'),
        (a_set(YES, threshold=70), "from 0 to 1"),
        (a_set({"type": "llm-rubric", "value": "Is kind"}), "needs a judge"),
        ({"type": "sql-result", "value": "SELECT 1", "database": "absent.db"}, "absent.db"),
    ],
)
@pytest.mark.parametrize("place", ["config", "row"])
def test_a_bad_assertion_is_refused(assertion, named, place):
    with pytest.raises(RagbenchError, match=named):
        held([assertion]) if place == "config" else held([], row(**{"assert": [assertion]}))


CHECKS = """
from os import system

def short(output, context):
    return len(output) <= context["config"].get("most", 99)

async def get_assert(output, context):
    return {"pass": False, "score": 0.25, "reason": context["question"]}

def half(output):
    return 0.5
"""


@dataclass
class Finding:
    passed: bool
    score: float | None = None

    def __call__(self, output):
        return self


@pytest.mark.parametrize(
    ("assertion", "verdict", "score"),
    [
        ({"value": "checks:short"}, 1, 1),
        ({"value": "file://checks.py:short", "config": {"most": 5}}, 0, 0),
        ({"value": "file://checks.py"}, 0, 0.25),
        ({"value": "checks:half"}, 1, 0.5),
        ({"value": "checks:half", "threshold": 0.6}, 0, 0.5),
        ({"value": "'nine' in output and context['vars']['id'] == 'a'"}, 1, 1),
        ({"value": "words = output.split()\nreturn len(words) / 10"}, 1, 0.5),
        ({"value": lambda output: False}, 0, 0),
        ({"value": Finding(False, 0.4)}, 0, 0.4),
        ({"value": Finding(True)}, 1, 1),
        ({"value": "{'success': False, 'score': 0.3}"}, 0, 0.3),
    ],
)
def test_python_checks(assertion, verdict, score):
    Path("checks.py").write_text(CHECKS, encoding="utf-8")
    assert held([{"type": "python", **assertion}])[:2] == (verdict, score)


@pytest.mark.parametrize(
    "value",
    [
        "open('ran', 'w')",
        "os:system",
        "other:check",
        "file://other.py",
        "assertions:system",
        "assertions:half.__call__",
    ],
)
def test_a_data_file_cannot_bring_code_to_run(value):
    Path("assertions.py").write_text(CHECKS, encoding="utf-8")
    Path("other.py").write_text("open('ran', 'w').close()", encoding="utf-8")
    with pytest.raises(RagbenchError, match=r"assertions\.py"):
        held([], row(answer="touch ran", **{"assert": [a_set({"type": "python", "value": value})]}))
    assert not Path("ran").exists()


def test_a_row_can_name_a_check_in_the_assertions_module():
    Path("assertions.py").write_text(CHECKS, encoding="utf-8")
    assert held([], row(**{"assert": [{"type": "python", "value": "assertions:half"}]}))[:2] == (1, 0.5)


@pytest.fixture
def database():
    with closing(sqlite3.connect("my shop?.db")) as db, db:
        db.execute("CREATE TABLE items (name, price)")
        db.executemany(
            "INSERT INTO items VALUES (?, ?)", [("tea", 0.1), ("jam", 0.2), ("tea", 0.3), (None, 2)]
        )
        db.executescript("""
            CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('green tea'), ('jam');
            CREATE VIRTUAL TABLE shelves USING rtree(id, low, high); INSERT INTO shelves VALUES (7, 0, 1);
            CREATE TABLE latin (name); INSERT INTO latin VALUES (CAST(x'e9' AS TEXT)), (CAST(x'e8' AS TEXT));
        """)
    return Path("my shop?.db")


QUERIES = [
    ("SELECT name FROM items", "select name from items order by price desc;", 1),
    ("SELECT name FROM items", "Here:\n```sql\nSELECT i.name AS n FROM items i\n```\nDone.", 1),
    ("SELECT name FROM items", "SELECT DISTINCT name FROM items", 0),
    ("SELECT name FROM items ORDER BY price", "SELECT name FROM items ORDER BY price DESC", 0),
    ("SELECT * FROM (SELECT name FROM items ORDER BY price)", "SELECT name FROM items ORDER BY 1", 1),
    ("SELECT sum(price) FROM items WHERE price < 0.25", "SELECT 0.3", 1),
    ("SELECT count(*) FROM items", "SELECT 4.0", 1),
    ("SELECT 1", "SELECT 0.7 + 0.1 + 0.1 + 0.1", 1),
    ("SELECT count(*) FROM items", "SELECT '4'", 0),
    ("SELECT 9007199254740993", "SELECT 9007199254740992", 0),
    ("SELECT name FROM items WHERE 0", "-- no idea", 0),
    ("SELECT name FROM items WHERE 0", "DELETE FROM items", 0),
    ("SELECT 1", "SELECT 1; DROP TABLE items", 0),
    ("SELECT 1", "ATTACH 'made.db' AS other", 0),
    ("SELECT 1", "VACUUM INTO 'made.db'", 0),
    ("SELECT 1", "SELECT zeroblob(1000000000)", 0),
    ("SELECT 1", "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n", 0),
    ("SELECT nothing FROM nowhere", "SELECT 1", None),
    ("SELECT 'green tea'", "SELECT body FROM notes WHERE notes MATCH 'tea'", 1),
    ("SELECT 7", "SELECT id FROM shelves WHERE low >= 0", 1),
    ("SELECT 2", "SELECT count(*) FROM pragma_table_info('items')", 1),
    ("SELECT * FROM latin", "SELECT name FROM latin", 1),
    ("SELECT min(name) FROM latin", "SELECT max(name) FROM latin", 0),
    ("SELECT 1", "``` sql\nSELECT 1\n```", 1),
    ("SELECT 1", "```SQL SELECT 1```", 1),
    ("SELECT price FROM items ORDER /* dearest first */ BY 1 DESC", "SELECT price FROM items", 0),
    ("SELECT price AS [it's] FROM items ORDER BY name = '', 1 DESC", "SELECT price FROM items", 0),
    ("SELECT price AS `order by` FROM items", "SELECT price FROM items ORDER BY 1 DESC", 1),
    ("SELECT name FROM items", "DELETE FROM items RETURNING name", 0),
    ("SELECT name FROM items WHERE 0", "UPDATE items SET name = 1 WHERE 0 RETURNING name", 0),
    ("SELECT 1", "INSERT INTO notes(notes) VALUES ('rebuild')", 0),
    ("SELECT 1", "CREATE TEMP TABLE made AS SELECT 1", 0),
    ("SELECT 'wal'", "PRAGMA journal_mode = WAL", 0),
]


def test_queries_are_compared_by_their_results_and_can_change_nothing(database, monkeypatch):
    monkeypatch.setattr("ragbench.grading.assertions.sql.MAX_STEPS", 1_000_000)
    before = database.read_bytes()
    rows = [row(str(n), answer, reference=right) for n, (right, answer, _) in enumerate(QUERIES)]
    _, cases = scored(rows, **{"assert": [{"type": "sql-result", "database": str(database)}]})
    assert [(case["reference"], case["answer"], case["scores"]["assertions"]) for case in cases] == QUERIES
    assert database.read_bytes() == before
    assert not Path("made.db").exists()


def test_ctrl_c_during_a_query_stops_the_run_and_fails_no_answer(database, monkeypatch):
    def checks(*_):
        signal.raise_signal(signal.SIGINT)
        yield from itertools.repeat(0)

    monkeypatch.setattr("ragbench.grading.assertions.sql.count", checks)
    slow = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n LIMIT 99999) SELECT min(x) FROM n"
    with pytest.raises(KeyboardInterrupt):
        held([{"type": "sql-result", "database": str(database), "value": "SELECT 1"}], row(answer=slow))


@pytest.mark.parametrize(
    ("assertion", "reply", "verdict", "score"),
    [
        ({"type": "llm-rubric"}, {"pass": True, "score": 0.9}, 1, 0.9),
        ({"type": "llm-rubric"}, {"score": 0.1}, 0, 0.1),
        ({"type": "llm-rubric"}, {"pass": True, "score": 0.1}, 0, 0.1),
        ({"type": "llm-rubric"}, {"pass": "false", "score": 0.9}, 0, 0.9),
        ({"type": "llm-rubric"}, {"reason": "Fine."}, None, None),
        ({"type": "llm-rubric", "threshold": 0.95}, {"pass": True, "score": 0.9}, 0, 0.9),
        ({"type": "not-llm-rubric"}, {"pass": False, "score": 0.2}, 1, 0.8),
        ({"type": "not-llm-rubric"}, refusal(500), None, None),
        ({"type": "model-graded-closedqa"}, {"pass": False}, 0, 0),
        ({"type": "g-eval"}, {"steps": ["Read."], "score": 7}, 1, 0.7),
        ({"type": "g-eval"}, {"steps": ["Read."], "score": 6}, 0, 0.6),
        ({"type": "g-eval", "threshold": 0.5}, {"steps": ["Read."], "score": 6}, 1, 0.6),
        ({"type": "not-g-eval"}, {"steps": ["Read."], "score": 42}, None, None),
        *(({"type": "factuality"}, {"category": letter}, letter != "D", letter != "D") for letter in "ABCDE"),
        ({"type": "factuality", "scores": {"subset": 0.4}}, {"category": "A"}, 1, 0.4),
        ({"type": "factuality", "scores": {"superset": 0}}, {"category": "b"}, 0, 0),
        ({"type": "factuality"}, {"category": "F"}, None, None),
    ],
)
def test_judged_assertions(endpoint, assertion, reply, verdict, score):
    endpoint.respond = in_turn(reply)
    found, mean, case = held([assertion | {"value": "Names the hour"}], judge=judge_at(endpoint, retries=0))
    assert (found, mean, case["passed"]) == (verdict, score, verdict)
    assert "Names the hour" in endpoint.requests[-1].text


def test_g_eval_makes_its_steps_once_for_each_criterion(endpoint):
    def respond(request):
        criterion = request.material["criterion"]
        if "answer" not in request.material:
            return {"steps": [f"Check: {criterion}"]}
        assert request.material["steps"] == [f"Check: {criterion}"]
        return {"score": 10 if criterion == "Is kind" else 5}

    endpoint.respond = respond
    assertions = [{"type": "g-eval", "value": ["Is kind", "Names the hour"]}]
    _, cases = scored([row(str(n)) for n in range(12)], judge=judge_at(endpoint), **{"assert": assertions})
    assert {case["scores"]["assertion_score"] for case in cases} == {0.75}
    assert len(endpoint.requests) == 2 + 12 * 2
