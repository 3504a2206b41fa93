from pathlib import Path

import pytest
from two_runs import document, missed, right, scored, wrong

import ragbench
from ragbench.render import compare_page

MARKUP = '</div><script>window.ran = 1</script><img src="x" onerror="window.ran = 1">'


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    yield page
    page.close()


def show(page, base, candidate, verb=ragbench.compare):
    result = verb(base, candidate, html="page.html")
    page.goto(Path("page.html").absolute().as_uri())
    return result


def test_a_regressed_case_shows_both_windows_and_answers_side_by_side(page):
    gold = [{"quote": "room0 is word0x"}]
    base = scored("a", 10, [right(0, gold=gold), wrong(9)])
    result = show(page, base, scored("b", 10, [missed(0, gold=gold), missed(1)]))
    assert result.headline[1:] in page.inner_text("h1")
    first, second = page.locator("#regressions .change").all()
    old, new = first.locator(".base"), first.locator(".candidate")
    assert old.locator(".answer").inner_text() == document(0)["text"]
    assert new.locator(".answer").inner_text() == "It is marmalade."
    assert old.locator("mark.gold").inner_text() == "room0 is word0x"
    assert document(1)["text"] in new.locator(".passage").inner_text()
    for part in (".answer", ".passage"):
        left, right_box = (side.locator(part).bounding_box() for side in (old, new))
        assert left["y"] == pytest.approx(right_box["y"], abs=3)
        assert left["x"] + left["width"] <= right_box["x"]
    assert not second.locator(".sides").is_visible()
    second.locator("summary").click()
    assert second.locator(".sides").is_visible()
    assert page.locator("#fixes .change").count() == 1


def test_users_text_stays_text_and_nothing_is_fetched(page):
    fields = {"id": MARKUP, "question": MARKUP, "slice": MARKUP, "model": MARKUP}
    contexts = [{"id": MARKUP, "text": MARKUP}]
    candidate = scored("b", 2, [wrong(0, **fields, answer=MARKUP, contexts=contexts)])
    show(page, scored("a", 2, [right(0, **fields | {"model": "m"})]), candidate)
    assert page.locator(".candidate .answer").inner_text() == MARKUP
    assert (page.evaluate("window.ran"), page.locator("img, script").count(), len(page.requests)) == (
        None,
        0,
        1,
    )


def test_a_gates_page_fits_a_phone_and_shows_missing_cases(page):
    page.set_viewport_size({"width": 375, "height": 700})
    candidate = scored("b", 7, [wrong(0, answer="x" * 400, model="y" * 200)])
    show(page, scored("a", 10), candidate, ragbench.gate)
    assert "4 cases regressed" in page.inner_text("#conditions")
    assert "This run lacks the case." in page.inner_text("#regressions")
    page.evaluate("document.querySelectorAll('details').forEach(case_ => case_.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_long_list_is_cut_without_hiding_a_small_stage(page, monkeypatch):
    monkeypatch.setitem(compare_page._MOST_CASES, "regressions", 5)
    show(page, scored("a", 9), scored("b", 9, [*map(missed, range(8)), wrong(8)]))
    assert page.locator("#regressions .change").count() == 5
    assert "5 of 9" in page.inner_text("#regressions > p")
    assert page.locator("#regressions summary .badge", has_text="generation").count() == 1
