"""Seeded inputs of any size, made from the text of SciFact's abstracts."""

import json
import random
import re
from functools import cache

import numpy as np
from harness import WORK, data_set


@cache
def _abstracts():
    with (data_set("scifact") / "corpus.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    return [sentences for text in texts if len(sentences := re.split(r"(?<=[a-z]\.) +", text)) >= 2]


def _written(name, records):
    path = WORK / "workloads" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with partial.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        partial.rename(path)
    return path


def logged_answers(count, seed=0, sentences=2):
    """Three passages of a few sentences, and a cited answer: quoted, reordered, wrong or declining."""

    def rows():
        chance = random.Random(seed)
        for number in range(count):
            passages = []
            for place in chance.sample(range(len(_abstracts())), 3):
                first = chance.randrange(len(_abstracts()[place]) - 1)
                passages.append((f"{place}#{first}", _abstracts()[place][first : first + sentences]))
            cited = chance.randrange(3)
            words = chance.choice(passages[cited][1]).split()
            answer = chance.choices(
                [
                    f"The study reports that {' '.join(words)} [{cited + 1}]",
                    f"In short, {' '.join(words[4:]).rstrip('.')}, as for "
                    f"{' '.join(words[:3])} [{cited + 1}].",
                    f"{' '.join(words[:12])} in {chance.randrange(200, 900)} patients [{cited + 2}].",
                    "The documents do not say.",
                ],
                [40, 45, 5, 10],
            )[0]
            yield {
                "id": str(number),
                "time": f"2026-01-{1 + number * 28 // count:02}T12:00:00Z",
                "arm": chance.choice(["baseline", "canary"]),
                "question": f"What is known of {' '.join(words[:6])}?",
                "contexts": [{"id": name, "text": " ".join(text)} for name, text in passages],
                "answer": answer,
                "latency_ms": round(chance.lognormvariate(6, 0.4)),
            }

    return _written(f"answers-{count}-{seed}-{sentences}.jsonl", rows())


def corpus_and_cases(chunks, questions=1000):
    """Chunks of 60 words drawn by their frequency in real text, and questions made of a chunk's words."""
    words = np.array(
        [word for abstract in _abstracts() for text in abstract for word in text.split()], object
    )
    step = max(1, chunks // questions)

    def text_of(number):
        return words[np.random.default_rng(number).integers(len(words), size=60)].tolist()

    documents = ({"id": f"d{number}", "text": " ".join(text_of(number))} for number in range(chunks))
    cases = (
        {"id": f"q{number}", "question": " ".join(text_of(number)[:8]), "gold": [f"d{number}"]}
        for number in range(0, chunks, step)
    )
    return _written(f"corpus-{chunks}.jsonl", documents), _written(f"cases-{chunks}-{questions}.jsonl", cases)
