"""Right and wrong answers to TAT-QA's arithmetic questions, written from templates. No person judged them."""

import json
import random

from harness import data_set

from ragbench.model import Row

SIZES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
SENTENCES = [
    "{result}",
    "The answer is {result}.",
    "From the table, {working}, so it comes to **{result}** [1].",
    "Using the figures for 2018 and 2019:\n\n{working}\n\nTherefore the value is approximately {result}.",
]


def _forms(value, scale):
    """Ways to write one value."""
    if scale == "percent":
        return [f"{value:g}%", f"{value:g} percent", *([f"{value:.1f}%"] if abs(value) >= 3 else [])]
    if scale not in SIZES:
        return [f"{value:,.10g}", f"{value:.2f}"]
    whole = value * SIZES[scale]
    forms = [f"${value:,.10g} {scale}".replace("$-", "-$"), f"{whole:,.0f}"]
    name = max((name for name, size in SIZES.items() if size <= abs(whole)), key=SIZES.get, default=None)
    return [*forms, f"{whole / SIZES[name]:.3g} {name}"] if name else forms


def _mistake(value, scale, others, rng):
    """The slips of a model: another cell, a wrong base, a lost sign, a wrong scale."""
    slips = [(other, scale) for other in others if abs(abs(other) - abs(value)) > 0.05 * abs(value)][:2]
    slips += [(round(value * rng.choice([0.8, 0.9, 1.1, 1.25]), 2), scale), (-value, scale)]
    if scale in SIZES:
        slips.append((value, rng.choice([name for name in SIZES if name != scale])))
    return rng.choice(slips)


def worked_answers():
    rows = []
    for table in json.loads((data_set("tatqa") / "dev.json").read_text(encoding="utf-8")):
        sums = [
            one
            for one in table["questions"]
            if one["answer_type"] == "arithmetic" and abs(float(one["answer"])) >= 0.1
        ]
        for question in sums:
            rng, value, scale = random.Random(question["uid"]), float(question["answer"]), question["scale"]
            reference = f"{value:.10g}" + {"percent": "%", "": ""}.get(scale, f" {scale}")
            right = rng.random() < 0.5
            stated = (
                (value, scale)
                if right
                else _mistake(value, scale, [float(one["answer"]) for one in sums], rng)
            )
            result = rng.choice(_forms(*stated))
            answer = rng.choice(SENTENCES).format(result=result, working=f"we take {question['derivation']}")
            fields = {"reference": reference, "answer": answer, "labels": {"correctness": int(right)}}
            rows.append(Row(question["uid"], question["question"], group=table["table"]["uid"], **fields))
    return rows
