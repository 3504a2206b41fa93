"""The calls that a comparison makes: reruns that confirm a change, and swapped runs that place it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ragbench.decisions.comparable import texts_in
from ragbench.decisions.confirm import RERUNS, Confirmation, Rerun, confirm
from ragbench.decisions.pairs import Pair, Pairing
from ragbench.decisions.stage import Diagnosis, settle
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.model import Json
from ragbench.workspace import Workspace

if TYPE_CHECKING:
    from ragbench.decisions.system import SavedSystem

_SIDES = ("base", "candidate")
# Every other part gives the same output for the same input, so a rerun could tell nothing.
_MAY_VARY = {"python", "http", "openai", "anthropic", "transformers"}
# A generator that contradicts more than this share of its own saved verdicts is not the one that was run.
_MOST_CONTRADICTED = 0.2


class Replays:
    """What could not be called is said in the workspace's notes, and is decided from what was saved."""

    def __init__(self, pairing: Pairing, workspace: Workspace, calls: bool, live: dict[str, Any]) -> None:
        """`live` holds, by side, the config of a run made in this process, whose functions have no file."""
        self._live = live
        self._pairing, self._workspace, self._calls = pairing, workspace, calls
        self._systems: dict[str, SavedSystem] = {}

    def find_flaky(self, allowed: int) -> set[str]:
        pairs = self._pairing.pairs
        manifests = {side: getattr(self._pairing, side).summary["manifest"] for side in _SIDES}
        sides = [side for side in _SIDES if self._calls and _may_vary(manifests[side])]
        found = confirm(pairs, {side: self._rerun(side) for side in sides}, allowed)
        if not all(manifest["system"] for manifest in manifests.values()) and any(p.flip for p in pairs):
            self._workspace.note("Recorded outputs cannot be run again, so their saved verdicts stand.")
        for note in _rerun_notes(found):
            self._workspace.note(note)
        return found.flaky

    def swap(self, pairs: Sequence[Pair]) -> dict[str, Diagnosis]:
        """Try each generator on the other's windows, where it repeats its saved verdict on its own."""
        if not pairs:
            return {}
        count = counted(len(pairs), "case")
        try:
            if not self._calls:
                raise RagbenchError("calls are turned off")
            for side in _SIDES:
                pairs = self._reproduced(side, pairs)
            old_on_new = self._answers("base", pairs, "candidate")
            new_on_old = self._answers("candidate", pairs, "base")
        except RagbenchError as error:
            self._workspace.note(f"No swapped runs could settle the stage of {count}: {_clause(error)}.")
            return {}
        return {
            pair.id: settle(pair, old, new)
            for pair, old, new in zip(pairs, old_on_new, new_on_old, strict=True)
            if old is not None and new is not None
        }

    def _system(self, side: str) -> SavedSystem:
        run = getattr(self._pairing, side)
        if not run.summary["manifest"]["system"]:
            raise RagbenchError("its outputs were recorded elsewhere")
        from ragbench.decisions.system import SavedSystem

        return self._systems.setdefault(side, SavedSystem(run, self._live[side], self._workspace))

    def _rerun(self, side: str) -> Rerun:
        saved = {pair.id: getattr(pair, side) for pair in self._pairing.pairs if pair.flip}

        def rerun(ids: Sequence[str], number: int) -> dict[str, bool | None] | None:
            try:
                cases = self._system(side).rerun(ids, number)
                verdicts = _verdicts(cases, [saved[case_id] for case_id in ids])
            except RagbenchError as error:
                self._workspace.note(
                    f"The {side} could not be called for reruns: {_clause(error)}. Its saved verdicts stand."
                )
                return None
            return dict(zip(ids, verdicts, strict=True))

        return rerun

    def _answers(self, side: str, pairs: Sequence[Pair], windows: str) -> list[bool | None]:
        try:
            rows = self._system(windows).rows
            cases = self._system(side).answer([rows[pair.id] for pair in pairs])
            return _verdicts(cases, [getattr(pair, side) for pair in pairs])
        except RagbenchError as error:
            raise RagbenchError(f"the {side}'s generator could not be called, as {error}") from None

    def _reproduced(self, side: str, pairs: Sequence[Pair]) -> list[Pair]:
        verdicts = self._answers(side, pairs, side)
        kept = [
            pair for pair, now in zip(pairs, verdicts, strict=True) if now == getattr(pair, side)["passed"]
        ]
        contradicted = len(pairs) - len(kept)
        if contradicted > _MOST_CONTRADICTED * len(pairs):
            raise RagbenchError(
                f"on its own saved windows, the {side}'s generator now gives another verdict in "
                f"{contradicted:,} of {counted(len(pairs), 'case')}"
            )
        if contradicted:
            self._workspace.note(
                f"Left unsettled: {counted(contradicted, 'case')} on whose own saved window the {side}'s "
                "generator now gives another verdict."
            )
        return kept


def _verdicts(cases: list[Json], saved: list[Json]) -> list[bool | None]:
    """A new error is no verdict: a service that is down today says nothing of the run that was saved."""
    errors = [case["outcome"] == "error" != old["outcome"] for case, old in zip(cases, saved, strict=True)]
    if errors and all(errors):
        raise RagbenchError(f"every call failed ({cases[0]['error']:.200})")
    return [None if error else case["passed"] for case, error in zip(cases, errors, strict=True)]


def _may_vary(manifest: Json) -> bool:
    parts = [manifest["settings"].get(key) for key in ("retrieval", "generation", "system")]
    return bool(manifest["system"]) and not _MAY_VARY.isdisjoint(texts_in(parts))


def _clause(error: RagbenchError) -> str:
    return str(error).rstrip(".")


def _rerun_notes(found: Confirmation) -> Iterator[str]:
    if found.rerun:
        rest = f" Enough were confirmed, so {found.not_rerun:,} more were not." if found.not_rerun else ""
        yield f"Run again, up to {RERUNS} times: {counted(len(found.rerun), 'changed case')}.{rest}"
    flaky = found.flaky
    for side, pairs in found.contradicted.items():
        if ids := [pair.id for pair in pairs if pair.id not in flaky]:
            yield (
                f"No rerun of the {side} gave its saved verdict on {some_of(ids)}. It may have changed since "
                "it was run, so the saved verdicts stand. If it varies by chance, set repeats: 3."
            )
        if ids := [pair.id for pair in pairs if pair.id in flaky and pair.id not in found.wavering]:
            yield (
                f"No rerun of the {side} gave its saved verdict on {some_of(ids)}, which is put down to "
                "chance. If it has changed since it was run, pass --no-calls."
            )
