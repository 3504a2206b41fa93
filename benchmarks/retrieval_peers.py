"""The peers' side of the retrieval benchmarks: what a careful user would write without ragbench."""

import json
import re
import sys
from pathlib import Path

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def read(path):
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def rank_bm25_experiment(folder):
    """BM25 on a BEIR folder, scored by ir-measures."""
    import ir_measures
    import numpy as np
    from rank_bm25 import BM25Okapi

    qrels = {}
    for line in Path(folder, "qrels", "test.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        query, document, grade = line.split()
        qrels.setdefault(query, {})[document] = int(grade)
    corpus, words = read(Path(folder, "corpus.jsonl")), re.compile(r"\w+").findall
    index = BM25Okapi([words(f"{each['title']} {each['text']}".lower()) for each in corpus])
    run = {}
    for query in read(Path(folder, "queries.jsonl")):
        if query["_id"] in qrels:
            scores = index.get_scores(words(query["text"].lower()))
            run[query["_id"]] = {corpus[at]["_id"]: float(scores[at]) for at in np.argsort(-scores)[:10]}
    measures = [*(ir_measures.R @ k for k in (1, 5, 10)), ir_measures.nDCG @ 10, ir_measures.RR]
    return {str(name): value for name, value in ir_measures.calc_aggregate(measures, qrels, run).items()}


def sweep(folder, sizes, cutoffs):
    """Chunk size by BM25, dense and hybrid by k. Queries are embedded once, and chunks once for each size."""
    import bm25s
    import numpy as np
    import Stemmer
    from semantic_text_splitter import TextSplitter
    from sentence_transformers import SentenceTransformer

    corpus, cases = read(Path(folder, "corpus.jsonl")), read(Path(folder, "cases.jsonl"))
    questions, model = [case["question"] for case in cases], SentenceTransformer(MODEL)
    options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    query_vectors, query_terms = (
        model.encode(questions),
        bm25s.tokenize(questions, return_ids=False, **options),
    )
    recalls = {}
    for size in json.loads(sizes):
        chunks = [
            (each["id"], *chunk)
            for each in corpus
            for chunk in TextSplitter(size).chunk_indices(each["text"])
        ]
        texts, depth = [text for _, _, text in chunks], min(100, len(chunks))
        index = bm25s.BM25(k1=0.9, b=0.4)
        index.index(bm25s.tokenize(texts, **options), show_progress=False)
        keyword = index.retrieve(query_terms, k=depth, show_progress=False).documents.tolist()
        dense = np.argsort(-query_vectors @ model.encode(texts).T)[:, :depth].tolist()
        for name, rankings in (
            ("bm25", keyword),
            ("dense", dense),
            ("hybrid", list(map(fuse, keyword, dense, strict=True))),
        ):
            for k in json.loads(cutoffs):
                found = [
                    recall(case, [chunks[at] for at in rows[:k]])
                    for case, rows in zip(cases, rankings, strict=True)
                ]
                recalls[f"{size} {name} {k}"] = sum(found) / len(found)
    return recalls


def fuse(*rankings):
    points = {}
    for ranking in rankings:
        for rank, row in enumerate(ranking, 1):
            points[row] = points.get(row, 0) + 1 / (60 + rank)
    return sorted(points, key=points.get, reverse=True)


def recall(case, window):
    """The share of the gold spans that lie inside one chunk of the window."""
    held = [
        any(
            doc == gold["id"] and start <= gold["start"] and gold["end"] <= start + len(text)
            for doc, start, text in window
        )
        for gold in case["gold"]
    ]
    return sum(held) / len(held)


if __name__ == "__main__":
    print(json.dumps({"bm25": rank_bm25_experiment, "sweep": sweep}[sys.argv[1]](*sys.argv[2:])))
