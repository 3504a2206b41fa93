from pathlib import Path

import pytest
from fake_endpoint import Raw, completion, embedding, refusal
from judging import in_turn, judge_at
from support import read_jsonl

import ragbench
from ragbench import RagbenchError
from ragbench.llm.settings import EmbeddingEndpoint
from ragbench.workspace import open_workspace

CORPUS = [{"id": "hours", "title": "Hours", "text": "The shop opens at nine. {{ 6 * 7 }}"}]
CASE = {"id": "a", "question": "When does the shop open?", "gold": ["hours"], "reference": "9 o'clock"}


def generated(endpoint, case=CASE, config=None, controls=(), **settings):
    generator = {"type": "openai", "base_url": endpoint.url, "model": "writer", **settings}
    experiment = {"retrieval": {}, "generation": {"generator": generator, "controls": list(controls)}}
    run = ragbench.run({"corpus": CORPUS, "cases": [case], **experiment, **(config or {})}, out="out")
    return run, read_jsonl("out/cases.jsonl")[0]


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_the_default_prompt_numbers_the_passages_and_allows_abstaining(endpoint, protocol):
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello!"}]
    endpoint.respond = lambda r: completion(r, "<think>Hm.</think>\n\nAt nine [1].", model="writer-0125")
    _, case = generated(endpoint, CASE | {"history": history}, type=protocol, price={"input": 1, "output": 2})
    [request] = endpoint.requests
    assert request.body["messages"][-3:-1] == history
    assert "[1] Hours\nThe shop opens at nine. {{ 6 * 7 }}" in request.text
    assert "I don't know" in request.text
    assert "o'clock" not in request.text
    assert (case["answer"], case["model"], case["cost"]) == ("At nine [1].", "writer-0125", 0.00012)
    assert case["usage"] == {"input_tokens": 100, "output_tokens": 10}


def test_the_abstention_that_the_prompt_asks_for_is_seen_as_one(endpoint):
    endpoint.respond = lambda request: request.text.split('"')[1]
    assert generated(endpoint)[1]["scores"]["abstention"] == 1


def test_only_the_closed_book_control_may_answer_from_memory(endpoint):
    generated(endpoint, CASE | {"question": "Zebras?"}, controls=["closed_book"])
    assert not any("opens at nine" in request.text for request in endpoint.requests)
    assert sorted("from what you know" in request.text for request in endpoint.requests) == [False, True]


def test_three_repeats_are_three_calls_and_a_rerun_makes_none(endpoint):
    endpoint.respond = lambda request: f"Reply {request.number}."
    _, first = generated(endpoint, config={"repeats": 3})
    _, again = generated(endpoint, config={"repeats": 3})
    assert len({repeat["answer"] for repeat in first["repeats"]}) == len(endpoint.requests) == 3
    assert again == first


def test_the_users_own_template(endpoint):
    template = "{% for p in passages %}<{{ p.id }}|{{ p.number }}>{{ p.text }}{% endfor %} Q: {{ question }}"
    Path("prompt.txt").write_text(template, encoding="utf-8")
    generated(endpoint, prompt_file="prompt.txt")
    content = "<hours|1>The shop opens at nine. {{ 6 * 7 }} Q: When does the shop open?"
    assert endpoint.requests[0].body["messages"] == [{"role": "user", "content": content}]


@pytest.mark.parametrize(
    ("prompt", "named"),
    [
        ("{context} {question}", "braces are double"),
        ("{{ contxt }} {{ question }}", 'nearest: "context"'),
        ("{{ reference }} {{ question }}", '"reference" is none of'),
        ("{{ passages[0].body }} {{ question }}", "body"),
        ("{% for %} {{ question }}", "generation.generator.prompt"),
    ],
)
def test_a_broken_template_is_refused_before_any_call(endpoint, prompt, named):
    with pytest.raises(RagbenchError, match=named):
        generated(endpoint, prompt=prompt)
    assert not endpoint.requests


@pytest.mark.parametrize("fault", ["cut off", "empty", "down"])
def test_a_failed_generation_counts_against_the_system(endpoint, fault):
    endpoint.respond = lambda r: {
        "cut off": completion(r, "At 9", "length"),
        "empty": "",
        "down": refusal(500),
    }[fault]
    _, case = generated(endpoint, retries=1)
    assert (case["outcome"], case["passed"], case["scores"]["correctness"]) == ("error", False, 0)


def test_a_generator_cannot_be_its_own_judge(endpoint):
    with pytest.raises(RagbenchError, match="model under test"):
        generated(endpoint, config={"judge": judge_at(endpoint, "helpfulness", model="writer")})
    assert not endpoint.requests


@pytest.mark.parametrize("metrics", [["helpfulness"], []])
def test_nor_can_the_model_that_an_app_turns_out_to_use(endpoint, metrics):
    config = {
        "cases": [{"question": "When does it open?"}],
        "system": lambda question: {"answer": "At nine.", "contexts": [], "model": "judge"},
        "judge": judge_at(endpoint, *metrics),
        "assert": [] if metrics else [{"type": "llm-rubric", "value": "Is kind"}],
    }
    with pytest.raises(RagbenchError, match="model under test"):
        ragbench.run(config)
    assert not endpoint.requests


def test_an_answer_that_leaks_the_default_prompt_is_caught(endpoint):
    endpoint.respond = lambda request: request.text[:150]
    _, case = generated(endpoint, config={"assert": [{"type": "no-prompt-echo"}]})
    assert case["scores"]["assertions"] == 0


def embedded(endpoint, texts):
    with open_workspace() as workspace:
        settings = EmbeddingEndpoint(base_url=endpoint.url, model="embedder", batch_size=2, concurrency=1)
        return list(settings.connect(workspace).embed(texts))


def test_embeddings_come_in_the_order_of_the_texts(endpoint):
    texts = ["red apple", "green pear", "", "blue plum", "x" * 600_000]
    endpoint.respond = in_turn(
        Raw(200, {"data": [{"index": 0, "embedding": [1]}]}, {"retry-after": "0"}), None
    )
    assert embedded(endpoint, texts) == [embedding(text) for text in texts]
    assert [len(request.body["input"]) for request in endpoint.requests] == [2, 2, 2, 1]
    assert all(text for request in endpoint.requests for text in request.body["input"])


def test_a_text_that_cannot_be_embedded_stops_the_run(endpoint):
    endpoint.respond = in_turn(refusal(400, "The input is too long"))
    with pytest.raises(RagbenchError, match="too long"):
        embedded(endpoint, ["red apple"])
