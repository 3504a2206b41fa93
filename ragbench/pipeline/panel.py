"""The graders of a run, and which of them may fail a case."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ragbench.cache import digest
from ragbench.config import Config
from ragbench.grading.checks import CitationSettings, checks_identity
from ragbench.grading.grader import Grader
from ragbench.grading.offline import offline_graders
from ragbench.model import Json
from ragbench.workspace import Workspace

# These two are estimates, so they decide a case only where they have earned it.
ESTIMATES = ("faithfulness", "helpfulness")


@dataclass(frozen=True)
class Panel:
    graders: dict[str, Grader]
    citations: CitationSettings
    calibrations: Mapping[str, Json]
    concurrency: int = 1

    def of_kind(self, kind: str) -> dict[str, Grader]:
        return {name: grader for name, grader in self.graders.items() if grader.kind == kind}

    def calibration(self, name: str) -> Json | None:
        return self.calibrations.get(self.graders[name].fingerprint)

    @cached_property
    def deciding(self) -> set[str]:
        return set(filter(self._may_decide, self.graders))

    def _may_decide(self, name: str) -> bool:
        if name not in ESTIMATES:
            return True
        measured = self.calibration(name)
        return measured["fit_to_gate"] if measured else self.graders[name].kind == "judge"

    def manifest(self) -> Json:
        checks = checks_identity(self.citations)
        entries = {
            "checks": checks | {"fingerprint": digest(checks)[:16], "kind": "code", "may_decide": True}
        }
        for name, grader in self.graders.items():
            entries[name] = grader.identity | {
                "fingerprint": grader.fingerprint,
                "kind": grader.kind,
                "threshold": grader.threshold,
                "may_decide": name in self.deciding,
                "calibration": self.calibration(name),
            }
        return entries


def build_panel(
    config: Config, workspace: Workspace, calibrations: Mapping[str, Json], *, case_assertions: bool = False
) -> Panel:
    judged = config.judge and "faithfulness" in config.judge.metrics
    graders = offline_graders(config.graders, workspace, config.citations, faithfulness=not judged)
    if config.judge:
        from ragbench.grading.judges.settings import judge_graders

        graders |= judge_graders(config.judge, workspace, config.citations)
    if config.assertions or case_assertions:
        from ragbench.grading.assertions.settings import assertion_grader

        graders["assertions"] = assertion_grader(config.assertions, config.threshold, config.judge, workspace)
    return Panel(graders, config.citations, calibrations, config.judge.concurrency if config.judge else 1)
