"""What pip would install holds all that the product needs."""

import inspect
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support import ROOT

import ragbench


def test_a_built_wheel_runs_the_demo_from_another_folder(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path / "dist",
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        wheel.extractall("site")
    assert Path("site/ragbench/py.typed").exists()
    code = "import ragbench, sys; assert 'site' in ragbench.__path__[0].split('/'); import ragbench.__main__"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", code, "demo", "--json"], env=environment)
    assert json.loads(output)
    assert list(Path("reports").rglob("report.html"))


def test_each_public_function_shows_its_signature():
    for name in set(ragbench.__all__) - {"RagbenchError"}:
        assert inspect.signature(getattr(ragbench, name)).return_annotation is not inspect.Signature.empty
