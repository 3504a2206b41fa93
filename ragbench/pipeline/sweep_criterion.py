"""What a sweep ranks by, and each case's score on it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, starmap
from statistics import fmean

from ragbench.config import Config
from ragbench.errors import RagbenchError
from ragbench.metrics import METRICS, metric, pass_value, value_of
from ragbench.model import Json, Passage, Row
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.inputs import without_outputs
from ragbench.pipeline.score_retrieval import RetrievalScorer
from ragbench.pipeline.window import WindowRule
from ragbench.retrieval.evidence import Locator
from ragbench.retrieval.ir_measures_bridge import measures_named
from ragbench.retrieval.settings import RetrievalSettings

PASS_RATE = "pass_rate"
WINDOW_RECALL = "recall@window"

# Five chunks of the default size.
_DEFAULT_BUDGET = 4000
_WITHIN_BUDGET = re.compile(r"recall@([1-9]\d{0,8})chars")


@dataclass(frozen=True, slots=True)
class Criterion:
    name: str
    reason: str
    # Set for recall within this many characters, whatever each setting's own window is.
    budget: int | None = None
    # Where the window is itself being tuned, no setting is credited with passages past its own.
    within_own_window: bool = False

    @property
    def is_measure(self) -> bool:
        """Whether a run reports it only when `retrieval.metrics` asks for it."""
        return self.budget is None and self.name not in (PASS_RATE, *METRICS)

    @property
    def sign(self) -> int:
        return -1 if metric(self.name).better == "lower" else 1

    def of_case(self, case: Json, conditioned: bool) -> float | None:
        return pass_value(case) if self.name == PASS_RATE else value_of(self.name, case, conditioned)


def choose_criterion(config: Config, settings: Sequence[Config], cases: Sequence[Row]) -> Criterion:
    gold = [item for case in cases for item in case.gold]
    blocks = [each.retrieval for each in settings if each.retrieval and not each.system]
    all_retrieve = len(blocks) == len(settings)
    answers = any(each.generation or each.system for each in settings)
    chunking_varies = any(block.chunker != blocks[0].chunker for block in blocks)
    window_varies = len(set(map(_window_keys, blocks))) > 1
    only_retrieval_varies = all(key.partition(".")[0] in ("retrieval", "corpus") for key in config.sweep)

    if config.rank_by:
        name, reason = _checked_name(config, answers, all_retrieve), "rank_by asks for it."
    elif answers and not (only_retrieval_varies and gold and all_retrieve):
        name, reason = PASS_RATE, "It covers the answers as well as the retrieval."
    elif chunking_varies:
        name = f"recall@{max(block.budget or 0 for block in blocks) or _DEFAULT_BUDGET}chars"
        reason = "Chunking varies, and at a fixed k larger chunks would win by size alone."
    elif window_varies:
        name, reason = WINDOW_RECALL, "The window varies. A larger one never recalls less, so see the ties."
    elif listed := measures_named((config.retrieval and config.retrieval.metrics) or []):
        name, reason = listed[0].name, "It is the first of retrieval.metrics."
    else:
        name, reason = "ndcg@10", "It is the default when neither chunking nor the window varies."

    if name != PASS_RATE and metric(name).stage == "retrieval" and not gold:
        raise RagbenchError(f'{config.where}: no case has "gold", so settings cannot be ranked by {name}.')
    if within := _WITHIN_BUDGET.fullmatch(name):
        if chunking_varies and any(item.by_id for item in gold):
            reason += (
                " Gold that names a whole document is met by any piece of it, which favours small chunks: "
                "quotes or spans rank them fairly."
            )
        return Criterion(name, reason, int(within[1]), window_varies)
    if chunking_varies and (window_varies or not blocks[0].budget or name != WINDOW_RECALL):
        reason += " Chunking varies, so mind that larger chunks can win by size alone."
    return Criterion(name, reason)


def _window_keys(block: RetrievalSettings) -> tuple[int | None, ...]:
    return (block.budget, block.cut_last, block.depth) if block.budget else (block.k,)


def _checked_name(config: Config, answers: bool, retrieves: bool) -> str:
    name = config.rank_by or ""
    entry, where = metric(name), f"{config.where}: rank_by"
    if entry.better == "neither" or entry.percentile:
        raise RagbenchError(f"{where}: {name} is not a mean that has a better direction.")
    if entry.stage in ("generation", "checks", "controls") and not answers:
        raise RagbenchError(f'{where}: {name} needs answers. Add "generation" or "system".')
    if _WITHIN_BUDGET.fullmatch(name):
        if not retrieves:
            raise RagbenchError(f'{where}: {name} needs a "retrieval" block, and no "system".')
        return name
    try:
        return name if name in (PASS_RATE, *METRICS) else measures_named([name])[0].name
    except RagbenchError as error:
        raise RagbenchError(f"{where}: {error} A sweep also takes pass_rate and recall@4000chars.") from None


def recall_within(
    budget: int, rankings: Iterable[tuple[Row, list[Passage]]], locator: Locator
) -> dict[str, float]:
    """Each case's recall in its rankings' first `budget` characters, with the last passage cut to fit."""

    def attempt(case: Row, passages: list[Passage]) -> Attempt:
        reached = sum(end < budget for end in accumulate(len(each.text or "") for each in passages)) + 1
        return Attempt(replace(without_outputs(case), contexts=passages[:reached]))

    scorer = RetrievalScorer(
        locator, measures_named([WINDOW_RECALL]), WindowRule(budget=budget, cut_last=True)
    )
    repeats = defaultdict(list)
    for scored in scorer.score(starmap(attempt, rankings), whole_run=False):
        if (recall := scored.measures.get(WINDOW_RECALL)) is not None:
            repeats[scored.row.id].append(recall)
    return {name: fmean(values) for name, values in repeats.items()}
