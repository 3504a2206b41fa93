"""The graders that call no service, and their settings. Their code loads at first use."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

from ragbench.cache import digest
from ragbench.errors import require_extra
from ragbench.grading.checks import CitationSettings, checks_identity
from ragbench.grading.grader import Grader
from ragbench.model import Grade, Row
from ragbench.settings import Settings
from ragbench.workspace import Workspace

# Raise it whenever a rule or a word list changes a score, so that saved calibrations lapse.
_VERSION = 2


def _has_words(phrase: str) -> str:
    if not any(map(str.isalnum, phrase)):
        raise ValueError(f"a phrase needs a letter or a digit, but found {phrase!r}")
    return phrase


class NliSettings(Settings):
    """A local model that scores faithfulness, in place of the word-based estimate."""

    model: str = Field(
        min_length=1, description="A classifier of text pairs on the Hugging Face hub, or a folder."
    )
    revision: str | None = Field(None, description="The hub's branch, tag or commit.")
    label: str | None = Field(None, description="Its label for supported. Default: entailment, or the like.")
    device: str | None = Field(None, description="Such as cpu or cuda. Default: a GPU when there is one.")


class GraderSettings(Settings):
    """The offline graders."""

    abstention_phrases: list[Annotated[str, AfterValidator(_has_words)]] = Field(
        [], description="Your system's own ways of declining to answer."
    )
    faithfulness_threshold: float = Field(
        0.5, ge=0, le=1, description="The score from which an answer is faithful."
    )
    helpfulness_threshold: float = Field(
        0.5, ge=0, le=1, description="The score from which an answer is helpful."
    )
    nli: NliSettings | None = Field(None, description="Score faithfulness with a local model.")


def offline_graders(
    settings: GraderSettings,
    workspace: Workspace,
    citations: CitationSettings | None = None,
    *,
    faithfulness: bool = True,
) -> dict[str, Grader]:
    from ragbench.grading.abstention import grade_abstention

    phrases = sorted(set(settings.abstention_phrases))
    graders = {
        "abstention": Grader(
            {"name": "abstention", "version": _VERSION, "phrases": phrases},
            partial(grade_abstention, phrases=phrases),
        ),
        "correctness": Grader({"name": "correctness", "version": _VERSION}, _grade_correctness),
    }
    if faithfulness:
        graders["faithfulness"] = _faithfulness(settings, workspace, citations or CitationSettings())
    identity = {"name": "helpfulness", "version": _VERSION}
    graders["helpfulness"] = Grader(identity, _grade_helpfulness, threshold=settings.helpfulness_threshold)
    return graders


# Logs have no references, and so never pay for importing these two.
def _grade_correctness(row: Row) -> dict[str, Grade]:
    from ragbench.grading.correctness import grade_correctness

    return grade_correctness(row)


def _grade_helpfulness(row: Row) -> dict[str, Grade]:
    from ragbench.grading.helpfulness import grade_helpfulness

    return grade_helpfulness(row)


def _faithfulness(settings: GraderSettings, workspace: Workspace, citations: CitationSettings) -> Grader:
    identity = {"name": "faithfulness", "version": _VERSION, "citation_pattern": citations.pattern}
    threshold, nli = settings.faithfulness_threshold, settings.nli
    if nli is None:
        from ragbench.grading.faithfulness.score import WEIGHTS, grade_faithfulness

        identity |= {"weights": digest(WEIGHTS)[:8], "figure_check": checks_identity(citations)["version"]}
        return Grader(identity, partial(grade_faithfulness, citations=citations), threshold=threshold)
    require_extra("models", "transformers", "graders.nli")
    from ragbench.grading.faithfulness.nli import NliGrader
    from ragbench.llm.model_files import locate

    files = locate(nli.model, nli.revision, workspace)
    identity |= {"model": nli.model, "revision": files.revision, "label": nli.label}
    grader = NliGrader(nli, files.folder, identity, threshold, citations.pattern, workspace)
    return Grader(identity, grader.grade, "model", threshold)
