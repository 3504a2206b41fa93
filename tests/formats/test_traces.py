"""Spans that OpenTelemetry's SDK wrote, here and now or through real instrumentation (traces/record.py)."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.trace import Status, StatusCode
from row_files import read, refusal, saved

import ragbench

RECORDED = Path(__file__).parent / "traces"
HOURS, FEES = "The shop opens at 9.", "The fee is 40 euros."


class Tracing:
    def __init__(self, **exporter_options):
        self._written = io.StringIO()
        provider = TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(
            SimpleSpanProcessor(ConsoleSpanExporter(out=self._written, **exporter_options))
        )
        self._tracer = provider.get_tracer("app")

    def span(self, attributes):
        return self._tracer.start_as_current_span("step", attributes=attributes)

    def step(self, attributes):
        self._tracer.start_span("step", attributes=attributes).end()

    def file(self):
        return saved("spans.json", self._written.getvalue())


def kind(name, given=None, returned=None):
    values = {"openinference.span.kind": name, "input.value": given, "output.value": returned}
    return {key: value for key, value in values.items() if value is not None}


def documents(names, prefix="retrieval.documents"):
    return {
        f"{prefix}.{position}.document.{field}": value
        for position, name in enumerate(names)
        for field, value in (("id", name), ("content", f"Text of {name}"))
    }


def ids(row):
    return [passage["id"] for passage in row["contexts"]]


@pytest.mark.parametrize("name", ["langchain-console.json.gz", "llama-index-otlp.json.gz"])
def test_an_instrumented_app_is_scored_against_cases_that_ask_the_same(name):
    [row] = read(RECORDED / name)
    # LlamaIndex retrieved these the other way round, and a post-processor reordered them.
    assert [passage["text"] for passage in row["contexts"]] == [HOURS, FEES]
    assert (row["question"], row["answer"]) == ("When does the shop open?", "It opens at 9 [1].")
    cases = [{"question": "When does the shop open?", "gold": ["hours"], "reference": "9"}]
    run = ragbench.score(RECORDED / name, cases=cases, out="run")
    assert (run.metrics["mrr"]["value"], run.outcomes["answered"]) == (1, 1)


@pytest.mark.parametrize("options", [{}, {"formatter": lambda span: span.to_json(indent=None) + "\n"}])
def test_openinference_with_a_rewritten_query_and_a_reranker(options):
    tracing = Tracing(**options)
    tracing.step({"http.route": "/health"})
    with (
        tracing.span({"http.route": "/ask"}),
        tracing.span(kind("CHAIN", '{"question": "Fee?"}', '{"answer": "40"}')),
    ):
        tracing.step(kind("LLM", "Rewrite: Fee?", "fee amount") | {"llm.token_count.prompt": 5})
        tracing.step(kind("RETRIEVER", "fee amount") | documents("abc"))
        tracing.step(kind("RERANKER") | documents("ca", "reranker.output_documents"))
        tracing.step(
            kind("LLM", "...", "40")
            | {"llm.token_count.prompt": 70, "llm.model_name": "m", "session.id": "s"}
        )
    [row] = read(tracing.file())
    assert (row["question"], row["answer"], ids(row)) == ("Fee?", "40", ["c", "a"])
    assert (row["model"], row["usage"], row["group"]) == ("m", {"input_tokens": 75}, "s")
    assert row["latency_ms"] > 0


def test_opentelemetry_genai():
    def messages(*turns):
        return json.dumps(
            [{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in turns]
        )

    tracing = Tracing()
    with tracing.span({}):
        found = json.dumps([{"id": "b", "score": 0.9}, {"id": "a", "score": 0.5}])
        tracing.step(
            {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.query.text": "Fee?"}
            | {"gen_ai.retrieval.documents": found}
        )
        tracing.step(
            {"gen_ai.operation.name": "chat", "gen_ai.response.model": "m", "gen_ai.usage.output_tokens": 3}
            | {"gen_ai.input.messages": messages(("user", "Context: ... Fee?"))}
            | {"gen_ai.output.messages": messages(("assistant", "40 euros"))}
        )
    [row] = read(tracing.file())
    assert row["contexts"] == [{"id": "b", "score": 0.9}, {"id": "a", "score": 0.5}]
    assert (row["question"], row["answer"], row["usage"]) == ("Fee?", "40 euros", {"output_tokens": 3})


def test_a_failed_call_is_an_error_and_a_retriever_alone_gives_no_answer():
    tracing = Tracing()
    with tracing.span(kind("CHAIN", "First?")) as span:
        tracing.step(kind("RETRIEVER", "First?"))
        span.set_status(Status(StatusCode.ERROR, "timed out"))
    tracing.step(kind("RETRIEVER", "Second?", "a") | documents("a"))
    failed, retrieved = read(tracing.file())
    assert (failed["error"], failed["contexts"]) == ("timed out", [])
    assert (ids(retrieved), "answer" in retrieved) == (["a"], False)


def test_the_outer_of_nested_retrievers_has_the_last_word():
    tracing = Tracing()
    with tracing.span(kind("RETRIEVER", "Q") | documents("ba")):
        tracing.step(kind("RETRIEVER", "Q") | documents("ax"))
    assert ids(read(tracing.file())[0]) == ["b", "a"]


@given(st.lists(st.permutations("abcdefghijkl"), min_size=1, max_size=3), st.booleans(), st.randoms())
def test_calls_stay_apart_and_rankings_in_order_however_spans_are_listed(rankings, one_trace, random):
    tracing = Tracing(formatter=lambda span: span.to_json(indent=None) + "\n")
    with tracing.span({}) if one_trace else io.StringIO():
        for number, ranking in enumerate(rankings):
            with tracing.span(kind("CHAIN", f"Q{number}", f"A{number}")):
                tracing.step(kind("RETRIEVER", "rewritten") | documents(ranking))
                tracing.step(kind("LLM", "prompt", "draft"))
    spans = [json.loads(line) for line in tracing.file().read_text(encoding="utf-8").splitlines()]
    random.shuffle(spans)
    found = [(row["question"], row["answer"], ids(row)) for row in read(spans)]
    assert found == [(f"Q{number}", f"A{number}", ranking) for number, ranking in enumerate(rankings)]


def test_a_table_of_spans_with_one_column_for_each_attribute():
    frame = pd.DataFrame(
        {
            "context.span_id": ["01", "02"],
            "context.trace_id": ["t", "t"],
            "parent_id": [None, "01"],
            "span_kind": ["CHAIN", "RETRIEVER"],
            "start_time": pd.to_datetime(["2025-01-01T00:00:00Z"] * 2),
            "end_time": pd.to_datetime(["2025-01-01T00:00:02Z", "2025-01-01T00:00:01Z"]),
            "attributes.input.value": ["Fee?", "fee"],
            "attributes.output.value": ["40", None],
            "attributes.metadata": [{"case": "c1"}, None],
            "attributes.retrieval.documents": [None, [{"document.id": "a", "document.content": FEES}]],
        }
    ).set_index("context.span_id")
    for source in (frame, saved("spans.csv", frame.to_csv())):
        [row] = read(source, map={"id": "metadata.case"})
        assert (row["id"], row["question"], row["answer"], row["latency_ms"]) == ("c1", "Fee?", "40", 2000)
        assert row["contexts"] == [{"id": "a", "text": FEES}]


def test_traces_without_content_and_broken_spans_are_refused():
    tracing = Tracing()
    tracing.step({"gen_ai.operation.name": "chat"})
    assert "Have the instrumentation record content" in refusal(tracing.file())
    assert "spans.jsonl line 1: not a span" in refusal(saved("spans.jsonl", '{"resourceSpans": [7]}'))
