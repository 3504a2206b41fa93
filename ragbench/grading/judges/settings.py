"""The `judge` block of the config."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from ragbench.grading.grader import Grader
from ragbench.llm.settings import ChatEndpoint
from ragbench.workspace import Workspace

if TYPE_CHECKING:
    from ragbench.grading.checks import CitationSettings

JudgedMetric = Literal["faithfulness", "helpfulness", "correctness"]
PromptName = Literal[
    JudgedMetric, "llm-rubric", "model-graded-closedqa", "g-eval-steps", "g-eval", "factuality", "pairwise"
]


class JudgeSettings(ChatEndpoint):
    """The model that grades answers and judged assertions."""

    metrics: list[JudgedMetric] = Field(
        ["faithfulness", "helpfulness", "correctness"],
        description="What it grades. The offline graders keep the rest.",
    )
    thresholds: dict[Literal["faithfulness", "helpfulness"], Annotated[float, Field(ge=0, le=1)]] = Field(
        {}, description="Pass marks. Default: faithfulness 1 (every claim), helpfulness 0.7."
    )
    prompts: dict[PromptName, str] = Field({}, description="Files to use in place of the built-in prompts.")
    allow_self: bool = Field(False, description="Let the model under test be its own judge.")


def judge_graders(
    settings: JudgeSettings, workspace: Workspace, citations: CitationSettings | None = None
) -> dict[str, Grader]:
    """By metric. The faithfulness grader also gives `citation_support`."""
    from ragbench.grading.judges.graders import build_graders

    return build_graders(settings, workspace, citations)


def check_judge(settings: JudgeSettings, models_under_test: set[str], workspace: Workspace) -> None:
    from ragbench.grading.judges.independence import check_independence

    check_independence(settings, models_under_test, workspace)
