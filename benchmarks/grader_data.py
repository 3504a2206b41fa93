"""The labelled sets that the offline graders are measured on, and their split into two halves."""

import hashlib
import json
from dataclasses import replace

from harness import data_set

from ragbench.model import Passage, Row
from ragbench.text.sentences import sentence_spans


def held_out(key):
    """Whether a group belongs to the half that no rule or weight was tuned to."""
    return hashlib.sha256(str(key).encode()).digest()[0] % 2 == 1


def records(name, file):
    with (data_set(name) / file).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _row(record, **fields):
    contexts = [
        Passage(id=passage.get("id"), text=passage["text"], title=passage.get("title"))
        for passage in record["contexts"]
    ]
    return Row(
        record["id"],
        record["question"],
        answer=record["answer"],
        contexts=contexts,
        slice=record["slice"],
        **fields,
    )


def ragtruth():
    return [
        _row(
            record,
            group=record["group"],
            labels=record["labels"],
            metadata={"spans": record["unsupported_spans"]},
        )
        for record in records("ragtruth", "rows.jsonl")
    ]


def mtrag():
    return [
        _row(record, group=record["id"], answerable=record["answerable"])
        for record in records("mtrag-un", "rows.jsonl")
    ]


def expertqa():
    """One row for each claim whose evidence is given as text, against that evidence."""
    rows = []
    for number, record in enumerate(records("expertqa", "rand_val.jsonl")):
        for claim in (claim for answer in record["answers"].values() for claim in answer["claims"]):
            texts = [evidence.partition("\n")[2].strip() for evidence in claim["evidence"]]
            if texts and all(texts) and claim["support"] in ("Complete", "Partial", "Incomplete"):
                contexts = [Passage(text=text) for text in texts]
                labels = {"faithfulness": int(claim["support"] == "Complete")}
                row = Row(str(len(rows)), record["question"], answer=claim["claim_string"], contexts=contexts)
                rows.append(replace(row, group=str(number), labels=labels))
    return rows


def nq301():
    """People's verdicts. The references are the other answers that they accepted for the same question."""
    verdicts = records("nq301", "verdicts.jsonl")
    rows = []
    for record in verdicts:
        accepted = [
            other["answer"]
            for other in verdicts
            if other["group"] == record["group"] and other is not record and other["labels"]["correctness"]
        ]
        if accepted:
            fields = {name: record[name] for name in ("answer", "group", "labels")}
            rows.append(Row(record["id"], record["question"], reference=accepted, **fields))
    return rows


def extracts(name, every=8):
    """Rows whose answer is the sentence that holds the gold, and whose window is the text around it."""
    corpus = {document["id"]: document["text"] for document in records(name, "corpus.jsonl")}
    rows = {}
    for case in [case for case in records(name, "cases.jsonl") if case.get("gold")][::every]:
        gold = case["gold"][0]
        begin = max(0, gold["start"] - 1500)
        text = corpus[gold["id"]][begin : gold["end"] + 1500]
        sentence = next(text[start:end] for start, end in sentence_spans(text) if end > gold["start"] - begin)
        row = Row(
            case["id"], case["question"], answer=sentence, contexts=[Passage(text=text)], group=gold["id"]
        )
        rows.setdefault(sentence, row)
    return list(rows.values())
