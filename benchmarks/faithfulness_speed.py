"""Offline faithfulness against a small NLI model, in time and AUROC, on RAGTruth's held-out QA answers."""

import argparse
import tempfile
import time
from pathlib import Path

from grader_data import held_out, ragtruth
from harness import print_table
from sklearn.metrics import roc_auc_score

from ragbench.cache import Cache
from ragbench.grading.offline import GraderSettings, offline_graders
from ragbench.text.sentences import sentence_spans
from ragbench.workspace import Workspace

MODEL = "cross-encoder/nli-deberta-v3-small"


def plain_nli():
    """The usual recipe: every sentence against every passage."""
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(MODEL, device="cpu")
    entailment = model.config.label2id["entailment"]

    def score(row):
        pairs = [
            (passage.text, row.answer[start:end])
            for start, end in sentence_spans(row.answer)
            for passage in row.shown
        ]
        chances = model.predict(pairs, apply_softmax=True, show_progress_bar=False)[:, entailment]
        return chances.reshape(-1, len(row.shown)).max(axis=1).min()

    return score


def ragbench_grader(folder, **settings):
    grader = offline_graders(GraderSettings(**settings), Workspace(cache=Cache(Path(folder))))["faithfulness"]
    return lambda row: grader.grade(row)["faithfulness"].value


def measure(score, rows, warm_up):
    score(warm_up)
    began = time.perf_counter()
    values = [1.0 if (value := score(row)) is None else value for row in rows]
    seconds = (time.perf_counter() - began) / len(rows)
    return seconds, roc_auc_score([row.labels["faithfulness"] for row in rows], values)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="4 answers, not 38")
    parser.add_argument("--all", action="store_true", help="all 260, which the AUROC needs to mean much")
    options = parser.parse_args()
    answers = [row for row in ragtruth() if row.slice == "qa"]
    rows = [row for row in answers if held_out(row.group)][
        :: 1 if options.all else 70 if options.quick else 7
    ]
    other = next(row for row in answers if not held_out(row.group))
    with tempfile.TemporaryDirectory() as cache:
        scorers = {
            "ragbench, default": ragbench_grader(cache),
            f"{MODEL}, sentence by passage": plain_nli(),
            "ragbench, with that model as graders.nli": ragbench_grader(
                cache, nli={"model": MODEL, "device": "cpu"}
            ),
        }
        measured = {name: measure(score, rows, other) for name, score in scorers.items()}
    peer = list(measured.values())[1][0]
    table = [
        (name, f"{seconds * 1000:.2f}", f"{peer / seconds:.1f}×", f"{auroc:.3f}")
        for name, (seconds, auroc) in measured.items()
    ]
    print_table([f"{len(rows)} answers", "ms an answer", "Speed", "AUROC"], table)
