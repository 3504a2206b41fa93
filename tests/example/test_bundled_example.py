import json
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, cli, read_jsonl

import ragbench

FIXTURES = ROOT / "fixtures"
CORPUS = {
    path.relative_to(FIXTURES / "corpus").as_posix(): path.read_text(encoding="utf-8")
    for path in (FIXTURES / "corpus").rglob("*.md")
}
CASES = {case["id"]: case for case in read_jsonl(FIXTURES / "cases.jsonl")}


def test_the_example_is_large_varied_and_says_who_labelled_it():
    assert len(CORPUS) >= 40
    assert len({case["question"] for case in CASES.values()}) == len(CASES) >= 200
    assert {case["labelled_by"] for case in CASES.values()} == {"model"}
    kinds = Counter(case["slice"][1] for case in CASES.values())
    assert min(kinds[kind] for kind in ("figures", "paraphrase", "multi-evidence", "unanswerable")) >= 15


def test_each_quote_occurs_once_in_the_corpus_and_in_the_document_that_it_names():
    for case in CASES.values():
        assert ("gold" in case) == ("reference" in case) == case.get("answerable", True)
        for gold in case.get("gold", []):
            assert [name for name, text in CORPUS.items() for _ in range(text.count(gold["quote"]))] == [
                gold["id"]
            ]


def test_the_recorded_answers_agree_with_the_cases_and_the_corpus():
    for row in read_jsonl(FIXTURES / "answers.jsonl"):
        assert CASES[row["id"]].items() <= row.items()
        for passage in row["contexts"]:
            assert CORPUS[passage["doc"]][passage["start"] : passage["end"]] == passage["text"]


def test_the_checks_find_the_planted_faults_and_no_others():
    faults = {(fault["id"], fault["check"]) for fault in ragbench.check(FIXTURES / "answers.jsonl")["faults"]}
    citations = ["travel-35", "freight-09", "office-11"]
    figures = ["travel-06", "travel-35", "travel-39", "safety-07", "safety-15", "office-11"]
    assert faults == {(id, "citations_resolve") for id in citations} | {
        (id, "figures_in_context") for id in figures
    }


def test_the_demo_shows_the_ceiling_the_checks_and_a_regression():
    finished = cli("demo", "--json")
    assert finished.returncode == 0, finished.stderr
    demo = json.loads(finished.stdout)
    assert demo["run"]["label_errors"] == demo["run"]["ceiling"]["from_memory"] == []
    gold_present = {
        row["slice"]: row["metrics"].get("gold_present", {}).get("value") for row in demo["run"]["slices"]
    }
    assert gold_present["paraphrase"] < 0.3 < 0.9 < gold_present["lookup"]
    assert demo["answers"]["ceiling"]["flagged"]
    assert demo["comparison"]["headline"].startswith("retrieval regressed")
    assert all(Path(page).is_file() for page in demo["pages"].values())

    # Again, over its own earlier folder.
    text = str(ragbench.demo())
    assert len(text.splitlines()) <= 30
    for expected in ("model-labelled", "citations_resolve", "figures_in_context", "Retrieval regressed"):
        assert expected in text


def test_init_writes_an_example_that_runs_from_any_folder():
    assert cli("init", "my eval").returncode == 0
    assert sorted(path.name for path in Path("my eval").iterdir()) == [
        "answers.jsonl",
        "cases.jsonl",
        "config.yaml",
        "corpus",
    ]
    assert ragbench.run("my eval/config.yaml")["cases"] == len(CASES)


def test_init_works_beside_other_files():
    Path("README.md").write_text("mine", encoding="utf-8")
    ragbench.init(".")
    assert Path("README.md").read_text(encoding="utf-8") == "mine"
    assert Path("corpus/travel/fares.md").is_file()


@pytest.mark.parametrize("taken", ["config.yaml", "answers.jsonl", "corpus/mine.md"])
def test_init_writes_nothing_when_a_name_is_taken(taken):
    mine = Path("here", taken)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine", encoding="utf-8")
    with pytest.raises(ragbench.RagbenchError, match=f"already holds {Path(taken).parts[0]}"):
        ragbench.init("here")
    assert [path for path in Path("here").rglob("*") if path.is_file()] == [mine]
    assert mine.read_text(encoding="utf-8") == "mine"


@pytest.mark.parametrize("name", ["retrieval-only", "own-app"])
def test_an_example_config_runs(name):
    run = ragbench.run(ROOT / "configs" / f"{name}.yaml")
    assert run["metrics"]["gold_present"]["value"] > 0.5
    assert run["pass_rate"]["value"] > 0.4


def test_the_config_with_models_can_be_sized_without_them():
    assert ragbench.run(ROOT / "configs" / "model-and-judge.yaml", dry_run=True)["usage"]["calls"] > len(
        CASES
    )
