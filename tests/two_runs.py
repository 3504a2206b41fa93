"""Small runs whose every case is known: recorded outputs, and an app that can be told what to break."""

from pathlib import Path

from support import write_jsonl

import ragbench


def case(number, **fields):
    return {
        "id": f"q{number}",
        "question": f"What is the code word of room{number}?",
        "reference": f"word{number}x",
        "gold": [f"d{number}"],
        **fields,
    }


def document(number):
    return {"id": f"d{number}", "text": f"The code word of room{number} is word{number}x."}


def right(number, **fields):
    return case(number, contexts=[document(number)], answer=document(number)["text"]) | fields


def wrong(number, **fields):
    return right(number, answer="It is marmalade.") | fields


def missed(number, **fields):
    return wrong(number, contexts=[document(number + 1)]) | fields


def scored(name, count=60, changed=(), **options):
    """A run of `count` right answers, with the rows in `changed` in place of those of the same id."""
    rows = {row["id"]: row for row in [*map(right, range(count)), *changed]}
    return ragbench.score(list(rows.values()), out=name, **options)


APP = """
import os
from collections import Counter
from pathlib import Path

CALLS = Counter()


def answer(question, passages, broken=(), flaky=(), reads=None):
    number = int(question.rstrip("?").rpartition("room")[2])
    with Path(__file__).with_name("calls.log").open("a") as log:
        log.write(f"{number}\\n")
    if os.environ.get("APP") == "down":
        raise ConnectionError("the service is down")
    CALLS[number, str(flaky)] += 1
    wavers = number in flaky and CALLS[number, str(flaky)] % 3 != 0
    if number in broken or wavers or (os.environ.get("APP") == "broken" and number < 5):
        return "It is marmalade."
    return next((p["text"] for p in passages[:reads] if f"room{number} " in p["text"]), "It is marmalade.")


def search(question, k, buried=()):
    number = int(question.rstrip("?").rpartition("room")[2])
    return [f"d{number + 1}", f"d{number}"] if number in buried else [f"d{number}"]
"""


def app_folder(name="app", count=60):
    """A checkout that holds app.py, its corpus and its cases. Returns the config's path."""
    folder = Path(name)
    write_jsonl(folder / "corpus.jsonl", map(document, range(count + 1)))
    write_jsonl(folder / "cases.jsonl", map(case, range(count)))
    (folder / "app.py").write_text(APP, encoding="utf-8")
    (folder / "config.yaml").write_text(
        "corpus: corpus.jsonl\ncases: cases.jsonl\nretrieval: {retriever: {call: 'app:search'}}\n"
        "generation: {generator: {call: 'app:answer'}}\n",
        encoding="utf-8",
    )
    return folder / "config.yaml"


def run_app(config, out, *, buried=(), repeats=1, subset=None, **params):
    settings = {"retrieval.retriever.params.buried": list(buried), "generation.generator.params": params}
    return ragbench.run(config, out=out, subset=subset, set=settings | {"repeats": repeats})


def stages(changes):
    return {change["id"]: change["stage"] for change in changes}
