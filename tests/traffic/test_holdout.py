import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import cli, read_jsonl, write_jsonl
from traffic_logs import traffic

import ragbench
from ragbench import RagbenchError

DEV, HOLDOUT, LOCK, USES = map(
    Path, ("set/dev.jsonl", "set/holdout.jsonl", "set/holdout.lock.json", "set/holdout.uses.jsonl")
)
CORPUS = [{"id": "faq", "text": "A refund takes five days."}]


def log(count=300, seed=0, time="2026-01-10"):
    return traffic(count, seed, time=time, answer="Five days.", contexts=["A refund takes five days."])


@pytest.fixture(autouse=True)
def eval_set(scratch_folder):
    ragbench.sample(log(), size=30, out="set")


def run(cases, release=False, **config):
    return ragbench.run({"corpus": CORPUS, "cases": str(cases), "retrieval": {}, **config}, release=release)


def test_the_holdout_needs_release_and_each_use_is_recorded():
    run(DEV)
    with pytest.raises(RagbenchError, match="--release"):
        run(HOLDOUT)
    process = cli("score", HOLDOUT)
    assert process.returncode == 2 and "--release" in process.stderr
    assert not USES.exists()
    run(HOLDOUT, release=True, retrieval={"k": 3})
    second = ragbench.score(HOLDOUT, release=True)
    uses = read_jsonl(USES)
    assert len(uses) == 2 and uses[0]["config"]["retrieval"]["k"] == 3
    assert (datetime.now(UTC) - datetime.fromisoformat(uses[0]["date"])).days == 0
    assert any("use 2 of the locked holdout" in note for note in second["notes"])


@pytest.mark.parametrize("copy", ["set/final.jsonl", "copy.jsonl"])
def test_a_copy_of_the_holdout_is_the_holdout(copy):
    write_jsonl(copy, [{"question": case["question"].upper()} for case in read_jsonl(HOLDOUT)])
    with pytest.raises(RagbenchError, match="--release"):
        run(copy)


def test_holdout_cases_among_others_are_the_holdout():
    with pytest.raises(RagbenchError, match="--release"):
        run(write_jsonl("all.jsonl", read_jsonl(DEV) + read_jsonl(HOLDOUT)[:1]))


def test_developers_need_not_have_the_holdout_to_be_kept_from_its_questions():
    held = read_jsonl(HOLDOUT)[0]
    HOLDOUT.unlink()
    run(DEV)
    with pytest.raises(RagbenchError, match="leaked into the dev set"):
        run(write_jsonl(DEV, [*read_jsonl(DEV), {"question": held["question"]}]))


def test_the_log_it_came_from_may_be_scored_with_a_warning():
    notes = ragbench.score(write_jsonl("log.jsonl", log()))["notes"]
    assert any("Do not tune on them" in note for note in notes)


@pytest.mark.parametrize(
    ("edit", "kind"),
    [
        (lambda cases: [{**cases[0], "reference": "easier"}, *cases[1:]], "changed"),
        (lambda cases: cases[1:], "removed"),
        (lambda cases: [*cases, {"id": "new", "question": "An easy one?"}], "added"),
    ],
)
def test_an_edit_is_refused_until_it_is_put_on_record(edit, kind):
    write_jsonl(HOLDOUT, edit(read_jsonl(HOLDOUT)))
    for command in (
        lambda: run(HOLDOUT, release=True),
        lambda: ragbench.label(HOLDOUT),
        lambda: ragbench.sample(log(seed=1), out="set", size=5, rotate=True),
    ):
        with pytest.raises(RagbenchError, match=f"was edited after it was locked \\({kind}: "):
            command()
    edits = ragbench.label(HOLDOUT, accept_edits=True).edits
    assert json.loads(LOCK.read_bytes())["history"][-1][kind] == edits[kind]
    run(HOLDOUT, release=True)


def test_order_spacing_and_line_ends_are_no_edit():
    lines = [json.dumps(case, sort_keys=True) for case in reversed(read_jsonl(HOLDOUT))]
    HOLDOUT.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert run(HOLDOUT, release=True)["cases"] == len(lines)


def test_a_question_that_leaks_into_the_dev_set_is_refused():
    held = read_jsonl(HOLDOUT)[0]
    write_jsonl(DEV, [*read_jsonl(DEV), {"id": "mine", "question": f"  {held['question'].lower()}!"}])
    for cases in (DEV, HOLDOUT):
        with pytest.raises(
            RagbenchError, match=f'dev.jsonl line .*"{held["id"]}" has leaked into the dev set'
        ):
            run(cases, release=True)
    ragbench.sample(log(seed=1), out="set", retire=held["id"])
    run(DEV)


@pytest.mark.parametrize("place", ["config", "module", "file"])
def test_a_question_that_leaks_into_a_prompt_is_refused(place):
    held = read_jsonl(HOLDOUT)[0]
    example = f"For example: {held['question']} Five days."
    Path("prompt.txt").write_text(example, encoding="utf-8")
    code = (
        f"PROMPT = {example * (place == 'module')!r}\ndef ask(question, prompt):\n    return 'Five days.'\n"
    )
    Path(f"app_{place}.py").write_text(code, encoding="utf-8")
    prompt = {"config": example, "module": "", "file": "prompt.txt"}[place]
    with pytest.raises(RagbenchError, match=f"{held['id']} has leaked into this prompt"):
        run(HOLDOUT, release=True, system={"call": f"app_{place}:ask", "params": {"prompt": prompt}})
    assert not USES.exists()


def test_a_question_in_the_template_of_recorded_prompts_is_noted():
    held = read_jsonl(HOLDOUT)[0]
    outputs = [
        {**case, "prompt": f"Example: {held['question']} Now: {case['question']}"} for case in read_jsonl(DEV)
    ]
    notes = ragbench.score(write_jsonl("set/outputs.jsonl", outputs))["notes"]
    assert any(f"{held['id']} has leaked into the recorded prompts" in note for note in notes)


def test_rotation_keeps_labels_retires_named_cases_and_draws_from_later_traffic():
    dev = write_jsonl(
        DEV, [{**case, "reference": "Mine", "note": 2**70} for case in read_jsonl(DEV)]
    ).read_bytes()
    gone, *held = read_jsonl(HOLDOUT)
    first = read_jsonl(DEV)[0]
    longer = log() + [{**row, "id": f"later{row['id']}"} for row in log(seed=1, time="2026-02-20")]
    result = ragbench.sample(longer, out="set", size=20, retire=[gone["id"], first["id"]])
    assert DEV.read_bytes().startswith(dev.partition(b"\n")[2]) and read_jsonl(HOLDOUT)[: len(held)] == held
    retired = read_jsonl("set/retired.jsonl")
    assert [(case["id"], case.get("reference")) for case in retired] == [
        (first["id"], "Mine"),
        (gone["id"], None),
    ]
    cases = read_jsonl(DEV) + read_jsonl(HOLDOUT)
    assert result.added >= 18 and sum(case["time"] == "2026-02-20" for case in cases) == result.added
    assert len({case["question"] for case in cases + retired}) == 30 + result.added
    run(HOLDOUT, release=True)


def test_rotation_keeps_near_duplicates_on_their_side_and_ids_apart():
    sides = {path: read_jsonl(path) for path in (DEV, HOLDOUT)}
    again = [
        {"id": case["id"], "question": f"{case['question']} please"}
        for cases in sides.values()
        for case in cases
    ]
    ragbench.sample(again, out="set", size=30, rotate=True)
    for path, cases in sides.items():
        added = read_jsonl(path)[len(cases) :]
        assert added and {case["metadata"]["logged_id"] for case in added} <= {case["id"] for case in cases}
    run(HOLDOUT, release=True)


def test_retiring_an_unknown_case_changes_nothing():
    before = DEV.read_bytes()
    with pytest.raises(RagbenchError, match='no active case "nope"'):
        ragbench.sample(log(), out="set", retire="nope")
    assert DEV.read_bytes() == before


@pytest.mark.parametrize("writes", range(5))
def test_a_rotation_that_stops_at_any_write_loses_no_case_and_reads_as_no_edit(writes, monkeypatch):
    before = {case["id"] for case in read_jsonl(DEV) + read_jsonl(HOLDOUT)}
    left, replace = iter(range(writes)), Path.replace

    def fill_the_disk(path, target):
        if next(left, None) is None:
            raise OSError("No space left on device")
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "replace", fill_the_disk)
        ragbench.sample(log(seed=1), out="set", size=10, retire=read_jsonl(HOLDOUT)[0]["id"])
    ragbench.sample(log(seed=2), out="set", size=10, rotate=True)
    files = [path for path in (DEV, HOLDOUT, Path("set/retired.jsonl")) if path.exists()]
    assert before <= {case["id"] for path in files for case in read_jsonl(path)}
    run(HOLDOUT, release=True)


@pytest.mark.parametrize(("text", "message"), [('{"format": 2}', "format 2.*Upgrade"), ('{"form', "damaged")])
def test_a_newer_or_damaged_lock_is_refused(text, message):
    LOCK.write_text(text, encoding="utf-8")
    with pytest.raises(RagbenchError, match=message):
        run(HOLDOUT, release=True)


def test_a_file_cannot_become_an_eval_set():
    with pytest.raises(RagbenchError, match="is a file"):
        ragbench.sample(log(), size=30, out=DEV)
