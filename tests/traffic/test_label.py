import json
from pathlib import Path

import polars
import pytest
from support import cli, read_jsonl, write_jsonl
from traffic_logs import fill_sheet, read_sheet, traffic

import ragbench
from ragbench import RagbenchError

FIRST, SECOND, THIRD = (Path("round", name) for name in ("labeller-1.csv", "labeller-2.csv", "third-1.csv"))
PASSAGES = [{"id": "fees", "text": "The fee is 40 euros."}, {"id": "hours", "text": "We open at nine."}]


def case(name, **fields):
    return {
        "id": name,
        "question": f"When does {name} open?",
        "answer": "At nine.",
        "contexts": PASSAGES,
        **fields,
    }


def truthful(line):
    return "no" if "40 euros" in line["text"] else "yes"


def label(rows="cases.jsonl", **options):
    return ragbench.label(rows, out="round", **options)


def label_all(rows="cases.jsonl", **options):
    label(rows, **options)
    fill_sheet(FIRST, truthful)
    fill_sheet(SECOND, truthful)
    return label(rows, **options)


def test_sheets_are_blind_and_hold_no_formula():
    secret = {"model": "model-x", "signal": "thumbs_down", "scores": {"faithfulness": 0.123}, "arm": "arm-x"}
    write_jsonl("cases.jsonl", [{**case("a", **secret), "id": "id-x", "question": "=1+1"}])
    process = cli("label", "cases.jsonl", "--out", "round")
    assert process.returncode == 0 and "4 verdicts on 1 case" in process.stdout
    text = FIRST.read_text(encoding="utf-8")
    assert not any(word in text for word in ("-x", "thumbs_down", "0.123"))
    assert {line["question"] for line in read_sheet(FIRST)} == {"'=1+1"}
    assert FIRST.read_bytes() == SECOND.read_bytes()


def test_disagreements_go_to_a_third_and_calibrate_shows_how_people_agree():
    write_jsonl("cases.jsonl", [case(f"shop {number}", team="north") for number in range(10)])
    label()
    fill_sheet(FIRST, truthful)
    assert label().status == "waiting" and "labels" not in read_jsonl("cases.jsonl")[0]

    def harsher(line):
        return "No" if "support" in line["ask"] and line["question"][-7] in "012" else truthful(line)

    fill_sheet(SECOND, harsher, delimiter=";")
    result = label()
    assert result.status == "disputed" and result.progress["faithfulness"]["disputed"] == 3
    asked = [line for line in read_sheet(THIRD) if line["item"]]
    assert len(asked) == 3 and not any(line["verdict"] for line in asked)
    assert read_jsonl("cases.jsonl")[0]["labels"] == {"helpfulness": 1}

    fill_sheet(THIRD, lambda line: "0")
    assert label().status == "done"
    cases = read_jsonl("cases.jsonl")
    assert [case["labels"]["faithfulness"] for case in cases] == [0] * 3 + [1] * 7
    assert cases[0]["metadata"]["labellers"] == {"helpfulness": [1, 1], "faithfulness": [1, 0]}
    assert cases[0]["gold"] == [{"id": "hours"}] and cases[0]["team"] == "north"
    assert label().merged == 0 and read_jsonl("cases.jsonl") == cases
    assert ragbench.calibrate("cases.jsonl").metrics["faithfulness"]["people"]["n"] == 10


def test_a_later_disagreement_gets_a_new_sheet_and_no_sheet_is_rewritten():
    write_jsonl("cases.jsonl", [case("a"), case("b")])
    label(metric="helpfulness")
    fill_sheet(FIRST, lambda line: "yes")
    fill_sheet(SECOND, lambda line: "no" if " a " in line["question"] else "")
    label()
    fill_sheet(THIRD, lambda line: "yes")
    filled = THIRD.read_bytes()
    fill_sheet(SECOND, lambda line: "no" if " a " in line["question"] else "?")
    assert len(label().third_sheets) == 2 and THIRD.read_bytes() == filled
    assert [line["question"] for line in read_sheet("round/third-2.csv")] == ["When does b open?"]


def test_the_label_gaps_of_a_run_come_first_and_labelling_closes_them():
    corpus = [*PASSAGES, {"id": "old", "text": "Doors unlock at nine."}]
    cases = [
        {"id": f"c{n}", "question": "What is the fee?", "reference": "40 euros", "gold": ["fees"]}
        for n in range(9)
    ]
    gap = {"id": "gap", "question": "When do we open?", "reference": "at nine", "gold": ["old"]}
    write_jsonl("cases.jsonl", [*cases, gap])
    config = {"corpus": corpus, "cases": "cases.jsonl", "retrieval": {"k": 1}, "generation": {}}
    assert ragbench.run(config, out="before")["outcomes"]["label_gap"] == 1
    label_all("before", size=1)
    *others, merged = read_jsonl("cases.jsonl")
    assert others == cases and merged["needs"] == "any" and len(merged["gold"]) == 2
    assert "nine" in merged["answer"]
    assert ragbench.run(config, out="after")["outcomes"]["answered"] == 10


def test_labelling_the_holdout_is_no_edit():
    ragbench.sample(traffic(200, answer="At nine.", contexts=PASSAGES), size=20, out="set")
    label_all("set/holdout.jsonl")
    result = ragbench.score("set/holdout.jsonl", release=True)
    assert result["metrics"]["mrr"]["value"] == 0.5
    assert json.loads(Path("set/holdout.lock.json").read_bytes())["history"][-1]["event"] == "labelled"


def test_nothing_that_a_case_holds_is_lost():
    write_jsonl("cases.jsonl", [case("kept"), case("newer"), case("two", gold=["x", "y"]), case("gone")])
    label()
    since = [
        case("kept", labels={"helpfulness": 0}),
        case("newer", answer="At ten."),
        case("two", gold=["x", "y"]),
    ]
    write_jsonl("cases.jsonl", since)
    fill_sheet(FIRST, truthful)
    fill_sheet(SECOND, truthful)
    notes = " ".join(label().notes)
    kept, newer, two = read_jsonl("cases.jsonl")
    assert (
        kept["labels"] == {"helpfulness": 0, "faithfulness": 1} and "kept already have a different" in notes
    )
    assert (
        "labels" not in newer and newer["gold"] == [{"id": "hours"}] and "newer hold another answer" in notes
    )
    assert (
        two["gold"] == ["x", "y"] and "needs" not in two and two["metadata"]["also_gold"][0]["id"] == "hours"
    )
    assert "gone are no longer" in notes
    assert all(row["labels"]["helpfulness"] == 1 for row in read_jsonl("round/labelled.jsonl"))


def test_another_tool_s_columns_stay_and_bare_passages_become_quotes():
    texts = [passage["text"] for passage in PASSAGES]
    write_jsonl("cases.jsonl", [{"user_input": "When?", "response": "At nine.", "retrieved_contexts": texts}])
    label_all()
    [merged] = read_jsonl("cases.jsonl")
    assert merged["gold"] == [{"quote": "We open at nine."}] and merged["response"] == "At nine."
    with pytest.raises(RagbenchError, match="nothing to label"):
        ragbench.label("cases.jsonl", out="second round")


def test_outputs_are_labelled_into_their_cases():
    write_jsonl("cases.jsonl", [{"id": "a", "question": "When?", "reference": "nine"}])
    write_jsonl("outputs.jsonl", [{"id": "a", "answer": "At nine.", "contexts": PASSAGES}])
    label_all("outputs.jsonl", cases="cases.jsonl")
    [merged] = read_jsonl("cases.jsonl")
    assert merged["labels"]["correctness"] == 1 and merged["answer"] == "At nine."


def test_a_scored_run_is_labelled_into_its_rows_and_stays_whole():
    ragbench.score(write_jsonl("log.jsonl", [case("a")]), out="run")
    label_all("run/cases.jsonl")
    assert read_jsonl("log.jsonl")[0]["labels"] == {"helpfulness": 1, "faithfulness": 1}
    assert ragbench.compare("run", "run")["paired"] == 1


def test_a_sheet_may_come_back_sorted_and_as_a_workbook():
    write_jsonl("cases.jsonl", [case("a")])
    label()
    fill_sheet(FIRST, truthful)
    polars.DataFrame(read_sheet(FIRST)[::-1]).write_excel(SECOND.with_suffix(".xlsx"))
    assert label().status == "done"


def test_a_csv_file_is_left_as_it_is():
    Path("cases.csv").write_text("question,answer\nWhen?,At nine.\n", encoding="utf-8")
    result = label_all("cases.csv")
    assert Path("cases.csv").read_text(encoding="utf-8") == "question,answer\nWhen?,At nine.\n"
    assert read_jsonl(result.labelled)[0]["labels"] == {"helpfulness": 1}


def test_bad_sheets_and_folders_get_a_message():
    write_jsonl("cases.jsonl", [case("a")])
    label()
    with pytest.raises(RagbenchError, match=r"holds the sheets of cases\.jsonl"):
        label(write_jsonl("other.jsonl", [case("b")]))
    fill_sheet(FIRST, lambda line: "mostly")
    with pytest.raises(RagbenchError, match=r'labeller-1.csv line 2: the verdict "mostly"'):
        label()
    ragbench.label("other.jsonl")
    Path("other-labelling/labeller-1.csv").replace(FIRST)
    with pytest.raises(RagbenchError, match="not of this round"):
        label()
    with pytest.raises(RagbenchError, match="left alone"):
        ragbench.label("cases.jsonl", out=".")
