"""What a sweep ranks by, and each case's score on it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from ragbench.config import Config
from ragbench.errors import RagbenchError
from ragbench.metrics import METRICS, metric, pass_value, value_of
from ragbench.model import Json, Reply, Row
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.experiment import Experiment
from ragbench.pipeline.inputs import without_outputs
from ragbench.pipeline.score_retrieval import RetrievalScorer
from ragbench.pipeline.window import WindowRule
from ragbench.retrieval.ir_measures_bridge import measures_named

PASS_RATE = "pass_rate"
WINDOW_RECALL = "recall@window"

# Five chunks of the default size.
_DEFAULT_BUDGET = 4000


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


def choose_criterion(config: Config, settings: Sequence[Config], has_gold: bool) -> Criterion:
    blocks = [each.retrieval for each in settings if each.retrieval and not each.system]
    chunking_varies = any(block.chunker != blocks[0].chunker for block in blocks)
    window_varies = len({(block.k, block.budget) for block in blocks}) > 1
    answers = any(each.generation or each.system for each in settings)
    unfair = " Chunking varies, and larger chunks give a larger window, which this favours."

    def within(budget: int, reason: str) -> Criterion:
        return Criterion(f"recall@{budget}chars", reason, budget, window_varies)

    if config.rank_by:
        asked = re.fullmatch(r"recall@([1-9]\d{0,8})chars", config.rank_by)
        name = config.rank_by if asked else _checked_name(config, answers)
        if metric(name).stage == "retrieval" and name != PASS_RATE and not has_gold:
            raise RagbenchError(f'{config.where}: rank_by: {name} needs cases with "gold", and none has any.')
        if asked:
            if len(blocks) < len(settings):
                raise RagbenchError(
                    f'{config.where}: rank_by: {name} needs a "retrieval" block, and no "system".'
                )
            return within(int(asked[1]), "rank_by asks for it.")
        same_budget = (
            len({block.budget for block in blocks}) == 1 and blocks[0].budget and name == WINDOW_RECALL
        )
        return Criterion(
            name, "rank_by asks for it." + (unfair if chunking_varies and not same_budget else "")
        )

    only_retrieval = all(key.partition(".")[0] in ("retrieval", "corpus") for key in config.sweep)
    if answers and not (only_retrieval and has_gold and len(blocks) == len(settings)):
        return Criterion(PASS_RATE, "The answers are what varies." + (unfair if chunking_varies else ""))
    if not has_gold:
        raise RagbenchError(f'{config.where}: no case has "gold", so there is nothing to rank retrievers by.')
    if chunking_varies:
        budget = max(block.budget or 0 for block in blocks) or _DEFAULT_BUDGET
        return within(budget, "Chunking varies, and at a fixed k larger chunks would win by size alone.")
    if window_varies:
        return Criterion(
            WINDOW_RECALL, "The window varies. A larger one never recalls less, so see the ties."
        )
    listed = measures_named((config.retrieval and config.retrieval.metrics) or [])
    if listed:
        return Criterion(listed[0].name, "It is the first of retrieval.metrics.")
    return Criterion("ndcg@10", "It is the default when neither chunking nor the window varies.")


def _checked_name(config: Config, answers: bool) -> str:
    name = config.rank_by or ""
    entry = metric(name)
    if entry.better == "neither" or entry.percentile:
        raise RagbenchError(f"{config.where}: rank_by: {name} is not a mean that has a better direction.")
    if entry.stage in ("generation", "checks", "controls") and not answers:
        raise RagbenchError(f'{config.where}: rank_by: {name} needs answers. Add "generation" or "system".')
    try:
        return name if name in (PASS_RATE, *METRICS) else measures_named([name])[0].name
    except RagbenchError as error:
        raise RagbenchError(f"{config.where}: rank_by: {error} A sweep also takes pass_rate.") from None


def recall_within(
    budget: int, experiment: Experiment, rankings: Iterator[tuple[Row, Reply]]
) -> Iterator[tuple[str, float]]:
    """Each ranking's recall in its first `budget` characters, with the last passage cut to fit."""

    def attempt(case: Row, reply: Reply) -> Attempt:
        passages = reply.contexts or []
        reached = sum(end < budget for end in accumulate(len(each.text or "") for each in passages)) + 1
        return Attempt(replace(without_outputs(case), contexts=passages[:reached], error=reply.error))

    window = WindowRule(budget=budget, cut_last=True)
    scorer = RetrievalScorer(experiment.inputs.locator, measures_named([WINDOW_RECALL]), window)
    for scored in scorer.score((attempt(*pair) for pair in rankings), whole_run=False):
        if (recall := scored.measures.get(WINDOW_RECALL)) is not None:
            yield scored.row.id, recall
