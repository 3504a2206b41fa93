"""SQuAD's layout. Each article is one document, and each first answer a span of it."""

from collections import Counter
from collections.abc import Iterator

from ragbench.errors import RagbenchError, describe
from ragbench.formats.streams import Records
from ragbench.model import Json

_BETWEEN_PARAGRAPHS = "\n\n"


def is_article(record: Json) -> bool:
    paragraphs = record.get("paragraphs")
    return type(paragraphs) is list and any(type(one) is dict and "qas" in one for one in paragraphs)


def article_documents(articles: Records) -> Records:
    return ((where, document) for where, document, _ in _read(articles))


def article_cases(articles: Records) -> Records:
    for where, _, cases in _read(articles):
        yield from ((f"{where} question {number}", case) for number, case in enumerate(cases, 1))


def _read(articles: Records) -> Iterator[tuple[str, Json, list[Json]]]:
    seen: Counter[str] = Counter()
    for where, article in articles:
        title = str(article.get("title") or "article")
        seen[title] += 1
        name = title if seen[title] == 1 else f"{title}-{seen[title]}"
        try:
            text = _BETWEEN_PARAGRAPHS.join(paragraph["context"] for paragraph in article["paragraphs"])
            cases = list(_cases(article["paragraphs"], name, title))
        except (KeyError, TypeError, AttributeError) as error:
            raise RagbenchError(
                f"{where}: not in SQuAD's layout ({describe(error)}). Each paragraph needs context and qas, "
                "and each answer needs text and answer_start."
            ) from None
        yield where, {"id": name, "text": text}, cases


def _cases(paragraphs: list[Json], document: str, title: str) -> Iterator[Json]:
    offset = 0
    for paragraph in paragraphs:
        for asked in paragraph["qas"]:
            case = {"id": asked.get("id"), "question": asked["question"], "slice": title}
            if asked.get("is_impossible"):
                case["answerable"] = False
            elif answers := asked.get("answers"):
                case["reference"] = [answer["text"] for answer in answers]
                case["gold"] = [{"id": document, **_evidence(answers[0], paragraph["context"], offset)}]
            yield case
        offset += len(paragraph["context"]) + len(_BETWEEN_PARAGRAPHS)


def _evidence(answer: Json, context: str, offset: int) -> Json:
    """Translated sets have offsets that miss their answer. Its text is then the label."""
    start, text = answer["answer_start"], answer["text"]
    if start < 0 or not context.startswith(text, start):
        return {"quote": text}
    return {"start": offset + start, "end": offset + start + len(text)}
