"""The graders that need no model service, and their settings."""

from functools import partial
from typing import Annotated

from pydantic import Field, StringConstraints

from ragbench.grading.grader import Grader
from ragbench.settings import Settings
from ragbench.workspace import Workspace

Phrase = Annotated[str, StringConstraints(pattern=r"\w")]


class GraderSettings(Settings):
    abstention_phrases: list[Phrase] = Field([], description="Your system's own ways of declining to answer.")
    faithfulness_threshold: float = Field(
        0.5, ge=0, le=1, description="The score from which an answer is faithful."
    )
    helpfulness_threshold: float = Field(
        0.5, ge=0, le=1, description="The score from which an answer is helpful."
    )


def offline_graders(settings: GraderSettings, workspace: Workspace) -> dict[str, Grader]:
    from ragbench.grading.abstention import grade_abstention
    from ragbench.grading.correctness import grade_correctness
    from ragbench.grading.faithfulness.overlap import grade_faithfulness
    from ragbench.grading.helpfulness import grade_helpfulness

    phrases = settings.abstention_phrases
    return {
        "abstention": Grader(
            {"name": "abstention", "version": 1, "phrases": phrases},
            partial(grade_abstention, phrases=phrases),
        ),
        "correctness": Grader({"name": "correctness", "version": 1}, grade_correctness),
        "faithfulness": Grader(
            {"name": "faithfulness", "version": 1},
            grade_faithfulness,
            threshold=settings.faithfulness_threshold,
        ),
        "helpfulness": Grader(
            {"name": "helpfulness", "version": 1}, grade_helpfulness, threshold=settings.helpfulness_threshold
        ),
    }
