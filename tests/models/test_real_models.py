"""A real server and a real model. So small a model proves the plumbing, and nothing about judging."""

import os
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest
from judging import judge_at
from support import read_jsonl

import ragbench

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXPERIMENT = {
    "corpus": [{"id": "capital", "text": "The capital of Zembla is Onhava."}],
    "cases": [
        {"id": "a", "question": "What is the capital of Zembla?", "gold": ["capital"], "reference": "Onhava"}
    ],
    "retrieval": {"k": 1},
}
PROMPT = "{{ context }}\n\nAnswer in one short sentence: {{ question }}"

pytestmark = pytest.mark.skipif(not find_spec("transformers"), reason="the models extra is not installed")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    if not all(map(find_spec, ("fastapi", "openai", "uvicorn"))):
        pytest.skip("transformers[serving] is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    # A far longer time-out, which some machines set, overflows the hub client's sockets.
    env = os.environ | {"HF_HUB_ETAG_TIMEOUT": "600"}
    log = tmp_path_factory.mktemp("serve") / "log"
    with (
        log.open("wb") as output,
        subprocess.Popen([*command, "--dtype", "float32"], stdout=output, stderr=output, env=env) as server,
    ):
        try:
            while server.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            assert server.poll() is None, log.read_text(encoding="utf-8")
            yield {
                "type": "openai",
                "base_url": f"http://127.0.0.1:{port}/v1",
                "model": MODEL,
                "concurrency": 1,
            }
        finally:
            server.kill()


def test_generation_and_judging_against_transformers_serve(served):
    # The model cannot follow the built-in prompts. Copying earlier turns gets one verdict through.
    turns = (
        f'<|im_end|>\n<|im_start|>user\n{{"question":"{question}","answer":"{answer}"}}<|im_end|>\n'
        '<|im_start|>assistant\n{"score":7}'
        for question, answer in [("Who?", "Ann."), ("When?", "Now."), ("Where?", "Here.")]
    )
    Path("copy.txt").write_text(f"Grade.{''.join(turns)}<|im_end|>\n<|im_start|>system", encoding="utf-8")
    config = EXPERIMENT | {
        "generation": {"generator": served | {"prompt": PROMPT, "max_tokens": 20}},
        "judge": served
        | {"allow_self": True, "max_tokens": 20, "retries": 0, "prompts": {"helpfulness": "copy.txt"}},
    }
    run = ragbench.run(config, out="out")
    [case] = read_jsonl("out/cases.jsonl")
    assert "Onhava" in case["answer"]
    assert case["usage"]["input_tokens"] > case["usage"]["output_tokens"] > 0
    assert case["model"].startswith(MODEL)
    assert run.usage["calls"] == 4
    assert 0 <= case["scores"]["helpfulness"] <= 1
    for name in ("faithfulness", "correctness"):
        assert (case["scores"][name] is None) == (name in case.get("errors", {}))

    again = ragbench.run(config, out="out")
    assert again.usage["calls"] == run.usage["failed"]
    assert read_jsonl("out/cases.jsonl")[0]["answer"] == case["answer"]


def test_a_dry_run_counts_the_judges_calls_without_the_local_model(endpoint):
    generation = {"generator": {"type": "transformers", "model": "not-loaded"}}
    config = EXPERIMENT | {"generation": generation, "judge": judge_at(endpoint, "helpfulness")}
    assert ragbench.run(config, dry_run=True).usage["calls"] == 1


def test_the_local_generator():
    def generated(**settings):
        generator = {"type": "transformers", "model": MODEL, "prompt": PROMPT, **settings}
        run = ragbench.run(EXPERIMENT | {"generation": {"generator": generator}}, out="out")
        return run.reuse["model calls"], read_jsonl("out/cases.jsonl")[0]

    reuse, case = generated(max_tokens=40)
    assert (reuse["computed"], case["outcome"]) == (1, "answered")
    assert generated(max_tokens=40) == ({"reused": 1, "computed": 0}, case)
    assert "truncated" in generated(max_tokens=2)[1]["error"]
