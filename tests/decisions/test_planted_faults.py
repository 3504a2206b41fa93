"""Faults planted in a system that answers SQuAD 2.0 get the right headline, and their cases the right stage.

`pytest -s` prints each result. EVERY=4 takes every fourth case in place of a quick sample.
"""

import os

import pytest
from planted_faults import search
from support import ROOT, read_jsonl, write_jsonl

import ragbench

EVERY = int(os.environ.get("EVERY", 0))
GENERATOR = "generation.generator.params"

# By name: the stage, the settings that plant the fault, and the headline's words for it.
FAULTS = {
    "lost documents": ("retrieval", {"corpus": "fewer.jsonl"}, "no longer in the corpus"),
    "tiny chunks": ("retrieval", {"retrieval.chunker.size": 40}, "lost their gold"),
    "smaller k": ("retrieval", {"retrieval.k": 1}, "just outside the window"),
    "truncated passages": ("retrieval", {"retrieval.retriever.params.fault": "truncated"}, "lost their gold"),
    "shuffled windows": ("retrieval", {"retrieval.retriever.params.fault": "shuffled"}, "new window"),
    "padded windows": ("retrieval", {"retrieval.retriever.params.fault": "padded"}, "new window"),
    "reads the first passage": ("generation", {f"{GENERATOR}.reads": 1}, "retrieval is unchanged"),
    "over-abstains": ("generation", {f"{GENERATOR}.fault": "abstains"}, "retrieval is unchanged"),
    "alters figures": ("generation", {f"{GENERATOR}.fault": "figures"}, "retrieval is unchanged"),
    "invents citations": ("generation", {f"{GENERATOR}.fault": "citations"}, "retrieval is unchanged"),
    "times out": ("error", {f"{GENERATOR}.fault": "crashes"}, "end in an error"),
}
TWO_AT_ONCE = [
    ("lost documents", "alters figures"),
    ("smaller k", "over-abstains"),
    ("shuffled windows", "invents citations"),
]


class Lab:
    def __init__(self, squad, folder):
        self.squad, self.folder, self.runs = squad, folder, {}
        write_jsonl(folder / "fewer.jsonl", read_jsonl(squad / "corpus.jsonl")[3:])
        cases = read_jsonl(squad / "cases.jsonl")
        write_jsonl(folder / "cases.jsonl", cases[::EVERY] if EVERY else quick_sample(squad, cases))

    def config(self, own_retriever):
        corpus = str(self.squad / "corpus.jsonl")
        code = ROOT / "tests" / "planted_faults.py"
        built_in = {"chunker": {"size": 800}, "k": 5}
        own = {"retriever": {"call": f"{code}:search", "params": {"corpus": corpus}}, "k": 10}
        return {
            "corpus": corpus,
            "cases": str(self.folder / "cases.jsonl"),
            "retrieval": own if own_retriever else built_in,
            # Order and padding harm only a generator that, like a real one, attends most to the start.
            "generation": {
                "generator": {"call": f"{code}:answer", "params": {"reads": 3 if own_retriever else 5}}
            },
        }

    def run(self, faults, own_retriever):
        if (faults, own_retriever) not in self.runs:
            settings = {key: value for fault in faults for key, value in FAULTS[fault][1].items()}
            if "corpus" in settings:
                settings["corpus"] = str(self.folder / settings["corpus"])
            out = self.folder / str(len(self.runs))
            config = self.config(own_retriever)
            self.runs[faults, own_retriever] = ragbench.run(config, set=settings, out=out)
        return self.runs[faults, own_retriever]

    def compare(self, *faults):
        own = needs_own_retriever(faults)
        return ragbench.compare(self.run((), own), self.run(faults, own))

    def failing(self, fault, own_retriever):
        return {case["id"] for case in self.run((fault,), own_retriever).rows() if not case["passed"]}


def quick_sample(squad, cases):
    """Half of its answerable cases have their gold below rank 1, where the milder faults can show."""

    def gold_leads(case):
        top, gold = search(case["question"], 1, str(squad / "corpus.jsonl"))[0], case["gold"][0]
        return top["doc"] == gold["id"] and top["start"] <= gold["start"] < top["end"]

    answerable = [case for case in cases if "gold" in case][::19]
    easy = [case for case in answerable if gold_leads(case)]
    hard = [case for case in answerable if case not in easy]
    return easy[::5] + hard[:30] + [case for case in cases if "gold" not in case][::600]


def needs_own_retriever(faults):
    return any(key.startswith("retrieval.retriever") for fault in faults for key in FAULTS[fault][1])


@pytest.fixture(scope="module")
def lab(data, tmp_path_factory):
    return Lab(data / "squad2", tmp_path_factory.mktemp("planted"))


@pytest.fixture(autouse=True)
def no_reruns(monkeypatch):
    """These systems are deterministic, so reruns would only cost time."""
    monkeypatch.setattr("ragbench.decisions.confirm.RERUNS", 0)


def assert_placed(name, result, right):
    print(f"\n{name}: {sum(right)} of {len(right)} regressions at the right stage; {result.headline}")
    assert len(right) >= 5
    assert sum(right) >= 0.95 * len(right)


@pytest.mark.parametrize("fault", FAULTS)
def test_one_fault(lab, fault):
    stage, _, words = FAULTS[fault]
    result = lab.compare(fault)
    assert_placed(fault, result, [change["stage"] == stage for change in result.regressions])
    assert result.headline.startswith(f"{'reliability' if stage == 'error' else stage} regressed: ")
    assert words in result.headline
    assert {name for name, verdict in result.stages.items() if verdict != "unchanged"} == {stage}


@pytest.mark.parametrize(("in_retrieval", "in_generation"), TWO_AT_ONCE)
def test_two_faults_at_once(lab, in_retrieval, in_generation):
    """A case's right stage is that of the fault which breaks it alone. Where both do, so is `context`.

    By definition, lost gold is retrieval's even where the case would have passed on another passage.
    """
    result = lab.compare(in_retrieval, in_generation)
    own = needs_own_retriever([in_retrieval])
    broken = {"retrieval": lab.failing(in_retrieval, own), "generation": lab.failing(in_generation, own)}
    rescued = {case["id"] for case in lab.run((in_retrieval,), own).rows() if case["outcome"] == "label_gap"}
    strictly, right = [], []
    for change in result.regressions:
        causes = [stage for stage, ids in broken.items() if change["id"] in ids]
        strictly.append(change["stage"] in (causes if len(causes) == 1 else [*causes, "context"]))
        right.append(strictly[-1] or (change["id"] in rescued and change["gold_fate"] is not None))
    print(f"\nby what breaks each case alone: {sum(strictly)}")
    assert_placed(f"{in_retrieval} + {in_generation}", result, right)
    assert "retrieval regressed" in result.headline
    assert "generation regressed" in result.headline
