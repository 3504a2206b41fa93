"""The recipe of docs/production.md: replay logged questions, and gate against the logged answers."""

import pytest
from support import write_jsonl

import ragbench


def app(fee):
    def ask(question):
        branch = question.split()[-1].rstrip("?")
        passage = {"id": branch, "text": f"The fee at branch {branch} is 40 euros."}
        return {"answer": f"The fee is {fee(int(branch))} euros [1].", "contexts": [passage]}

    return ask


@pytest.mark.parametrize(("broken", "verdict"), [(0, "pass"), (6, "fail")])
def test_a_candidate_is_gated_against_an_unlabelled_log(broken, verdict):
    questions = [f"What is the fee at branch {number}?" for number in range(100, 250)]
    live = app(lambda branch: 40)
    write_jsonl(
        "log.jsonl", [{"question": question, **live(question), "signal": "copy"} for question in questions]
    )
    candidate = app(lambda branch: 55 if branch < 100 + broken else 40)
    config, replay = {"cases": "usual-cases.jsonl", "system": candidate}, {"cases": "log.jsonl"}

    ragbench.score("log.jsonl", config=config, set=replay, out="logged")
    ragbench.run(config, set=replay, out="shadow")
    result = ragbench.gate("logged", "shadow")
    assert (result["verdict"], result["paired"]) == (verdict, 150)
    assert [case["stage"] for case in result["regressions"]] == ["generation"] * broken
