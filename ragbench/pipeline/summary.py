"""From saved cases to the figures of run.json, in one streaming pass."""

from array import array
from collections import Counter, defaultdict

import numpy as np

from ragbench.metrics import METRICS, OUTCOMES, in_population, metric, pass_value, value_of
from ragbench.model import Json, as_list
from ragbench.pipeline.tally import PASS_RATE, Tally

_CURVE = (*range(1, 11), 20, 50, 100, 200, 500, 1000)
_MOST_SLICES = 500
_MOST_POSITIONS = 20
_LISTED_EVEN_IF_EMPTY = ("retrieval", "generation", "checks")
_LISTED_ONLY_IF_SEEN = ("citation_support", "assertions", "assertion_score")
_NEVER = 2**31


class Summary:
    def __init__(
        self, measures: list[str], *, has_retrieval: bool, has_answers: bool, conditioned: bool
    ) -> None:
        self.conditioned, self.has_retrieval = conditioned, has_retrieval
        stages = ["operations", *(["generation", "checks", "controls"] if has_answers else [])]
        self.measures = measures if has_retrieval else []
        self.others = ["gold_present"] * has_retrieval + [n for n, m in METRICS.items() if m.stage in stages]
        self._sources = [(name, metric(name).field or "scores") for name in self.others]
        self.tally = Tally()
        self.outcomes: Counter[str] = Counter()
        # By outcome: the weight of its cases, each shared among its repeats.
        self.outcome_weights: defaultdict[str, float] = defaultdict(float)
        self.gold_fates: Counter[str] = Counter()
        self.fault_kinds: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self.grader_errors = 0
        self.coarse = 0
        self.models: set[str] = set()
        # The first of each kind of trouble, as an example for the reader.
        self.first: dict[str, str] = {}
        self.named: defaultdict[str, list[str]] = defaultdict(list)
        self._slices: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._positions: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
        self._found_case, self._found_rank = array("I"), array("I")
        self._depth = 0
        self.widest_window = 0

    def add(self, case: Json) -> None:
        scores = case["scores"]
        values = {name: scores.setdefault(name, None) for name in self.measures}
        values |= {name: value_of(name, case, self.conditioned) for name, key in self._sources if key in case}
        values[PASS_RATE] = pass_value(case)
        if case["gold_present"] is not None and case.get("answerable", True):
            values |= _ceiling_values(case)
        if "hits" in case:
            values["_needed_rank"] = None if case["gold_present"] is None else case.get("gold_rank", _NEVER)
            values["_items"] = len(case["hits"]["found"])
        number = self.tally.add(case, values)
        for name in set(as_list(case.get("slice"))):
            self._slices[name].append(number)
        if "hits" in case:
            self._add_ranks(case, number)
        self._count(case)
        self._count_troubles(case)

    def _add_ranks(self, case: Json, number: int) -> None:
        length: int = case.get("retrieved") or len(case.get("contexts", ()))
        self._depth = max(self._depth, length)
        self.widest_window = max(self.widest_window, min(case.get("window", _NEVER), length))
        for rank in filter(None, case["hits"]["found"]):
            self._found_case.append(number)
            self._found_rank.append(rank)
        if case["gold_present"] and case["gold_rank"] <= _MOST_POSITIONS:
            self._positions[case["gold_rank"]].append(number)

    def _count(self, case: Json) -> None:
        self.outcomes[case["outcome"]] += 1
        self.coarse += "coarse" in case
        if "as_miss" in case and "label_error" not in case:
            self.named["partly_lost"].append(case["id"])
        for fault in case.get("faults", ()):
            self.fault_kinds[fault["kind"]] += 1
        if "gold_fate" in case:
            self.gold_fates[case["gold_fate"]] += 1
        if "model" in case:
            self.models.add(case["model"])
        outcomes = [one["outcome"] for one in case.get("repeats", [case]) if one["outcome"]]
        for outcome in outcomes:
            self.outcome_weights[outcome] += case.get("weight", 1.0) / len(outcomes)
        for outcome in ("from_memory", "label_gap"):
            if outcome in outcomes:
                self.named[outcome].append(case["id"])

    def _count_troubles(self, case: Json) -> None:
        for key in ("missing_output", "label_error"):
            if key in case:
                self.named[key].append(case["id"])
        for key in ("error", "label_error"):
            if key in case and "missing_output" not in case:
                self.first.setdefault(key, f'case "{case["id"]}": {case[key][:300]}')
        self.grader_errors += "errors" in case
        for name, text in case.get("errors", {}).items():
            self.errors[name] += in_population(metric(name), case, self.conditioned)
            self.first.setdefault("grader", f'{name} of case "{case["id"]}": {text[:300]}')

    def figures(self, k: int | None, left_out: set[str]) -> Json:
        names = [name for name in self.measures + self.others if name not in left_out]
        listed = {}
        for name in names:
            estimate = {**self.tally.estimate(name), "errors": self.errors[name]}
            always = metric(name).stage in _LISTED_EVEN_IF_EMPTY and name not in _LISTED_ONLY_IF_SEEN
            if always or estimate["n"] or estimate["errors"]:
                listed[name] = estimate
        operations = {name: listed.pop(name) for name in list(listed) if metric(name).stage == "operations"}
        return {
            "cases": self.tally.count,
            "metrics": listed,
            "operations": operations,
            "pass_rate": self.tally.estimate(PASS_RATE),
            "outcomes": {name: self.outcomes[name] for name in OUTCOMES},
            "ceiling": self._ceiling(),
            "grader_errors": self.grader_errors,
            "missing": self.named["missing_output"],
            "label_errors": self.named["label_error"],
            "gold_fates": dict(self.gold_fates.most_common()),
            "recall_by_k": [] if left_out else self._recall_by_k(k),
            "by_position": [
                {"position": position, **correctness}
                for position, cases in sorted(self._positions.items())
                if (correctness := self.tally.estimate("correctness", cases))["n"]
            ],
            "slices": self._slice_figures([name for name, estimate in listed.items() if estimate["n"]]),
        }

    def _ceiling(self) -> Json | None:
        ceiling, end_to_end = self.tally.estimate("_ceiling"), self.tally.estimate("_end_to_end")
        if ceiling["value"] is None or end_to_end["value"] is None:
            return None
        return {
            **ceiling,
            "end_to_end": end_to_end["value"],
            "end_to_end_low": end_to_end["low"],
            "end_to_end_high": end_to_end["high"],
            "flagged": end_to_end["value"] > ceiling["value"] + 1e-12,
            "from_memory": self.named["from_memory"],
            "label_gap": self.named["label_gap"],
        }

    def _recall_by_k(self, k: int | None) -> list[Json]:
        cases, items = self.tally.column("_items")
        if not len(cases):
            return []
        needing, needed_rank = self.tally.column("_needed_rank")
        found_case, found_rank = np.asarray(self._found_case), np.asarray(self._found_rank)
        curve = []
        for cutoff in sorted({c for c in _CURVE if c <= self._depth} | {k or 1}):
            found = np.bincount(found_case[found_rank <= cutoff], minlength=self.tally.count)[cases]
            recall = self.tally.estimate_of("recall", cases, found / np.maximum(items, 1))
            present = self.tally.estimate_of("gold_present", needing, (needed_rank <= cutoff).astype(float))
            curve.append({"k": cutoff, "recall": recall, "gold_present": present})
        return curve

    @property
    def found_nothing(self) -> bool:
        """Passages were held against labels, and met none."""
        return self._depth > 0 and not self._found_rank

    @property
    def slices_left_out(self) -> int:
        return max(0, len(self._slices) - _MOST_SLICES)

    def _slice_figures(self, names: list[str]) -> list[Json]:
        largest = sorted(self._slices, key=lambda name: (-len(self._slices[name]), name))[:_MOST_SLICES]
        return [
            {
                "slice": name,
                "cases": len(self._slices[name]),
                "pass_rate": self.tally.estimate(PASS_RATE, self._slices[name]),
                "metrics": {metric: self.tally.estimate(metric, self._slices[name]) for metric in names},
            }
            for name in sorted(largest)
        ]


def _ceiling_values(case: Json) -> dict[str, float | None]:
    """Both sides of the ceiling cover the same cases: answerable, with gold, a reference and a verdict."""
    if case["scores"].get("correctness") is None or case["outcome"] is None:
        return {}
    tries = [one for one in case.get("repeats", [case]) if one["outcome"] is not None]
    return {
        "_ceiling": sum(one["gold_present"] is True for one in tries) / len(tries),
        "_end_to_end": sum(one["outcome"] in ("answered", "from_memory") for one in tries) / len(tries),
    }
