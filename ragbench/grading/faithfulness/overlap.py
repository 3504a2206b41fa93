"""Placeholder."""

from ragbench.model import Grade, Row
from ragbench.text.markers import without_citations
from ragbench.text.sentences import sentence_spans
from ragbench.text.words import content_words


def grade_faithfulness(row: Row) -> dict[str, Grade]:
    answer = without_citations(row.answer or "")
    held = {word for passage in row.shown for word in content_words(passage.text or "")}
    details = []
    for start, end in sentence_spans(answer):
        if said := content_words(answer[start:end]):
            missing = [word for word in said if word not in held]
            score = 1 - len(missing) / len(said)
            details.append(
                {
                    "start": start,
                    "end": end,
                    "supported": score >= 0.5,
                    "score": score,
                    "passage": None,
                    "unsupported": missing,
                }
            )
    return {"faithfulness": Grade(min((d["score"] for d in details), default=None), details=details)}
