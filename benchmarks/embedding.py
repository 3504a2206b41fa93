"""Embedding a seeded random sample of SciFact, against sentence-transformers' defaults.

Each side runs in a process of its own. `--all` takes the whole corpus, and `--quick` a few abstracts.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import data_set, print_table, timed
from retrieval_peers import MODEL, read

PEER = "sentence-transformers"


def embedder(side):
    if side == PEER:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(MODEL, device="cpu").encode, "float32"
    from ragbench.retrieval.embedders import EmbedderSettings
    from ragbench.workspace import Workspace

    built = EmbedderSettings(model=MODEL, device="cpu").build(Workspace(), side)
    return lambda texts: built.embed(texts, "passage"), built.identity["precision"]


def one_side(side, size, out):
    corpus = read(data_set("scifact") / "corpus.jsonl")
    texts = [
        f"{each['title']} {each['text']}"
        for each in random.Random(0).sample(corpus, min(int(size), len(corpus)))
    ]
    embed, precision = embedder(side)
    embed(["Loading the model is left out of the first figure."])
    began = time.perf_counter()
    vectors = embed(texts)
    print(time.perf_counter() - began, precision)
    np.save(out, vectors)


def main():
    data_set("scifact")
    size = 24 if "--quick" in sys.argv else 5183 if "--all" in sys.argv else 1000
    sides = {PEER: PEER, "full": "ragbench run", "fastest": "ragbench sweep"}
    rows, first = [], None
    with tempfile.TemporaryDirectory() as scratch:
        for side, name in sides.items():
            process = timed([sys.executable, __file__, "--side", side, size, Path(scratch, "vectors.npy")])
            seconds, precision = process.stdout.split()
            result = float(seconds), process.seconds, np.load(Path(scratch, "vectors.npy"))
            first = first or result
            rows.append(
                [
                    f"{name}, {precision}",
                    *(f"{result[at]:.1f} s ({first[at] / result[at]:.2f}×)" for at in (0, 1)),
                    f"{process.megabytes:.0f}",
                    f"{np.abs(result[2] - first[2]).max():.0e}",
                    f"{(result[2] * first[2]).sum(axis=1).mean():.4f}",
                ]
            )
    print_table(
        [f"{size:,} abstracts", "Embedding", "Whole process", "MB", "Largest difference", "Mean cosine"], rows
    )


if __name__ == "__main__":
    one_side(*sys.argv[2:]) if "--side" in sys.argv else main()
