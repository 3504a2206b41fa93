"""JUnit XML, which CI services show as a list of tests."""

import re
from collections.abc import Iterable
from html import escape

# XML 1.0 has no way to write these, not even as character references.
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def junit_xml(suite: str, tests: Iterable[tuple[str, str | None]]) -> str:
    """One suite. Each test is its name, and why it failed or None. A failure's first line is its title."""
    label, cases, failures = _text(suite), [], 0
    for name, failure in tests:
        opening = f'    <testcase classname="{label}" name="{_text(name)}"'
        if failure is None:
            cases.append(f"{opening}/>\n")
        else:
            failures += 1
            title = _text(failure.partition("\n")[0])
            cases.append(f'{opening}><failure message="{title}">{_text(failure)}</failure></testcase>\n')
    counts = f'tests="{len(cases)}" failures="{failures}" errors="0"'
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n'
        f'  <testsuite name="{label}" {counts}>\n{"".join(cases)}  </testsuite>\n</testsuites>\n'
    )


def _text(text: str) -> str:
    return escape(re.sub(_FORBIDDEN, "\ufffd", text))
