"""Public data sets as rows for the citation and figure checks, each in a tuning half and a held-out half."""

import hashlib
import json
import re

from harness import data_set

from ragbench.model import Passage, Row


def in_part(key, part):
    is_tuning = hashlib.sha256(key.encode()).digest()[0] % 2 == 0
    return is_tuning == (part == "tuning")


def _records(name, file):
    with (data_set(name) / file).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _row(record):
    passages = [Passage(item["id"], item["text"], title=item.get("title")) for item in record["contexts"]]
    history = record.get("history", [])
    return Row(
        record["id"],
        record["question"],
        history,
        contexts=passages,
        answer=record["answer"],
        slice=record["slice"],
    )


def ragtruth(part, *, faithful=True):
    records = _records("ragtruth", "rows.jsonl")
    return [_row(r) for r in records if in_part(r["group"], part) and r["labels"]["faithfulness"] == faithful]


def mtrag(part):
    return [_row(record) for record in _records("mtrag-un", "rows.jsonl") if in_part(record["id"], part)]


def xquad(language, part):
    """Each answer span in a sentence of its own, against the text around the span."""
    texts = {record["id"]: record["text"] for record in _records(f"xquad-{language}", "corpus.jsonl")}
    wording = {"en": "The answer is {}.", "de": "Die Antwort ist {}.", "zh": "答案是{}。"}[language]
    rows = []
    for case in _records(f"xquad-{language}", "cases.jsonl"):
        gold = case["gold"][0]
        text = texts[gold["id"]]
        if in_part(gold["id"], part):
            start, end = text.rfind("\n", 0, gold["start"]) + 1, (text + "\n").find("\n", gold["end"])
            answer = wording.format(text[gold["start"] : gold["end"]])
            rows.append(
                Row(case["id"], case["question"], contexts=[Passage("1", text[start:end])], answer=answer)
            )
    return rows


def expertqa(part):
    """The window is the answer's numbered sources, with the evidence that the set quotes from each."""
    rows = []
    for number, record in enumerate(_records("expertqa", "rand_val.jsonl")):
        for answer in record["answers"].values() if in_part(record["question"], part) else ():
            urls = dict(_numbered(source) for source in answer["attribution"])
            quoted = [_numbered(item) for claim in answer["claims"] for item in claim["evidence"]]
            passages = []
            for place in range(1, max(urls, default=0) + 1):
                texts = dict.fromkeys(item.partition("\n\n")[2] for at, item in quoted if at == place)
                passages.append(Passage(url=urls.get(place), text="\n".join(texts).strip() or None))
            rows.append(
                Row(str(number), record["question"], contexts=passages, answer=answer["answer_string"])
            )
    return rows


def _numbered(source):
    match = re.match(r"(?s)\[(\d+)\]\s*(.*)", source)
    return (int(match[1]), match[2]) if match else (0, "")


# Ways to word a derivation and its result.
WORKED = {
    "equation": "{derivation} = {result}",
    "result first": "The answer is {result}, calculated as {derivation}.",
}
_SCALE_WORDS = {"": "", "percent": "%", "thousand": " thousand", "million": " million", "billion": " billion"}


def _reports(part):
    for report in json.loads((data_set("tatqa") / "dev.json").read_text(encoding="utf-8")):
        if in_part(report["table"]["uid"], part):
            table = "\n".join("| " + " | ".join(cells) + " |" for cells in report["table"]["table"])
            texts = [table, *(paragraph["text"] for paragraph in report["paragraphs"])]
            yield report, [Passage(text=text) for text in texts]


def tatqa(part, wording):
    """Arithmetic questions, answered with the set's own derivation, result and scale."""
    rows = []
    for report, passages in _reports(part):
        for question in report["questions"]:
            if question["answer_type"] == "arithmetic":
                result = f"{question['answer']:,}{_SCALE_WORDS[question['scale']]}"
                answer = WORKED[wording].format(derivation=question["derivation"].strip(), result=result)
                rows.append(Row(question["uid"], question["question"], contexts=passages, answer=answer))
    return rows


def tatqa_sentences(part):
    """Each sentence of a report that holds a digit, against a window that is dense with other figures."""
    return [
        Row(f"{paragraph['uid']}-{number}", contexts=passages, answer=sentence)
        for report, passages in _reports(part)
        for paragraph in report["paragraphs"]
        for number, sentence in enumerate(re.split(r"(?<=[a-z]{2}\.) (?=[A-Z])", paragraph["text"]))
        if re.search(r"\d", sentence)
    ]
