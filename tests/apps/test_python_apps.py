"""The user's own Python code, and LangChain and LlamaIndex objects as they are."""

import sys
import threading
import time
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import write_jsonl

import ragbench

FEE = "The annual fee is 40 euros."
CASE = {"id": "fee", "question": "What is the annual fee?", "reference": "40 euros", "gold": ["fees"]}
SOURCES = [{"id": "fees", "text": FEE}]


def only_case(**config):
    (case,) = ragbench.run({"cases": [CASE], **config}).rows()
    return case


@dataclass
class Result:
    answer: str
    sources: list


@pytest.mark.parametrize(
    "returned",
    [
        {"answer": FEE, "contexts": SOURCES},
        (FEE, SOURCES),
        Result(FEE, SOURCES),
        {"response": iter(["The annual fee ", "is 40 euros."]), "sources": SOURCES},
    ],
)
def test_a_system_may_return_any_usual_shape(returned):
    case = only_case(system=lambda question: returned)
    assert (case["answer"], case["outcome"]) == (FEE, "answered")


@pytest.mark.parametrize(
    "returned", [None, {"contexts": SOURCES}, {"answer": FEE, "contexts": [{"page": 3}]}]
)
def test_an_unreadable_reply_fails_its_case(returned):
    assert only_case(system=lambda question: returned)["outcome"] == "error"


@pytest.mark.parametrize("field", [{"cost": float("nan")}, {"model": {"name": "m"}}, {"usage": 3}])
def test_a_field_that_means_something_else_does_not_fail_a_right_answer(field):
    assert only_case(system=lambda question: {"answer": FEE, "contexts": SOURCES, **field})["passed"]


@pytest.mark.parametrize(
    "ranking", [np.array([3, 7]), [np.int64(3), np.int64(7)], [(3, 0.9), ("7", np.float32(0.5))]]
)
def test_a_retriever_may_return_arrays_and_scored_pairs(ranking):
    case = only_case(cases=[{**CASE, "gold": ["7"]}], retrieval={"retriever": lambda question, k: ranking})
    assert case["scores"]["mrr"] == 0.5


def test_a_passage_may_hold_its_text_as_content():
    case = only_case(system=lambda question: (FEE, [SimpleNamespace(id="fees", content=FEE)]))
    assert case["contexts"] == SOURCES


def test_an_answer_may_be_streamed_by_async_code():
    async def ask(question):
        yield FEE[:9]
        yield FEE[9:]

    assert only_case(system=ask)["answer"] == FEE


def test_an_exit_in_async_code_fails_its_case():
    async def ask(question):
        sys.exit("no file \udcff")

    assert only_case(system=ask)["error"] == "SystemExit: no file \\udcff"


def test_a_param_may_be_a_live_object():
    assert only_case(system={"call": lambda question, lock: FEE, "params": {"lock": threading.Lock()}})[
        "passed"
    ]


def test_a_dry_run_keeps_the_replies_of_an_interrupted_run():
    asked, cases = [], [CASE, {**CASE, "id": "other"}]

    def ask(question):
        asked.append(question)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return FEE

    with pytest.raises(KeyboardInterrupt):
        ragbench.run({"cases": cases, "system": ask})
    ragbench.run({"cases": cases, "system": ask}, dry_run=True)
    resumed = ragbench.run({"cases": cases, "system": ask}, resume=True)
    assert resumed.reuse["replies of your code"] == {"reused": 1, "computed": 1}


def test_a_system_that_returns_no_sources_is_not_blamed_for_retrieval():
    run = ragbench.run({"cases": [CASE], "system": lambda question: FEE})
    assert (run.unconditioned, run.ceiling, run.pass_rate["value"]) == (True, None, 1)


def test_annotations_may_name_types_that_are_not_imported():
    def ask(question: Question) -> Answer:  # noqa: F821
        return {"answer": "Thirty days.", "contexts": []}

    def check(output: Answer) -> bool:  # noqa: F821
        return "Thirty" in output

    run = ragbench.run({"cases": [CASE], "system": ask, "assert": [{"type": "python", "value": check}]})
    assert run.metrics["assertions"]["value"] == 1


def test_history_and_params_reach_the_function_and_labels_do_not():
    calls = []

    def ask(question, history, **keywords):
        calls.append((question, history, keywords))
        return FEE, SOURCES

    history = [{"role": "user", "content": "Hello"}]
    ragbench.run({"cases": [CASE | {"history": history}], "system": {"call": ask, "params": {"top": 3}}})
    assert calls == [(CASE["question"], history, {"top": 3})]


def test_results_keep_the_cases_order_at_any_concurrency():
    def ask(question):
        time.sleep(0.05 * (question == "a"))
        return {"b": None}.get(question, question).upper()

    cases = [{"id": name, "question": name} for name in "abc"]
    run = ragbench.run({"cases": cases, "system": {"call": ask, "concurrency": 3}})
    assert [(case.get("answer"), "error" in case) for case in run.rows()] == [
        ("A", False),
        (None, True),
        ("C", False),
    ]


@pytest.mark.parametrize(
    ("code", "call", "message"),
    [
        ("", "nowhere:ask", 'no module "nowhere"'),
        ("def asks(question): ...", "app:ask", 'nearest: "asks"'),
        ("def ask(): ...", "app:ask", r"cannot be called as f\(question\)"),
        ("1 / 0", "app:ask", "app.py line 1.: ZeroDivisionError"),
        ("", "app.ask", "module:name"),
    ],
)
def test_code_that_cannot_be_called_is_refused_before_the_run(code, call, message):
    Path("app.py").write_text(code)
    with pytest.raises(ragbench.RagbenchError, match=message):
        only_case(system={"call": call})


APP = """
from pathlib import Path
from words import WORD

def ask(question):
    with open("calls", "a") as calls:
        calls.write(question)
    if Path("stop").exists() and question == "7":
        raise KeyboardInterrupt
    return WORD
"""


@pytest.fixture
def app():
    Path("app.py").write_text(APP)
    Path("words.py").write_text("WORD = 'old'")
    write_jsonl("cases.jsonl", [{"question": str(number)} for number in range(10)])
    Path("c.yaml").write_text("cases: cases.jsonl\nsystem: {call: 'app:ask'}")

    def run(**options):
        Path("calls").write_text("")
        answers = {case["answer"] for case in ragbench.run("c.yaml", **options).rows()}
        return Path("calls").read_text(), answers

    return run


def interrupt(app):
    Path("stop").touch()
    with pytest.raises(KeyboardInterrupt):
        app()
    Path("stop").unlink()


def test_resume_continues_an_interrupted_run_and_no_other(app):
    interrupt(app)
    assert app(resume=True)[0] == "789"
    assert app(resume=True)[0] == "0123456789"
    interrupt(app)
    assert app()[0] == "0123456789"


def test_a_changed_app_is_never_hidden(app):
    interrupt(app)
    Path("words.py").write_text("WORD = 'new'")
    assert app(resume=True) == ("0123456789", {"new"})


def test_a_version_allows_reuse(app):
    assert [app(set={"system.version": version})[0] for version in (1, 1, 2)] == [
        "0123456789",
        "",
        "0123456789",
    ]


def test_two_folders_may_each_have_their_own_app():
    for name in ("base", "candidate"):
        write_jsonl(f"{name}/cases.jsonl", [CASE])
        Path(name, "app.py").write_text(f"def ask(question): return {name!r}")
        Path(name, "c.yaml").write_text("cases: cases.jsonl\nsystem: {call: 'app:ask'}")
        assert next(ragbench.run(f"{name}/c.yaml").rows())["answer"] == name


@pytest.fixture
def langchain_retriever():
    from langchain_core.documents import Document
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.vectorstores import InMemoryVectorStore

    documents = [Document(FEE, metadata={"source": "fees", "start_index": 0})]
    return InMemoryVectorStore.from_documents(documents, DeterministicFakeEmbedding(size=4)).as_retriever()


def test_a_langchain_retriever(langchain_retriever):
    case = only_case(retrieval={"retriever": langchain_retriever}, generation={})
    assert (case["outcome"], case["contexts"][0]["end"]) == ("answered", len(FEE))


@pytest.mark.parametrize("shape", ["text in, text out", "dict in, dict out", "dict in, message out"])
def test_langchain_chains(langchain_retriever, shape):
    from langchain_core.language_models import FakeListChatModel
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.runnables import RunnablePassthrough

    retriever = langchain_retriever
    model = ChatPromptTemplate.from_template("{context} {input}") | FakeListChatModel(responses=[FEE])
    chain = {
        "text in, text out": {"context": retriever, "input": RunnablePassthrough()}
        | model
        | StrOutputParser(),
        "dict in, dict out": RunnablePassthrough.assign(context=(lambda x: x["input"]) | retriever).assign(
            answer=model
        ),
        "dict in, message out": {"context": itemgetter("input") | retriever, "input": itemgetter("input")}
        | model,
    }[shape]
    case = only_case(system=chain)
    assert (case.get("error"), case["outcome"]) == (None, "answered")


@pytest.fixture
def llama_index():
    from llama_index.core import Document, MockEmbedding, VectorStoreIndex

    return VectorStoreIndex.from_documents(
        [Document(text=FEE, id_="fees")], embed_model=MockEmbedding(embed_dim=4)
    )


def test_a_llamaindex_retriever(llama_index):
    assert only_case(retrieval={"retriever": llama_index.as_retriever()})["gold_present"] is True


@pytest.mark.parametrize("streaming", [False, True])
def test_a_llamaindex_query_engine(llama_index, streaming):
    from llama_index.core.llms import MockLLM

    case = only_case(system=llama_index.as_query_engine(llm=MockLLM(), streaming=streaming))
    assert (case["gold_present"], FEE in case["answer"]) == (True, True)
