from collections import Counter
from pathlib import Path

import pytest
from fake_endpoint import FakeEndpoint
from support import cli, read_jsonl, write_jsonl

import ragbench
from ragbench import RagbenchError

TOWNS = ["Aldport", "Brenwick", "Corlow", "Dunmere", "Elsham"]
CORPUS = [
    {
        "id": town,
        "text": f"The {town} ferry leaves\nevery {10 + n} minutes. Bicycles travel free. "
        * (1 + 200 * (n == 0)),
    }
    for n, town in enumerate(TOWNS)
]


def writer(request):
    """A model that does as it is asked, but for the line break inside its quote."""
    material, wanted = request.material, request.schema["properties"]
    if "answered" in wanted:
        return {"answered": False}
    town = next(town for town in TOWNS if town in material["passage"])
    if "quote" not in wanted:
        return {"question": f"Who built the {town} ferry ({request.number})?"}
    minutes = f"{10 + TOWNS.index(town)} minutes"
    quote = f"The {town} ferry leaves every {minutes}."
    return {
        "question": f"How often is the {town} ferry ({request.number})?",
        "reference": minutes,
        "quote": quote,
    }


def draft(respond=writer, corpus=CORPUS, **options):
    with FakeEndpoint(respond) as endpoint:
        model = {"model": "writer", "base_url": endpoint.url, "retries": 1}
        return ragbench.draft(corpus, model=model, **options), endpoint.requests


def test_cases_are_spread_verified_marked_and_ready_to_run():
    write_jsonl("corpus.jsonl", CORPUS)
    with FakeEndpoint(writer) as endpoint:
        Path("c.yaml").write_text(f"judge: {{model: writer, base_url: '{endpoint.url}'}}", encoding="utf-8")
        process = cli("draft", "corpus.jsonl", "--size", 7, "--unanswerable", 0.3, "--config", "c.yaml")
    assert process.returncode == 0 and "7 model-labelled cases" in process.stdout, process.stderr
    cases, texts = read_jsonl("drafted.jsonl"), {document["id"]: document["text"] for document in CORPUS}
    gold = [case["gold"][0] for case in cases if case.get("answerable", True)]
    assert Counter(item["id"] for item in gold) == Counter(TOWNS)
    assert all(item["quote"] in texts[item["id"]] for item in gold)
    assert not any("gold" in case or "reference" in case for case in cases[5:])
    run = ragbench.run({"corpus": "corpus.jsonl", "cases": "drafted.jsonl", "retrieval": {}}, out="run")
    assert run["metrics"]["recall@5"]["value"] == 1 and not run["label_errors"]
    assert "model-labelled" in Path("run/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"quote": "The Corlow ferry sails every 12 minutes."}, "the quote is not in the document"),
        ({"reference": "45 minutes"}, "the quote does not hold the reference"),
        ({"question": "What does the passage say?"}, "the question does not stand alone"),
        ({"quote": None}, "the model's call failed"),
    ],
)
def test_a_bad_draft_is_counted_and_replaced(fault, reason):
    def respond(request):
        return {**writer(request), **(fault if "Corlow" in request.material["passage"] else {})}

    result, _ = draft(respond, size=5, unanswerable=0)
    assert len(result.cases) == 5 and result.rejected == {reason: 1}
    assert "Corlow" not in {case["gold"][0]["id"] for case in result.cases}


def test_a_question_that_another_document_answers_is_not_called_unanswerable():
    def respond(request):
        if "answered" in request.schema["properties"]:
            return {"answered": any("built by Yarrow" in text for text in request.material["passages"])}
        return (
            {"question": "Who built the ferry?"}
            if "quote" not in request.schema["properties"]
            else writer(request)
        )

    corpus = [*CORPUS, {"id": "yard", "text": "It was built by Yarrow."}]
    result, _ = draft(respond, corpus, size=4, unanswerable=0.25)
    assert (len(result.cases), result.unanswerable, result.exit_code) == (3, 0, 3)
    assert "Only 3 of 4" in result.notes[0] and "the corpus answers" in result.notes[0]


def test_a_model_that_cannot_do_it_is_given_up_on_early():
    requests = []

    def respond(request):
        requests.append(request)
        return {"question": "Why?", "reference": "So.", "quote": "Made up."}

    with pytest.raises(RagbenchError, match="no usable case: the quote is not in the document"):
        draft(respond, size=500)
    assert len(requests) <= 12 and not Path("drafted.jsonl").exists()


def test_a_rerun_makes_no_calls_and_overwrites_nothing():
    with FakeEndpoint(writer) as endpoint:
        options = {"model": "writer", "base_url": endpoint.url, "size": 14}
        assert ragbench.draft(CORPUS, dry_run=True, **options).usage["calls"] == 14 and not endpoint.requests
        first, calls = ragbench.draft(CORPUS, **options), len(endpoint.requests)
        with pytest.raises(RagbenchError, match="left alone"):
            ragbench.draft(CORPUS, **options)
        assert ragbench.draft(CORPUS, out="again.jsonl", **options).cases == first.cases
        assert len(endpoint.requests) == calls


def test_without_a_model_it_says_how_to_name_one():
    with pytest.raises(RagbenchError, match="--model NAME --base-url URL"):
        ragbench.draft(CORPUS, config={"generation": {}})


def test_json_lines_are_not_written_under_another_formats_name():
    with pytest.raises(RagbenchError, match="JSON Lines"):
        draft(out="cases.csv")
