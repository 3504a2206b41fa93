"""Scoring rows with a stand-in judge."""

from pathlib import Path

from support import read_jsonl

import ragbench


def judge_at(endpoint, *metrics, **settings):
    """The config's `judge` block. It grades only the metrics that are named."""
    return {
        "type": "openai",
        "base_url": endpoint.url,
        "model": "judge",
        "metrics": list(metrics),
        **settings,
    }


def row(name="a", answer=None, **fields):
    contexts = [{"id": "p", "text": "The shop opens at nine."}, {"id": "q", "text": "It is shut on Sundays."}]
    answer = f"Shop {name} opens at nine." if answer is None else answer
    return {"id": name, "question": "When does it open?", "contexts": contexts, "answer": answer, **fields}


def scored(rows, **config):
    """The run, and its saved cases."""
    run = ragbench.score(rows, config=config, out="out")
    return run, read_jsonl(Path("out/cases.jsonl"))


def in_turn(*replies):
    """Each reply once, and the last from then on."""
    return lambda request: replies[min(request.number, len(replies) - 1)]
