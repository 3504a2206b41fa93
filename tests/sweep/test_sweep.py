import json
import os
import signal
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest
import yaml
from fake_endpoint import FakeEndpoint
from support import RAGBENCH, cli, read_jsonl, write_jsonl

import ragbench
from ragbench import RagbenchError

FACTS = [f"The code of locker{n} is {1000 + 7 * n}." for n in range(40)]
FILLER = " Visitors sign in at the front desk, and wait there for a host." * 25
CORPUS = [{"id": f"d{n}", "text": "\n\n".join(fact + FILLER for fact in FACTS[n::4])} for n in range(4)]
CASES = [
    {
        "id": f"q{n}",
        "question": f"What is the code of locker{n}?",
        "reference": fact[-5:-1],
        "gold": [{"quote": fact}],
    }
    for n, fact in enumerate(FACTS)
]


def config(sweep, **more):
    return {"corpus": CORPUS, "cases": CASES, "retrieval": {}, "sweep": sweep, **more}


def config_file(folder, sweep, **more):
    write_jsonl(f"{folder}/corpus.jsonl", CORPUS)
    write_jsonl(f"{folder}/cases.jsonl", CASES)
    path = Path(folder, "config.yaml")
    path.write_text(
        yaml.safe_dump(config(sweep, corpus="corpus.jsonl", cases="cases.jsonl", **more)), "utf-8"
    )
    return path


def ranked(sweep):
    return [
        (each["settings"], each["score"], each["metrics"], each["tied_with_best"])
        for each in sweep["results"]
    ]


def test_whole_documents_win_at_a_fixed_k_and_rank_last_within_a_budget():
    sweep = ragbench.sweep(config({"retrieval.chunker": [None, {"size": 400}, {"size": 2000}]}))
    assert sweep.rank_by == "recall@4000chars"
    best, second, whole = sweep.results
    assert whole["settings"] == {"retrieval.chunker": None}
    assert whole["metrics"]["recall@5"]["value"] == 1
    # Of each document's ten facts, three begin and end in its first 4,000 characters.
    assert (whole["score"]["value"], whole["tied_with_best"]) == (pytest.approx(0.3), False)
    assert second["score"] == best["score"] and second["tied_with_best"]
    assert best["window_characters"] < second["window_characters"]


def test_the_budget_score_is_that_of_a_run_with_that_budget():
    retrieval = {"retriever": {"k1": 0.1, "b": 1}}
    cases = [case | {"question": "code of the visitors"} for case in CASES]
    sweep = ragbench.sweep(
        config(
            {"retrieval.chunker.size": [40, 300]}, cases=cases, retrieval=retrieval, rank_by="recall@900chars"
        )
    )
    for result in sweep.results:
        window = {"retrieval.budget": 900, "retrieval.cut_last": True, "retrieval.depth": 200}
        run = ragbench.run(config({}, cases=cases, retrieval=retrieval), set=result["settings"] | window)
        assert 0 < result["score"]["value"] == run.metrics["recall@window"]["value"] < 1


def test_a_swept_k_gets_no_credit_past_its_own_window():
    cases = [case | {"question": "the code"} for case in CASES]
    sweep = ragbench.sweep(config({"retrieval.chunker.size": [40, 41], "retrieval.k": [2, 8]}, cases=cases))
    assert {(each["settings"]["retrieval.k"], each["score"]["value"]) for each in sweep.results} == {
        (8, 0.2),
        (2, 0.05),
    }


@pytest.mark.parametrize("sizes", [[300], [300, 400]])
def test_a_budget_gets_no_credit_past_the_depth_that_the_user_set(sizes):
    cases = [case | {"question": "code"} for case in CASES]
    grid = {"retrieval.chunker.size": sizes, "retrieval.depth": [2, 50]}
    sweep = ragbench.sweep(config(grid, cases=cases, retrieval={"budget": 4000, "k": 1, "cut_last": True}))
    for each in sweep.results:
        assert each["score"]["value"] == pytest.approx(each["metrics"]["recall@window"]["value"])
        assert (each["score"]["value"] == pytest.approx(2 / 40)) == (each["settings"]["retrieval.depth"] == 2)


@pytest.mark.parametrize("cut_last", [False, True])
def test_a_winner_whose_chunks_do_not_fit_its_budget_is_pointed_out(cut_last):
    retrieval = {"budget": 1000, "cut_last": cut_last}
    sweep = ragbench.sweep(config({"retrieval.chunker.size": [2000, 2500]}, retrieval=retrieval))
    assert ("its own window recalls 0.000" in " ".join(sweep["notes"])) != cut_last


def test_larger_passages_from_the_users_retriever_are_pointed_out():
    def search(question, k, size):
        return [{"id": "d0", "text": CORPUS[0]["text"][:size]}]

    grid = {"retrieval.retriever.params.size": [1000, 8000]}
    sweep = ragbench.sweep(config(grid, retrieval={"retriever": search}))
    assert "8.0 times the text of the smallest" in " ".join(sweep["notes"])


def test_cases_that_only_a_later_setting_has_are_said_to_be_left_out():
    sweep = ragbench.sweep(config({"cases": [CASES[:10], CASES]}))
    assert "Left out of the ranking: 30 cases" in sweep["notes"][0]


def test_the_winner_runs_from_any_folder_and_gives_its_scores():
    Path("project").mkdir()
    Path("project/lines.py").write_text("def split(text, by):\n    return text.split(by)\n", "utf-8")
    chunker = {"type": "python", "call": "lines:split"}
    path = config_file(
        "project", {"retrieval.chunker.params.by": ["@", "\n\n"]}, retrieval={"chunker": chunker}
    )
    done = cli("sweep", path, "--out", "elsewhere/out", "--json")
    sweep = json.loads(done.stdout)
    best = sweep["results"][0]
    assert (done.returncode, best["settings"]) == (0, {"retrieval.chunker.params.by": "\n\n"})
    assert json.loads(Path("elsewhere/out/sweep.json").read_text("utf-8")) == sweep
    again = ragbench.run(sweep["winner"], out="again")
    assert again.metrics.items() <= best["metrics"].items()
    assert ragbench.compare(best["run"], again).regressions == []


def test_each_piece_of_work_is_done_once_and_a_repeat_does_none():
    with FakeEndpoint() as endpoint:
        retriever = {"type": "dense", "endpoint": {"base_url": endpoint.url, "model": "m"}}
        grid = {
            "retrieval.chunker.size": [300, 900],
            "retrieval.retriever.type": ["bm25", "dense", "hybrid"],
            "retrieval.k": [3, 5],
        }
        settings = config(grid, retrieval={"retriever": retriever})
        first = ragbench.sweep(settings, out="first")
        texts = [text for request in endpoint.requests for text in request.body["input"]]
        assert len(first.results) == 12 and len(texts) == len(set(texts))
        assert (first.reuse["chunkings"]["computed"], first.reuse["rankings"]["computed"]) == (2, 2 * 2 * 40)

        again = ragbench.sweep(settings, out="again")
        assert again.reuse["settings"] == {"reused": 12, "computed": 0} and ranked(again) == ranked(first)
        assert ragbench.compare(first.results[0]["run"], again.results[0]["run"]).paired == 40

        with sqlite3.connect(".ragbench/cache.sqlite") as db:
            db.execute("UPDATE entries SET value = substr(value, 9) WHERE rowid % 3 = 0")
        db.close()
        assert ranked(ragbench.sweep(settings, out="first")) == ranked(first)


@pytest.mark.parametrize(
    "changed", [{"corpus": [*CORPUS[:3], CORPUS[3] | {"text": FACTS[3]}]}, {"cases": CASES[:9]}]
)
def test_a_repeat_sees_changed_data(changed):
    grid = {"retrieval.k": [1, 2]}
    ragbench.sweep(config(grid))
    assert ragbench.sweep(config(grid, **changed)).reuse["settings"]["reused"] == 0


def test_a_users_retriever_is_called_once_for_each_of_its_settings_and_never_cached():
    calls = []

    def search(question, k, skip):
        calls.append(skip)
        return [{"id": f"d{n}"} for n in range(skip, 4)]

    grid = {"retrieval.retriever.params.skip": [2, 0], "retrieval.k": [1, 4]}
    for sweeps in (1, 2):
        sweep = ragbench.sweep(config(grid, retrieval={"retriever": {"call": search}}))
        assert len(calls) == sweeps * 2 * 40
    assert [each["score"]["value"] for each in sweep.results] == [1, 0.5, 0.25, 0.25]


def test_a_type_gets_only_its_own_keys():
    grid = {"retrieval.retriever.type": ["bm25", "bm25-okapi"], "retrieval.retriever.epsilon": [0.1, 0.2]}
    sweep = ragbench.sweep(config(grid, retrieval={"retriever": {"type": "bm25", "prefix": 4}}))
    assert sorted(list(each["settings"].values()) for each in sweep.results) == [
        ["bm25"],
        ["bm25-okapi", 0.1],
        ["bm25-okapi", 0.2],
    ]


def test_generators_rank_by_pass_rate():
    def answer(question, passages, right):
        return passages[0]["text"][:40] + " [1]" if right else "It is a secret."

    generation = {"generator": {"call": answer}}
    retrieval = {"chunker": {"size": 40}}
    sweep = ragbench.sweep(
        config(
            {"generation.generator.params.right": [False, True]}, retrieval=retrieval, generation=generation
        )
    )
    assert sweep.rank_by == "pass_rate"
    assert [(each["score"]["value"], each["tied_with_best"]) for each in sweep.results] == [
        (1, True),
        (0, False),
    ]


def test_generation_scores_are_ranked_on_the_cases_that_all_settings_scored():
    def search(question, k, reach):
        return [{"text": fact} for fact in FACTS[:reach] if fact.split()[3] + "?" in question]

    def answer(question, passages):
        return passages[0]["text"] if passages and passages[0]["text"] in FACTS[:10] else "It is 1."

    settings = {"retrieval": {"retriever": {"call": search}}, "generation": {"generator": {"call": answer}}}
    sweep = ragbench.sweep(
        config({"retrieval.retriever.params.reach": [10, 40]}, rank_by="correctness", **settings)
    )
    assert sorted(each["metrics"]["correctness"]["value"] for each in sweep.results) == [0.25, 1]
    assert [(each["score"]["value"], each["score"]["n"]) for each in sweep.results] == [(1, 10)] * 2
    assert "Left out of the ranking: 30 cases" in sweep.notes[0]


def test_each_run_reports_its_own_calls_and_the_cap_covers_them_all():
    with FakeEndpoint() as endpoint:
        generator = {
            "type": "openai",
            "base_url": endpoint.url,
            "model": "m",
            "price": {"input": 0, "output": 1e5},
        }
        settings = config(
            {"generation.generator.model": ["a", "b"]}, cases=CASES[:5], retrieval={"k": 1, "chunker": {}}
        )
        settings["generation"] = {"generator": generator | {"max_tokens": 10}}
        assert ragbench.sweep(settings, dry_run=True).usage["calls"] == 10 and not endpoint.requests
        with pytest.raises(RagbenchError, match="spending cap"):
            ragbench.sweep(settings | {"max_cost": 7.5})
        assert len(endpoint.requests) == 7
        assert sorted(each["usage"]["calls"] for each in ragbench.sweep(settings).results) == [0, 3]


def test_rank_by_adds_its_measure_and_a_cost_ranks_lowest_first():
    assert "map" in ragbench.sweep(config({"retrieval.k": [1, 2]}, rank_by="AP")).results[0]["metrics"]

    def app(question, price):
        return {"answer": "No.", "cost": price}

    sweep = ragbench.sweep(
        config({"system.params.price": [3, 2]}, retrieval=None, system={"call": app}, rank_by="cost")
    )
    assert [each["score"]["value"] for each in sweep.results] == [2, 3]
    assert sweep.cross_fitted["value"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep": {}}, "nothing to sweep"),
        ({"sweep": {"retrieval.chunker.sise": [1]}}, 'unknown key "sise".*nearest: "size"'),
        (
            {"sweep": {"retrieval.retriever.type": ["bm25"], "retrieval.retriever.k2": [1]}},
            'unknown key "k2"',
        ),
        ({"sweep": {"retrieval.chunker.overlap": [0, 900]}}, "overlap .900. must be less"),
        ({"sweep": {"retrieval.k": list(range(1, 1002))}}, "past the limit of 1,000"),
        (
            {"sweep": {"retrieval.retriever": ["bm25", {"type": "recorded", "path": "absent.jsonl"}]}},
            "absent",
        ),
        ({"sweep": {"cases": [CASES[:3], CASES[3:]]}}, "no case id in common"),
        ({"rank_by": "ndgc@10"}, 'rank_by: unknown metric "ndgc@10"'),
        ({"rank_by": "faithfulness"}, "needs answers"),
        ({"rank_by": "latency_p95"}, "not a mean"),
        ({"cases": [{"question": "Why?"}]}, 'no case has "gold"'),
    ],
)
def test_bad_settings_fail_before_any_search(changes, message):
    with pytest.raises(RagbenchError, match=message):
        ragbench.sweep(config({"retrieval.k": [1, 2]}) | changes, out="out")
    assert not Path("out").exists()
    assert ragbench.run(config({})).reuse["rankings"]["reused"] == 0


@pytest.mark.parametrize(
    ("mine", "out", "message"),
    [
        ("out/mine.jsonl", "out", "left alone"),
        ("out/sweep.json", "out", "left alone"),
        ("file", "file/out", "not a folder"),
    ],
)
def test_a_folder_that_is_no_sweep_is_left_alone(mine, out, message):
    write_jsonl(mine, [{"sweep": {}}])
    with pytest.raises(RagbenchError, match=message):
        ragbench.sweep(config({"retrieval.k": [1]}), out=out)
    assert read_jsonl(mine) == [{"sweep": {}}]


def test_a_second_sweep_replaces_the_first_and_keeps_the_users_files():
    ragbench.sweep(config({"retrieval.k": [1, 2, 3]}), out="out")
    mine = {write_jsonl(f"out/{name}", [{}]) for name in ("notes", "winner/run.json", "run-01/notes")}
    ragbench.sweep(config({"retrieval.k": [1, 2]}), out="out")
    assert all(path.is_file() for path in mine) and not Path("out/run-03").exists()
    assert ragbench.compare("out/run-01", "out/run-02").paired == 40


def test_very_long_windows_are_saved_as_offsets_with_the_same_scores():
    corpus = [each | {"text": each["text"] + FILLER * 20} for each in CORPUS]
    (result,) = ragbench.sweep(config({"retrieval.k": [2]}, corpus=corpus)).results
    run = ragbench.run(config({}, corpus=corpus), set=result["settings"])
    assert result["metrics"] == run.metrics and ragbench.compare(result["run"], run).regressions == []
    assert result["window_characters"] == pytest.approx(2 * len(corpus[0]["text"]), abs=5)
    assert Path(result["run"], "cases.jsonl").stat().st_size < (run.path / "cases.jsonl").stat().st_size / 50
    assert ragbench.score(result["run"]).metrics == run.metrics


@pytest.mark.parametrize("key", ["retrieval.retriever", "retrieval.retriever.type"])
@pytest.mark.parametrize(
    "given",
    [
        {"language": "german"},
        {"type": "hybrid", "retrievers": [{"type": "bm25", "language": "de"}, "bm25-okapi"]},
    ],
)
def test_a_swept_type_keeps_the_settings_that_the_config_gives_it(key, given):
    sweep = ragbench.sweep(config({key: ["bm25"]}, retrieval={"retriever": given}))
    assert yaml.safe_load(Path(sweep.winner).read_text("utf-8"))["retrieval"]["retriever"] == {
        "type": "bm25",
        "language": "german",
    }


@pytest.mark.parametrize(
    ("parts", "key"),
    [({}, "k1"), *(({"retrievers": ["bm25", "bm25-okapi"]}, key) for key in ("k1", "retrievers.0.k1"))],
)
def test_a_key_reaches_a_part_of_a_hybrid(parts, key):
    retriever = {"type": "hybrid", "weights": [1, 0], **parts}
    sweep = ragbench.sweep(config({f"retrieval.retriever.{key}": [2]}, retrieval={"retriever": retriever}))
    winner = yaml.safe_load(Path(sweep.winner).read_text("utf-8"))
    assert winner["retrieval"]["retriever"]["retrievers"][0] == {"type": "bm25", "k1": 2}


def test_an_index_gets_only_its_own_keys():
    grid = {
        "retrieval.retriever.type": ["bm25", "hybrid"],
        "retrieval.retriever.index.type": ["exact", "hnsw"],
        "retrieval.retriever.index.ef_search": [8, 16],
    }
    with FakeEndpoint() as endpoint:
        dense = {"type": "dense", "endpoint": {"base_url": endpoint.url, "model": "m"}, "index": "ivf"}
        retrieval = {"retriever": {"type": "hybrid", "retrievers": ["bm25", dense]}}
        results = ragbench.sweep(config(grid, cases=CASES[:2], retrieval=retrieval)).results
    indexes = (["exact"], ["hnsw", 8], ["hnsw", 16])
    expected = [["bm25"], *(["hybrid", *index] for index in indexes)]
    assert sorted(list(each["settings"].values()) for each in results) == expected
    runs = [json.loads(Path(each["run"], "run.json").read_text("utf-8")) for each in results]
    assert sum("HNSW index found" in " ".join(run["notes"]) for run in runs) == 2


def test_a_block_swept_to_null_stays_away():
    grid = {"generation": [None, {}], "generation.generator.type": ["extractive"]}
    results = ragbench.sweep(config(grid, cases=CASES[:2], retrieval={"chunker": {"size": 40}})).results
    assert sorted("correctness" in each["metrics"] for each in results) == [False, True]


def test_labels_that_name_whole_documents_are_said_to_favour_small_chunks():
    grid = {"retrieval.chunker.size": [40, 900]}
    by_id = [CASES[0] | {"gold": ["d0"]}]
    assert "favours small chunks" in ragbench.sweep(config(grid, cases=by_id)).rank_by_reason
    assert "favours small chunks" not in ragbench.sweep(config(grid, cases=CASES[:1])).rank_by_reason


def test_a_function_is_swept_by_its_name():
    Path("mine.py").write_text("def search(question, k):\n    return []\n", "utf-8")
    sweep = ragbench.sweep(config({"retrieval.retriever": ["mine:search", "bm25"]}))
    assert [each["score"]["value"] for each in sweep.results] == [1, 0]


def test_a_killed_sweep_resumes_and_two_share_a_cache(tmp_path):
    second_began, killed = threading.Event(), threading.Event()

    def respond(request):
        if request.body["model"] == "second":
            second_began.set()
            killed.wait(60)

    with FakeEndpoint(respond) as endpoint:
        retrieval = {"retriever": {"type": "dense", "endpoint": {"base_url": endpoint.url, "model": "m"}}}
        path = config_file(
            ".", {"retrieval.retriever.endpoint.model": ["first", "second"]}, retrieval=retrieval
        )
        (tmp_path / "temporary").mkdir()
        environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
        with subprocess.Popen([*RAGBENCH, "sweep", path, "--out", "reports/out"], env=environment) as process:
            assert second_began.wait(60)
            process.send_signal(signal.SIGKILL)
        killed.set()
        assert not Path("reports").exists()

        endpoint.requests.clear()
        both = [
            subprocess.Popen([*RAGBENCH, "sweep", path, "--out", out, "--json"], stdout=subprocess.PIPE)
            for out in "ab"
        ]
        one, other = (json.loads(process.communicate()[0]) for process in both)
        assert ranked(one) == ranked(other)
        assert {request.body["model"] for request in endpoint.requests} == {"second"}


def test_the_page_plots_each_setting_and_keeps_users_text_as_text(browser):
    grid = {"retrieval.chunker.size": [100, 900], "name": ["<img src=x onerror=alert(1)>", "[bold]plain"]}
    sweep = ragbench.sweep(config(grid))
    assert "[bold]plain" in str(sweep) and len(sweep.to_frame()) == 4
    page = browser.new_page(viewport={"width": 380, "height": 800})
    page.goto(Path(sweep.page).as_uri())
    assert page.locator("img").count() == 0
    assert [chart.locator("circle").count() for chart in page.locator(".chart").all()] == [4, 4]
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.locator("#ranking tbody a").first.click()
    assert page.url.endswith("run-01/report.html") and page.locator("h1").count() == 1


def test_recall_within_a_budget_peaks_at_a_middle_size(data):
    grid = {"retrieval.chunker": [None, {"size": 200}, {"size": 1600}, {"size": 6400}]}
    results = ragbench.sweep({"dataset": str(data / "chunking"), "sweep": grid}, subset=60).results
    assert results[0]["settings"]["retrieval.chunker"] == {"size": 1600}
    assert results[-1]["settings"]["retrieval.chunker"] is None
    assert results[-1]["metrics"]["recall@5"]["value"] > 0.99
