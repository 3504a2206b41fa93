"""report.html in a real browser."""

from pathlib import Path

import pytest
from fake_endpoint import FakeEndpoint, usual_reply
from support import ROOT

import ragbench

FIXTURES = ROOT / "fixtures"
HOSTILE = '</script><!--<script><img src=x onerror="window.owned=1">{{ 7*7 }}&amp;'


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it raises an error or asks for any other resource."""
    problems, pages = [], []

    def open_page(path, **options):
        url = Path(path).resolve().as_uri()
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url == url or problems.append(request.url))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def sections(page):
    return page.locator("section").evaluate_all("all => all.map(section => section.id)")


def open_case(page, search):
    page.fill("#search", search)
    page.wait_for_selector(".case[open] .columns")
    return page.locator(".case")


def scored(rows, **options):
    ragbench.score(rows, out="run", **options)
    return "run/report.html"


def test_a_full_run_opens_with_its_finding_and_shows_its_numbers(visit):
    run = ragbench.run(FIXTURES / "config.yaml", out="run")
    page = visit("run/report.html")
    assert page.inner_text("h1") == run["finding"]
    assert sections(page) == [
        *(
            "recall",
            "outcomes",
            "retrieval",
            "generation",
            "abstention",
            "position",
            "slices",
            "cases",
            "about",
        )
    ]
    ceiling = run["ceiling"]
    assert page.locator("#recall .rule text").all_text_contents() == [
        f"Ceiling {ceiling['value']:.1%}",
        f"End to end {ceiling['end_to_end']:.1%}",
    ]
    for name, stage in (
        ("recall@5", "retrieval"),
        ("faithfulness", "generation"),
        ("oracle_correctness", "generation"),
    ):
        cells = page.locator(f"#{stage} tr", has_text=name).locator("td").all_inner_texts()
        assert cells[1:] == "{value:.3f} {low:.3f}–{high:.3f} {n}".format(**run["metrics"][name]).split()
    assert "offline, uncalibrated" in page.inner_text("#generation tr:has-text('faithfulness')")
    assert "model-labelled" in page.inner_text(".notes")
    assert "rests on: outcome" in page.inner_text(".notes")

    page.click("#outcomes >> text=retrieval failure")
    assert page.inner_text("#matches").startswith(f"{run['outcomes']['retrieval_failure']} of {run['cases']}")
    page.click("#slices >> text=multi-evidence")
    assert page.locator(".case").count() == 18
    page.select_option("#slice", "")
    assert open_case(page, "KEELSON").locator(".passage mark.gold").inner_text() == (
        "Every job lives in the maintenance system, Keelson"
    )


def test_a_flagged_ceiling_names_its_cases_and_links_to_them(visit):
    page = visit(scored(FIXTURES / "answers.jsonl"))
    assert "Ceiling flagged" in page.inner_text("#from-memory")
    page.click("#from-memory >> text=safety-08")
    assert "Williamson turn" in page.inner_text(".case[open] .answer")


def test_marks_land_on_their_text_after_astral_characters(visit):
    row = {
        "id": "a",
        "question": "What is the fee?",
        "gold": [{"quote": "fee is 40 euros"}],
        "contexts": ["😀𝒳😀 The fee is 40 euros."],
        "answer": "😀😀𝒳 It is 40 euros [1]. 😀 Parking is 95 euros [7].",
    }
    case = open_case(visit(scored([row])), "fee")
    assert case.locator("mark.gold").all_inner_texts() == ["fee is 40 euros"]
    assert case.locator("mark.citation").all_inner_texts() == ["[1]"]
    assert [text.split()[0] for text in case.locator("mark.fault").all_inner_texts()] == ["95", "[7]"]
    assert case.locator(".answer").inner_text() == row["answer"]


def test_users_text_stays_text(visit):
    row = dict.fromkeys(("id", "question", "answer", "reference", "slice", "model", HOSTILE), HOSTILE)
    row |= {
        "gold": ["absent", HOSTILE],
        "contexts": [dict.fromkeys(("id", "title", "url"), HOSTILE) | {"text": "<b>x"}],
    }
    page = visit(scored([row], config={"name": HOSTILE}))
    page.click("#slices a")
    assert (
        page.inner_text(".case[open] .answer")
        == page.inner_text("#slices a")
        == page.inner_text(".subject")
        == HOSTILE
    )
    assert page.locator("img").count() == 0
    assert page.evaluate("window.owned") is None


def test_a_passage_that_several_cases_share_is_shown_in_each(visit):
    shared = ["The shop opens at nine.", "Parking is free."]
    rows = [
        {"id": name, "question": "?", "contexts": contexts, "answer": "Nine.", "reference": reference}
        for name, contexts, reference in (
            ("one", shared, "nine"),
            ("two", shared[::-1], "nine"),
            ("three", shared, "ten"),
        )
    ]
    page = visit(scored(rows))
    assert page.locator(".case .id").all_inner_texts() == ["three", "one", "two"]
    assert open_case(page, "two").locator(".passage:not(.answer) .text").all_inner_texts() == shared[::-1]


def test_a_ranking_alone_has_no_generation_sections(visit):
    Path("run.trec").write_text(
        "".join(f"q1 Q0 d{rank} {rank} {100 - rank} t\n" for rank in range(1, 60)), encoding="utf-8"
    )
    Path("qrels").write_text("q1 0 d42 1\n", encoding="utf-8")
    page = visit(scored("run.trec", cases="qrels", k=5))
    assert sections(page) == ["recall", "retrieval", "cases", "about"]
    assert "[42] d42" in open_case(page, "q1").locator(".holds-gold").inner_text()


def test_answers_without_gold_are_marked_unconditioned_and_have_no_ceiling(visit):
    page = visit(
        scored([{"question": "When?", "contexts": ["At nine."], "answer": "At nine.", "reference": "nine"}])
    )
    assert "unconditioned" in page.inner_text("#generation h2")
    assert "gold-present" not in page.inner_text("#generation")
    assert not {"recall", "retrieval", "position"} & set(sections(page))
    assert "Ceiling" not in page.inner_text(".tiles")


def test_it_fits_a_phone_and_follows_the_colour_scheme(visit):
    path = scored(FIXTURES / "answers.jsonl")
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = visit(path, viewport={"width": 360, "height": 700}, color_scheme=scheme)
        open_case(page, "travel-01")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_the_trend_draws_each_run_and_says_what_changed(visit):
    runs = [
        ragbench.run(ROOT / "configs/retrieval-only.yaml", set={"retrieval.k": k}, out=f"k #{k}")
        for k in (5, 3, 1)
    ]
    page = visit(ragbench.report(*runs)["page"])
    rates = [f"{run['pass_rate']['value']:.1%}" for run in runs]
    assert f"from {rates[0]} to {rates[2]}" in page.inner_text("h1")
    assert page.locator("#runs td b").all_inner_texts() == rates
    heights = page.locator("#overall .series-0 circle").evaluate_all(
        "all => all.map(dot => dot.cy.baseVal.valueInSpecifiedUnits)"
    )
    assert heights == pytest.approx([100 - 100 * run["pass_rate"]["value"] for run in runs], abs=0.01)
    assert "retrieval.k: 3 → 1" in page.inner_text("#runs")
    assert (
        page.locator("#runs a").first.evaluate("link => link.href")
        == Path("k #5/report.html").resolve().as_uri()
    )


def test_a_judges_usage_and_its_errors_are_shown(visit):
    rows = [
        {"id": word, "question": "When?", "contexts": ["At nine."], "answer": f"At nine, {word}."}
        for word in ("alpha", "omega")
    ]
    with FakeEndpoint(
        lambda request: "no verdict" if "omega" in request.text else usual_reply(request)
    ) as endpoint:
        page = visit(scored(rows, config={"judge": {"base_url": endpoint.url, "model": "judge"}}))
    faithfulness = page.inner_text("#generation tr:has-text('faithfulness')")
    assert "judge, uncalibrated" in faithfulness
    assert "1 grader error" in faithfulness
    assert "cost unknown" in page.inner_text("#about")
    page.select_option("#show", "grader_error")
    page.wait_for_selector(".case[open] tr:has-text('faithfulness') .badge.bad")
    assert page.inner_text(".case .id") == "omega"
