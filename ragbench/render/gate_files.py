"""A gate's verdict for CI: JUnit XML, and Markdown for a pull-request comment or a job summary."""

import re

from ragbench.model import Json
from ragbench.render import compare_view
from ragbench.render.junit import junit_xml

# Keeps the whole well under the 65,536 characters of a GitHub comment.
_MOST_LINES = 20

_CONTROL_CODES = r"[\x00-\x1f\x7f-\x9f]"
_MARKUP = r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
# GitHub finds mentions and issue numbers after Markdown's escapes are gone.
_REFERENCES = r"(?<![A-Za-z0-9])@(?=\w)|#(?=\d)"


def gate_junit(result: Json) -> str:
    """One test for each condition. An inconclusive one blocks, so it is a failure too."""
    cases = [f"{change['id']}: {change['stage']}: {change['reason']}" for change in result["regressions"]]

    def failure(condition: Json) -> str | None:
        if condition["verdict"] == "pass":
            return None
        details = cases if condition["name"] == "max_regressions" else []
        return "\n".join([f"{condition['verdict']}: {condition['text']}", result["headline"], *details])

    return junit_xml("ragbench gate", [(entry["name"], failure(entry)) for entry in result["conditions"]])


def gate_markdown(result: Json) -> str:
    blocks = [f"### {_text(compare_view.opening(result))}", f"Runs: {_text(compare_view.subject(result))}"]
    for table in compare_view.tables(result, _MOST_LINES):
        rule = ["---:" if index in table.numeric else "---" for index in range(len(table.header))]
        rows = [table.header, rule, *map(_cells, table.lines)]
        blocks += [f"**{table.title}**", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    blocks += map(_text, compare_view.closing(result))
    return "\n\n".join(blocks) + "\n"


def _cells(line: compare_view.Line) -> list[str]:
    first, *others = map(_text, line.cells)
    return [f"**{first}**" if first and line.tone in ("bad", "warn") else first, *others]


def _text(text: str) -> str:
    """Users' text on one line, in which nothing becomes markup, a link or a mention."""
    line = re.sub(_CONTROL_CODES, "\ufffd", " ".join(text.split()))
    escaped = re.sub(_MARKUP, r"\\\g<0>", line)
    return re.sub(_REFERENCES, "\\g<0>\u2060", escaped)
