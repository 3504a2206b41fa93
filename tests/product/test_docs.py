"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import ragbench

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (not run|file: \S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
# A failed check (1) or an inconclusive gate (3) is a result. Bad input (2) or a crash is a broken example.
SHELL = f"""set -e
ragbench() {{ "{sys.executable}" -m ragbench "$@" || case $? in 1 | 3) ;; *) exit 2 ;; esac; }}
"""


def steps(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [b for b in blocks if b[0].startswith("file") or (b[1] in ("sh", "python") and not b[0])]


@pytest.mark.parametrize("page", [page for page in PAGES if steps(page)], ids=lambda page: page.name)
def test_examples_run(page):
    ragbench.init(".")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for mark, language, text in steps(page):
        if mark:
            path = Path(mark.removeprefix("file: "))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            continue
        command = ["bash", "-c", SHELL + text] if language == "sh" else [sys.executable, "-c", text]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)
        assert done.returncode == 0 and "Traceback" not in done.stderr, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
