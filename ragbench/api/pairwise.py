"""`pairwise`: which run's answers a judge prefers."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragbench.api.inputs import rows_of
from ragbench.api.result import Exit, Result
from ragbench.config import Config, load_config, reading_overrides
from ragbench.decisions.pairwise import summarise_ballots
from ragbench.decisions.pairwise_anchor import check_anchor
from ragbench.decisions.pairwise_ballots import BALLOT_FIELDS, Ballot, parse_ballot
from ragbench.decisions.pairwise_judging import Answers, Referee, answers_of
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, to_json, write_file
from ragbench.formats.names import is_mappable
from ragbench.formats.options import InputSettings
from ragbench.formats.run_folder import is_run, open_run
from ragbench.formats.tables import read_records
from ragbench.grading.judges.settings import check_judge
from ragbench.llm.ledger import ledger_of
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json
from ragbench.render.pairwise_terminal import show_preferences
from ragbench.workspace import open_workspace

if TYPE_CHECKING:
    from rich.console import Console


class Preferences(Result):
    @property
    def exit_code(self) -> Exit:
        if "pairs" not in self:  # a dry run
            return Exit.FINE
        errors, anchor = len(self["grader_errors"]), self["anchor"]
        too_few = not self["pairs"] or errors > MAX_ERROR_SHARE * (self["pairs"] + errors)
        if too_few or (anchor and not anchor["frozen_at"]):
            return Exit.INCONCLUSIVE
        return Exit.FAILED if anchor and anchor["drifted"] else Exit.FINE

    def show(self, console: Console) -> None:
        show_preferences(self, console)

    def records(self) -> Iterable[Json]:
        return self.get("systems", [])


def pairwise(
    *runs: Any,
    config: PathLike | Mapping[str, Any] | None = None,
    criterion: str | None = None,
    pairs_per_case: int | None = None,
    anchor: Sequence[Any] | None = None,
    anchor_file: PathLike | None = None,
    save: PathLike | None = None,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    set: Mapping[str, Any] | None = None,
    dry_run: bool = False,
) -> Preferences:
    """Have a judge compare the answers of two or more runs, blind and in both orders.

    Each of `runs` is a saved run or rows of answers; or each is rows of recorded verdicts (`id`, `first`,
    `second`, `winner`), which need no judge. The judge is that of `config`, or else of the first run that
    has one. `pairs_per_case` bounds the calls among many runs. `anchor` is two runs that never change: the
    verdicts on them are frozen in `anchor_file` at first use, and show later whether the judge has drifted.
    `save` is a file for the verdicts. `map`, `encoding` and `set` are as for `score`.
    """
    if anchor is not None and (isinstance(anchor, str) or len(anchor) != 2):
        raise RagbenchError("--anchor takes two runs.")
    if anchor_file and not anchor:
        raise RagbenchError("--anchor-file needs --anchor, with the two runs that it froze.")
    if pairs_per_case is not None and pairs_per_case < 1:
        raise RagbenchError(f"--pairs-per-case must be 1 or more, but found {pairs_per_case}.")
    sources = [list(run) if isinstance(run, Iterator) else run for run in runs]
    columns = dict(map or {})
    of_rows = {name: c for name, c in columns.items() if is_mappable(name) or name not in BALLOT_FIELDS}
    overrides = {**reading_overrides(of_rows, encoding), **(set or {})}
    reading = {key: value for key, value in overrides.items() if key.partition(".")[0] == "input"}
    options = load_config(config, reading if config is None else overrides).input
    recorded = [_recorded_ballots(source, options, options.map | columns) for source in sources]
    judging = not any(recorded)
    if (len(sources) < 2) if judging else not all(recorded):
        raise RagbenchError(
            "pairwise takes two or more runs, or else files of recorded verdicts (id, first, second, winner)."
        )
    ballots = list(chain.from_iterable(recorded))
    result: Json = {"anchor": None, "judge": None, "usage": None, "notes": []}

    if judging or anchor:
        settings = _config_with_judge(config, [*sources, *(anchor or ())], overrides)
        assert settings.judge
        answers = _answers(sources, settings) if judging else {}
        with open_workspace(settings.base, dry_run=dry_run) as workspace:
            ledger = ledger_of(workspace)
            ledger.max_cost = settings.max_cost
            models = {row.model for rows in answers.values() for row in rows.values() if row.model}
            check_judge(settings.judge, models, workspace)
            referee = Referee.build(settings.judge, criterion, workspace)
            if anchor:
                file = Path(anchor_file) if anchor_file else None
                result["anchor"] = check_anchor(_answers(anchor, settings), referee, file)
            ballots = ballots or referee.ballots(answers, pairs_per_case)
            result |= {"judge": referee.judge.identity, "usage": ledger.summary(), "notes": workspace.notes}
    if dry_run:
        return Preferences(usage=result["usage"], notes=result["notes"])
    if save:
        write_file(save, b"".join(to_json(ballot.as_json()) for ballot in ballots))
    summary = summarise_ballots(ballots)
    return Preferences(summary | result | {"notes": summary["notes"] + result["notes"]})


def _recorded_ballots(source: Any, options: InputSettings, columns: Mapping[str, str]) -> list[Ballot]:
    """Nothing, unless the source holds verdicts."""
    if is_run(source):
        return []
    ballots: list[Ballot] = []
    for where, written in read_records(source, options):
        record = {str(key).strip().lower(): value for key, value in written.items()}
        record |= {name: written[column] for name, column in columns.items() if column in written}
        if not ballots and "winner" not in record:
            break
        ballots.append(parse_ballot(record, where))
    return ballots


def _config_with_judge(
    config: PathLike | Mapping[str, Any] | None, sources: list[Any], overrides: Mapping[str, Any]
) -> Config:
    saved = (open_run(run).path for run in sources if is_run(run))
    if config is None:
        config = next((path for path in saved if load_config(path).judge), None)
    if (settings := load_config(config, overrides)).judge:
        return settings
    raise RagbenchError("pairwise needs a judge. Give --config FILE, with a `judge` block in it.")


def _answers(sources: Sequence[Any], config: Config) -> Answers:
    paths = [open_run(source).path if is_run(source) else source for source in sources]
    full = [os.fspath(p) if isinstance(p, str | os.PathLike) else f"run {n}" for n, p in enumerate(paths, 1)]
    short = [Path(name).absolute().name.removesuffix(".jsonl") for name in full]
    names = next((names for names in (short, full) if len(set(names)) == len(names)), None)
    if names is None:
        raise RagbenchError("The same run is given twice. Name each once.")
    return {
        name: answers_of(name, rows_of(source, config.input))
        for name, source in zip(names, sources, strict=True)
    }
