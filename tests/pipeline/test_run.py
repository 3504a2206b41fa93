"""Running a config, and the folder that it leaves."""

import asyncio
import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, read_jsonl

import ragbench

EXAMPLE = ROOT / "fixtures" / "config.yaml"
CORPUS = [
    {
        "id": "fees",
        "text": "Joining is simple.\n\nThe annual fee is 40 euros. It is due in May.\n\nCash is refused.",
    },
    {"id": "hours", "text": "The shop opens at nine on weekdays."},
]
CASES = [
    {
        "id": "fee",
        "question": "What is the annual fee?",
        "reference": "40 euros",
        "gold": [{"quote": "40 euros"}],
    },
    {"id": "open", "question": "When does the shop open?", "reference": "nine", "gold": ["hours"]},
]


def config(**keys):
    return {"corpus": CORPUS, "cases": CASES, "retrieval": {}, **keys}


def test_controls_get_the_gold_with_its_paragraph_and_nothing():
    seen = []

    def generator(question, passages):
        seen.append([passage["text"] for passage in passages])
        return " ".join(passage.text for passage in passages) or "I don't know."

    run = ragbench.run(config(generation={"generator": generator, "controls": ["oracle", "closed_book"]}))
    assert seen[1:3] == [["The annual fee is 40 euros. It is due in May."], []]
    assert [run.metrics[f"{name}_correctness"]["value"] for name in ("oracle", "closed_book")] == [1, 0]


@pytest.mark.parametrize("failure", [ValueError("boom"), SystemExit("boom")])
def test_one_failing_case_never_ends_a_run(failure):
    def generator(question, passages):
        if "fee" in question:
            raise failure
        return "At nine."

    first, second = ragbench.run(config(generation={"generator": generator})).rows()
    assert (first["outcome"], first["scores"]["mrr"], second["outcome"]) == ("error", 1, "answered")
    assert "boom" in first["error"]


def test_a_budget_holds_whole_passages_or_cuts_the_last():
    def first_case(**retrieval):
        return next(ragbench.run(config(retrieval={"budget": 30, **retrieval})).rows())

    whole, cut = first_case(), first_case(cut_last=True)
    assert (whole["window"], whole["gold_present"], whole["scores"]["recall@1"]) == (0, False, 1)
    assert (cut["contexts"][0]["text"], cut["scores"]["recall@window"]) == (CORPUS[0]["text"][:30], 0)
    assert first_case(budget=50, cut_last=True)["gold_present"] is True


def test_repeats_count_as_one_case_and_survive_rescoring():
    answers = itertools.cycle(["Nine, and 40 euros.", "I don't know.", "Nine, and 40 euros."])
    run = ragbench.run(config(generation={"generator": lambda question, passages: next(answers)}, repeats=3))
    assert (run.metrics["correctness"]["value"], run.metrics["correctness"]["n"]) == (pytest.approx(2 / 3), 2)
    assert ragbench.score(run).metrics == run.metrics


def test_a_saved_run_keeps_text_for_the_window_only_and_scores_the_same_again():
    run = ragbench.run(EXAMPLE)
    cases = list(run.rows())
    assert all(("text" in p) == (rank < c["window"]) for c in cases for rank, p in enumerate(c["contexts"]))
    for again in (
        ragbench.score(run.path),
        ragbench.score(run.path, cases=ROOT / "fixtures" / "cases.jsonl"),
    ):
        assert (again.metrics, again.ceiling, again.gold_fates) == (run.metrics, run.ceiling, run.gold_fates)


def test_a_saved_retrieval_run_can_be_scored_at_another_k():
    retrieval_only = {"generation": None}
    run = ragbench.run(EXAMPLE, set=retrieval_only | {"retrieval.k": 2})
    wider = ragbench.run(EXAMPLE, set=retrieval_only | {"retrieval.k": 8})
    again = ragbench.score(run.path, k=8)
    for name in ("gold_present", "recall@8", "context_precision"):
        assert again.metrics[name] == wider.metrics[name]


def test_the_extractive_generator_never_answers_from_memory_on_squad(data):
    run = ragbench.run(
        {"dataset": data / "squad2", "retrieval": {"chunker": {"size": 400}, "k": 2}, "generation": {}},
        subset=1200,
    )
    assert run.outcomes["label_gap"] > 0
    assert (run.ceiling["from_memory"], run.ceiling["flagged"]) == ([], False)


def test_a_folder_that_is_not_a_run_is_left_alone():
    Path("mine").mkdir()
    Path("mine/run.json").write_text('{"my": "own"}')
    with pytest.raises(ragbench.RagbenchError, match="left alone"):
        ragbench.run(config(), out="mine")
    assert [path.name for path in Path("mine").iterdir()] == ["run.json"]


def test_replacing_a_run_keeps_the_users_own_files():
    ragbench.run(config(), out="out")
    Path("out/notes.txt").write_text("mine")
    assert ragbench.run(config(), out="out", subset=1).cases == 1
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "cases.jsonl",
        "notes.txt",
        "report.html",
        "run.json",
    ]


def test_an_interrupted_run_leaves_the_earlier_one_and_nothing_else():
    def generator(question, passages):
        raise KeyboardInterrupt

    before = ragbench.run(config(), out="runs/out")
    with pytest.raises(KeyboardInterrupt):
        ragbench.run(config(generation={"generator": generator}), out="runs/out")
    assert [path.name for path in Path("runs").iterdir()] == ["out"]
    assert json.loads(Path("runs/out/run.json").read_text()) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("retrival: {}", 'c.yaml: unknown key "retrival" (nearest: "retrieval")'),
        ("retrieval: {retriever: {type: bm52}}", 'retrieval.retriever: unknown type "bm52"'),
        ("retrieval: {k: 0}", "c.yaml: retrieval.k: input should be greater than or equal to 1"),
        ("retrieval: {metrics: [recal@5]}", 'unknown metric "recal@5"'),
        ("retrieval:\n  k: 5\n  k: 6", 'c.yaml line 3: not valid YAML: the key "k" is given twice'),
        ("retrieval: [", "c.yaml line"),
        ("retrieval:\ncases: nowhere.jsonl", "nowhere.jsonl: no such file"),
        ("name: x", "nothing to run"),
        (f"sweep: {{repeats: [{10**30}]}}", "cannot be saved"),
        ("name: !!bool maybe", "c.yaml: not valid YAML"),
        ('name: "\\ud800"', "half of a character"),
        ("dataset: [a, b]", "c.yaml: dataset: expected one path"),
        ("corpus: ''", "c.yaml: corpus: expected one path"),
        ("retrieval:\ncases: ~draft.csv", "~draft.csv: no such file"),
        ("system: {call: 'a:b', params: {openai_api_key: abc}}", '"openai_api_key" would be saved'),
        (
            "a: &a [1, 1]\n"
            + "".join(
                f"{b}: &{b} [*{a}, *{a}, *{a}, *{a}]\n" for a, b in itertools.pairwise("abcdefghijklmnop")
            ),
            "past the limit",
        ),
        ("a: " + "[" * 500 + "]" * 500, "nested deeper"),
    ],
)
def test_a_bad_config_names_the_key_and_the_fix(text, message):
    Path("c.yaml").write_text(text)
    with pytest.raises(ragbench.RagbenchError) as raised:
        ragbench.run("c.yaml")
    assert message in str(raised.value)


def test_the_command_line_keeps_stdout_for_the_result_and_refuses_without_a_traceback():
    Path("noisy.py").write_text("def ask(question):\n    print('hello')\n    return 'At nine.'\n")
    Path("c.yaml").write_text(f"cases: {ROOT / 'fixtures' / 'cases.jsonl'}\nsystem: {{call: 'noisy:ask'}}")
    done = cli("run", "c.yaml", "--json", "--subset", 3, "--set", "name=mine", "--out", "out")
    assert json.loads(done.stdout) == json.loads(Path("out/run.json").read_text())
    assert (json.loads(done.stdout)["name"], done.stderr.count("hello")) == ("mine", 3)
    refused = cli("run", "c.yaml", "--set", "repeats=many")
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (2, "", 1)


def test_the_api_works_twice_inside_a_running_event_loop():
    async def generator(question, passages):
        await asyncio.sleep(0)
        return passages[0].text

    async def twice():
        return [
            ragbench.run(config(generation={"generator": generator})).outcomes["answered"] for _ in range(2)
        ]

    assert asyncio.run(twice()) == [2, 2]


def test_results_give_a_frame_and_show_themselves():
    run = ragbench.run(config(name="<b>\x1b[2J"))
    assert run.to_frame()["mrr"].to_list() == [1, 1]
    assert "&lt;b&gt;" in run._repr_html_()
    assert "\x1b" not in str(run)


def test_importing_does_nothing():
    code = (
        "import sys; seen = []\n"
        "odd = lambda e, a: e.startswith('socket') or (e == 'open' and str(a[0]).endswith('.env'))\n"
        "sys.addaudithook(lambda e, a: odd(e, a) and seen.append(e))\n"
        "import ragbench, logging; ragbench.run, ragbench.score\n"
        "print(seen, logging.getLogger().handlers, {'torch', 'polars', 'httpx', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[] [] set()"


def test_a_key_can_be_set_inside_a_short_form():
    short = {"cases": CASES, "system": lambda question, fee=0: f"{fee} euros"}
    assert next(ragbench.run(short, set={"system.params.fee": 40}).rows())["answer"] == "40 euros"


def test_a_folder_that_cannot_be_made_is_refused_before_the_run():
    Path("notes.txt").touch()
    with pytest.raises(ragbench.RagbenchError, match="Choose another --out"):
        ragbench.run(config(), out="notes.txt/run")


def test_a_budget_needs_passages_with_a_length():
    with pytest.raises(ragbench.RagbenchError, match="counts characters"):
        ragbench.score([{**CASES[1], "contexts": [{"id": "hours"}]}], config={"retrieval": {"budget": 5}})


@pytest.mark.parametrize(("depth", "window"), [(None, 100), (30, 30)])
def test_short_passages_fill_a_budget_unless_a_depth_is_set(depth, window):
    config = {
        "corpus": [{"id": f"{number:03}", "text": f"cat {number:06}"} for number in range(150)],
        "cases": [{"question": "cat", "gold": ["000"]}],
        "retrieval": {"budget": 1000, "depth": depth},
    }
    swept = ragbench.sweep(config | {"sweep": {"retrieval.retriever.b": [0.4, 0.7]}}).results[0]["run"]
    for folder in (ragbench.run(config).path, swept):
        assert read_jsonl(f"{folder}/cases.jsonl")[0]["window"] == window
