"""`ragbench calibrate`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any

from ragbench.api.inputs import rows_of
from ragbench.api.result import Exit, Result
from ragbench.api.run_result import DryRun
from ragbench.config import load_config, reading_overrides
from ragbench.decisions.calibrate import FIT_FROM, Measurement, labelled_metrics
from ragbench.decisions.calibrate_scores import measure_graders, measure_recorded, measure_saved
from ragbench.decisions.calibrations import save_calibration
from ragbench.errors import RagbenchError, counted, nearest, some_of
from ragbench.files import PathLike
from ragbench.formats.run_folder import is_run, open_run
from ragbench.llm.ledger import ledger_of
from ragbench.model import Json, Row
from ragbench.render.calibrate_terminal import show_calibration
from ragbench.workspace import open_workspace

if TYPE_CHECKING:
    from rich.console import Console

_SUMMARY_KEYS = ("kappa", "low", "high", "n", "fit_to_gate")


class Calibration(Result):
    @property
    def exit_code(self) -> Exit:
        unsettled = any(measured["inconclusive"] for measured in self["metrics"].values())
        return Exit.INCONCLUSIVE if unsettled else Exit.FINE

    def show(self, console: Console) -> None:
        show_calibration(self, console)

    def records(self) -> Iterable[Json]:
        return [_summary(name, measured) for name, measured in self["metrics"].items()]


def calibrate(
    *rows: Any,
    config: PathLike | Mapping[str, Any] | None = None,
    metrics: Sequence[str] | None = None,
    recorded: bool | None = None,
    threshold: float | None = None,
    labelled_only: bool = False,
    save: bool = True,
    map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    set: Mapping[str, Any] | None = None,
    dry_run: bool = False,
) -> Calibration | DryRun:
    """Measure graders against the people's verdicts in `labels`, and save the result by grader fingerprint.

    Each of `rows` is a path, a list of dicts, a frame or a saved run. Scores that came with the rows are
    measured as they are, unless `config` or `set` names the graders; `recorded` forces the choice.
    `threshold` is the pass mark of recorded scores. Rows without labels are graded too, for the corrected
    mean, unless `labelled_only`.
    """
    settings = load_config(
        {} if config is None else config, {**reading_overrides(map, encoding), **(set or {})}
    )
    read = [row for source in rows for row in rows_of(source, settings.input)]
    names = _metrics_of(read, [metrics] if isinstance(metrics, str) else metrics)
    if labelled_only:
        read = [row for row in read if any(name in names for name in labelled_metrics(row))]
    names_graders = config is not None or bool(set)
    as_they_came = not names_graders if recorded is None else recorded
    runs = [open_run(source) for source in rows if is_run(source)]
    from_runs = as_they_came and not recorded and len(runs) == len(rows)
    with_scores = [name for name in names if any(row.recorded_scores.get(name) is not None for row in read)]
    use_recorded = names if recorded else with_scores if as_they_came and not from_runs else []
    _check_recorded(use_recorded, with_scores, threshold)

    measurements = [measure_recorded(name, read, threshold) for name in use_recorded]
    with open_workspace(settings.base, dry_run=dry_run) as workspace:
        if from_runs:
            measurements += [measure_saved(name, runs) for name in names]
        elif to_grade := [name for name in names if name not in use_recorded]:
            measurements += measure_graders(to_grade, read, settings, workspace)
        usage, notes = ledger_of(workspace).summary(), workspace.notes
    if dry_run:
        return DryRun(dry_run=True, cases=len(read), usage=usage, notes=notes)
    results = {measurement.metric: _finished(measurement, save) for measurement in measurements}
    notes += [note for name, result in results.items() for note in _notes(name, result, name in with_scores)]
    if by_model := sum(_is_model_labelled(row) for row in read):
        notes.append(
            f"{counted(by_model, 'row is', 'rows are')} model-labelled, so kappa may not speak for people."
        )
    return Calibration(metrics=results, usage=usage, notes=notes)


def _metrics_of(rows: list[Row], asked: Sequence[str] | None) -> list[str]:
    labelled = list(dict.fromkeys(name for row in rows for name in labelled_metrics(row)))
    if not labelled:
        raise RagbenchError(
            'No row has "labels", such as {"faithfulness": 1} or a column labels.faithfulness. '
            "`ragbench label` makes sheets for people to fill in."
        )
    for name in asked or ():
        if name not in labelled:
            raise RagbenchError(
                f'No row has a label for "{name}"{nearest(name, labelled)}. '
                f"There are labels for {some_of(labelled)}."
            )
    return list(dict.fromkeys(asked or labelled))


def _is_model_labelled(row: Row) -> bool:
    """A drafted case stays marked so, after people have judged its answer."""
    return bool(row.labels) and row.metadata.get("labelled_by") == "model" and "labellers" not in row.metadata


def _check_recorded(used: list[str], with_scores: list[str], threshold: float | None) -> None:
    if lacking := [name for name in used if name not in with_scores]:
        raise RagbenchError(
            f"No row has a recorded scores.{lacking[0]}. Leave out --recorded to grade the rows."
        )
    if threshold is not None and not isfinite(threshold):
        raise RagbenchError(f"--threshold must be a number, but found {threshold}.")
    if threshold is not None and not used:
        raise RagbenchError(
            "--threshold is for recorded scores. A grader's is in the config, so that runs use the same: "
            "graders.faithfulness_threshold, for one."
        )


def _finished(measurement: Measurement, save: bool) -> Json:
    result = measurement.result() | {"saved": None}
    if save and result["fingerprint"] and not result["inconclusive"]:
        result["saved"] = str(save_calibration(result["fingerprint"], _summary(measurement.metric, result)))
    return result


def _summary(name: str, measured: Json) -> Json:
    return {"metric": name, "grader": measured["grader"], **{key: measured[key] for key in _SUMMARY_KEYS}}


def _notes(name: str, result: Json, has_recorded: bool) -> Iterator[str]:
    if result["inconclusive"]:
        yield f"{name}: inconclusive, and not saved: {result['inconclusive']}."
    elif result["label_more"]:
        yield f"{name}: the interval spans {FIT_FROM}, so label more rows before you rely on this verdict."
    if failed := result["unlabelled_errors"]:
        effect = "the means leave them out" if result["corrected_mean"] else "there is no corrected mean"
        yield f"{name}: the grader failed on {counted(failed, 'unlabelled row')}, so {effect}."
    if result["fingerprint"] is None:
        yield f"{name}: recorded scores name no grader, so nothing is saved. --regrade measures ours."
    elif has_recorded:
        yield f"{name}: the rows also came with scores, which --recorded measures."
    if (people := result["people"]) and people["value"] is not None and people["value"] < FIT_FROM:
        yield f"{name}: the labellers' own kappa is under {FIT_FROM}. Sharpen what they are asked first."
