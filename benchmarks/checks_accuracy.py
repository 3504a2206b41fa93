"""How often the citation and figure checks cry wolf, and how many planted faults they catch.

    python benchmarks/checks_accuracy.py [--part tuning] [--quick]

Each set is split in two by a hash. The rules were written against the tuning half alone.
"""

import argparse
import re
from random import Random

import checks_data as data
from checks_planting import CHANGES, CITATION_STYLES, plant_citation, plant_figure
from harness import print_table

from ragbench.grading.checks import CitationSettings, check_answer
from ragbench.render.numbers import percent, percent_interval
from ragbench.stats.intervals import estimate

FIGURES, CITATIONS = "figures_in_context", "citations_resolve"


def faults(row, metric, kinds=None):
    found = check_answer(row, CitationSettings(), abstained=False)[metric].faults
    return [fault for fault in found if kinds is None or fault.kind in kinds]


def digits_differ(row):
    """The plain approach: each run of digits must occur in the window or the question."""
    known = " ".join([row.question, *(passage.text or "" for passage in row.contexts)])
    number = r"\d+(?:[.,]\d+)*"
    return not set(re.findall(number, row.answer)) <= set(re.findall(number, known))


def share(verdicts):
    values = [float(bool(verdict)) for verdict in verdicts]
    if not values:
        return "none"
    rate = estimate(values)
    return f"{sum(values):.0f} of {len(values):,}: {percent(rate['value'])} ({percent_interval(rate)})"


def false_alarms(sets):
    print_table(
        ["Sound answers", "Flagged by ragbench", "Flagged by digit matching"],
        [
            [name, share(faults(row, FIGURES) for row in rows), share(map(digits_differ, rows))]
            for name, rows in sets.items()
        ],
    )


def planted_figures(sets):
    """One change of each kind in each answer that passed before it."""
    caught = {}
    for name, rows in sets.items():
        for row in rows:
            for kind in () if faults(row, FIGURES) else CHANGES:
                if changed := plant_figure(row, kind, Random(row.id + kind)):
                    caught.setdefault((name, kind), []).append(faults(changed, FIGURES, ["missing"]))

    def cell(names, kinds):
        return [verdict for name in names for kind in kinds for verdict in caught.get((name, kind), [])]

    def counts(verdicts):
        return f"{sum(map(bool, verdicts))} of {len(verdicts)}"

    print_table(
        ["Planted in", *CHANGES, "All caught"],
        [
            [label, *(counts(cell(names, [kind])) for kind in CHANGES), share(cell(names, CHANGES))]
            for label, names in [*((name, [name]) for name in sets), ("All", list(sets))]
        ],
    )


def citations(rows):
    citing = [row for row in rows if re.search(r"\[\d+\]", row.answer)]
    resolving = [
        row
        for row in citing
        if all(0 < int(n) <= len(row.contexts) for n in re.findall(r"\[(\d+)\]", row.answer))
    ]
    caught = []
    for row in resolving:
        for style in CITATION_STYLES:
            changed, (start, end) = plant_citation(row, style, Random(row.id + style))
            found = faults(changed, CITATIONS, ["dangling", "zero_based"])
            caught.append(any(fault.start < end and start < fault.end for fault in found))
    print_table(
        ["ExpertQA", "Result"],
        [
            [
                "Answers whose citations resolve, reported as dangling",
                share(faults(row, CITATIONS, ["dangling", "zero_based"]) for row in resolving),
            ],
            [f"Planted dangling citations caught, in {len(CITATION_STYLES)} styles", share(caught)],
            [
                "Answers with a `misquoted` fault",
                share(faults(row, CITATIONS, ["misquoted"]) for row in resolving),
            ],
            [
                "Answers with a `misplaced` fault",
                share(faults(row, FIGURES, ["misplaced"]) for row in resolving),
            ],
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--quick", action="store_true", help="the first 30 rows of each set")
    options = parser.parse_args()
    part, most = options.part, 30 if options.quick else None
    sets = {
        "RAGTruth, faithful": data.ragtruth(part),
        "MTRAG-UN, reference answers": data.mtrag(part),
        "XQuAD answers (en, de, zh)": [row for code in ("en", "de", "zh") for row in data.xquad(code, part)],
        **{f"TAT-QA, {wording}": data.tatqa(part, wording) for wording in data.WORKED},
        "TAT-QA, quoted sentences": data.tatqa_sentences(part),
    }
    sets = {name: rows[:most] for name, rows in sets.items()}
    false_alarms(sets)
    planted_figures(sets)
    citations(data.expertqa(part)[:most])


if __name__ == "__main__":
    main()
