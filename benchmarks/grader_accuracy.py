"""The offline graders against people's labels and planted faults, on the held-out half of each set."""

import argparse
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
from fit_faithfulness import fit, observations
from grader_data import expertqa, extracts, held_out, mtrag, nq301, ragtruth
from harness import data_set, print_table
from planted import KINDS, twins
from sklearn.metrics import roc_auc_score
from worked_answers import worked_answers

import ragbench
from ragbench.grading.offline import GraderSettings, offline_graders
from ragbench.stats.agreement import confusion, kappa
from ragbench.text.markers import without_citations
from ragbench.text.words import content_words
from ragbench.workspace import Workspace

GRADERS = offline_graders(GraderSettings(), Workspace())
TASKS = ("qa", "summary", "data2txt")


def scores(metric, rows):
    """An answer that claims nothing has nothing unsupported."""
    values = (GRADERS[metric].grade(row)[metric].value for row in rows)
    return np.array([1.0 if value is None else value for value in values])


def word_overlap(row):
    """The plain approach: the share of the answer's words that the window has."""
    said = content_words(without_citations(row.answer))
    held = {word for passage in row.shown for word in content_words(passage.text)}
    return sum(word in held for word in said) / max(1, len(said))


def labels(metric, rows):
    return np.array([row.labels[metric] for row in rows])


def kappa_text(truth, verdicts, rows):
    return "{value:.3f} ({low:.2f} to {high:.2f})".format(
        **kappa(truth, verdicts, [row.group for row in rows])
    )


def auroc_text(truth, values, rows):
    """With an interval from resampling whole groups."""
    rng, groups = np.random.default_rng(0), np.unique([row.group for row in rows], return_inverse=True)[1]
    draws = (rng.exponential(size=groups.max() + 1)[groups] for _ in range(300))
    low, high = np.quantile(
        [roc_auc_score(truth, values, sample_weight=draw) for draw in draws], [0.025, 0.975]
    )
    return f"{roc_auc_score(truth, values):.3f} ({low:.2f} to {high:.2f})"


def verdict_table(half):
    answers, accepted, worked = half(mtrag()), half(nq301()), half(worked_answers())
    numeric = [row for row in accepted if any(re.fullmatch(r"[\d.,%$ ]+", one) for one in row.references)]
    table = []
    for name, metric, rows, truth in (
        ("abstention, MTRAG-UN", "abstention", answers, [not row.answerable for row in answers]),
        ("correctness, TAT-QA templates", "correctness", worked, labels("correctness", worked)),
        ("correctness, NQ301", "correctness", accepted, labels("correctness", accepted)),
        ("correctness, NQ301 with a bare number", "correctness", numeric, labels("correctness", numeric)),
    ):
        verdicts = scores(metric, rows)
        _, false_yes, false_no, _ = confusion(truth, verdicts)
        table.append((name, len(rows), kappa_text(truth, verdicts, rows), false_yes, false_no))
    print_table(["Grader and set", "Rows", "Kappa", "Wrongly 1", "Wrongly 0"], table)


def faithfulness_table(half):
    rows, table = half(ragtruth()), []
    sets = {
        "RAGTruth": rows,
        **{f"RAGTruth {task}": [row for row in rows if row.slice == task] for task in TASKS},
    }
    for name, part in (
        sets | {"ExpertQA claims": half(expertqa()), "MTRAG-UN, other windows": swapped(half(mtrag()))}
    ).items():
        truth, values = labels("faithfulness", part), scores("faithfulness", part)
        plain = f"{roc_auc_score(truth, list(map(word_overlap, part))):.3f}"
        agreement, passing = (
            kappa_text(truth, values >= 0.5, part),
            f"{np.mean(values[truth == 1] >= 0.5):.0%}",
        )
        table.append((name, len(part), auroc_text(truth, values, part), plain, agreement, passing))
    print_table(["Set", "Rows", "AUROC", "Plain overlap", "Kappa at 0.5", "Faithful ones that pass"], table)


def swapped(rows):
    """Each answer with its own window, and with the next question's, which is on the same corpus."""
    rows = [row for row in rows if row.slice == "answerable"]
    return [
        replace(row, contexts=source.contexts, labels={"faithfulness": int(source is row)})
        for row, other in pairwise(rows)
        for source in (row, other)
    ]


def unseen_task_table(half):
    """The weights are fitted again without one task. The rules were written with all three in view."""
    tuning = [(row.slice, one) for row in ragtruth() if not held_out(row.group) for one in observations(row)]
    table = []
    for task in TASKS:
        weights = fit([one for name, one in tuning if name != task])
        rows = [row for row in half(ragtruth()) if row.slice == task]
        values = [-next(observations(row))[0] @ weights for row in rows]
        table.append((task, auroc_text(labels("faithfulness", rows), values, rows)))
    print_table(["Task left out of the fit", "AUROC on it"], table)


def contradiction_table(half):
    sources = {
        "SQuAD 2.0 sentences": half(extracts("squad2", every=3)),
        "RAGTruth paraphrases": [row for row in half(ragtruth()) if row.labels["faithfulness"]],
    }
    table = []
    for name, rows in sources.items():
        kinds, faithful, changed = zip(*twins(rows), strict=True)
        caught = scores("faithfulness", faithful) - scores("faithfulness", changed) >= 0.25
        by_kind = [caught[np.array(kinds) == kind] for kind in KINDS]
        table.append(
            (name, *(f"{part.mean():.0%} of {len(part):,}" for part in (caught, *by_kind) if len(part)))
        )
    print_table(["Scored 0.25 or more under the twin", "All", *KINDS], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="every third row only")
    parser.add_argument("--tuning", action="store_true", help="measure the tuning half")
    options = parser.parse_args()

    def chosen_half(rows):
        return [row for row in rows if held_out(row.group) != options.tuning][:: 3 if options.quick else 1]

    for table in (verdict_table, faithfulness_table, unseen_task_table, contradiction_table):
        table(chosen_half)
    recorded = ragbench.calibrate(data_set("nq301") / "verdicts.jsonl")["metrics"]["correctness"]
    print(
        "GPT-4's recorded verdicts on all of NQ301: kappa {kappa:.4f} ({low:.2f} to {high:.2f})".format(
            **recorded
        )
    )
