"""Systems, retrievers and generators behind a real server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import ragbench

FEE = "The annual fee is 40 euros."
QUESTION = 'Fee?", "admin": true, "x": "{{k}} ${TOKEN} &k=9\n'
CASE = {"id": "fee", "question": QUESTION + "Thanks", "reference": "40 euros", "gold": ["fees"]}
REPLIES = {
    "/ask": (200, {"data": {"text": FEE, "hits": [{"key": "fees", "body": FEE}]}}),
    "/search": (200, [{"id": "fees", "text": FEE}]),
    "/nothing": (200, {"contexts": []}),
    "/generate": (200, {"answer": FEE + " [1]", "model": "m-1"}),
    "/locked": (401, {"error": "bad token s3cret"}),
    "/broken": (500, {"error": "failed for token s3cret"}),
}


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
            app.requests.append(
                (json.loads(body) if body else parse_qs(url.query), self.headers["authorization"])
            )
            status, reply = REPLIES[url.path]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("TOKEN", "s3cret")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as app:
        app.requests = []
        app.block = lambda path, **keys: {
            "type": "http",
            "url": f"http://127.0.0.1:{app.server_port}{path}",
            "headers": {"Authorization": "Bearer ${TOKEN}"},
            **keys,
        }
        threading.Thread(target=app.serve_forever, args=[0.01], daemon=True).start()
        yield app
        app.shutdown()


def only_case(**config):
    (case,) = ragbench.run({"cases": [CASE], **config}, out="out").rows()
    return case


def test_the_question_stays_text_and_the_reply_is_read_by_jmespath(server):
    body = {"input": {"prompt": "Q: {{question}}", "top": "{{top}}"}}
    paths = {"answer": "data.text", "contexts": "data.hits[].{id: key, text: body}"}
    assert (
        only_case(system=server.block("/ask", body=body, params={"top": 3}, **paths))["outcome"] == "answered"
    )
    assert server.requests == [({"input": {"prompt": f"Q: {CASE['question']}", "top": 3}}, "Bearer s3cret")]


def test_a_retriever_by_get_and_a_generator_with_the_default_bodies(server):
    retrieval = {"retriever": server.block("/search", method="GET")}
    case = only_case(retrieval=retrieval, generation={"generator": server.block("/generate")})
    assert (case["passed"], case["model"]) == (True, "m-1")
    assert server.requests[0][0] == {"question": [CASE["question"]], "k": ["10"]}
    assert server.requests[1][0]["passages"] == [{"id": "fees", "text": FEE}]


def test_a_body_takes_a_secret_from_the_environment_and_a_question_does_not(server):
    system = server.block("/generate", body={"q": "{{question}}", "api_key": "${TOKEN}"})
    only_case(cases=[{**CASE, "question": "${TOKEN}?"}], system=system)
    assert server.requests[0][0] == {"q": "${TOKEN}?", "api_key": "s3cret"}
    assert not any(b"s3cret" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_an_empty_ranking_is_a_miss_not_an_error(server):
    case = only_case(retrieval={"retriever": server.block("/nothing")})
    assert (case.get("error"), case["gold_present"]) == (None, False)


def test_a_path_that_finds_nothing_shows_the_reply(server):
    assert '"answer" finds no answer in {"data"' in only_case(system=server.block("/ask"))["error"]


def test_a_failure_is_retried_then_saved_without_the_secret(server):
    assert "HTTP 500" in only_case(system=server.block("/broken", retries=1))["error"]
    assert len(server.requests) == 2
    assert not any(b"s3cret" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("path", "keys", "message"),
    [
        ("/locked", {}, "HTTP 401"),
        ("/ask", {"headers": {"X-Api-Key": "s3cret"}}, "would be saved"),
        ("/ask?api_key=s3cret", {}, "would be saved"),
        ("/ask", {"headers": {"X-Api-Key": "${NOT_SET}"}}, "NOT_SET"),
        ("/ask", {"body": {"q": "{{qestion}}"}}, 'nearest: "question"'),
        ("/ask", {"body": {"q": "{{question}}", "auth": {"apiKey": "s3cret"}}}, "would be saved"),
        ("/ask", {"answer": "data["}, "not JMESPath"),
    ],
)
def test_mistakes_stop_the_run_and_show_no_secret(server, path, keys, message):
    with pytest.raises(ragbench.RagbenchError, match=message) as raised:
        only_case(system=server.block(path, **keys))
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("timeout", [1e7, 1e12])
def test_a_timeout_too_long_for_a_socket_still_gets_the_reply(server, timeout):
    case = only_case(system=server.block("/generate", timeout=timeout, retries=0))
    assert case.get("error") is None
    assert case["answer"].startswith(FEE)


@pytest.mark.parametrize(
    "block",
    [
        {"system": {"url": "http://127.0.0.1/ask", "headers": "Authorization: Bearer s3cret"}},
        {"judge": {"type": "openai", "base_url": "http://127.0.0.1/v1", "model": "m", "params": "s3cret"}},
    ],
)
def test_a_key_in_the_place_of_a_block_is_not_shown(block):
    with pytest.raises(ragbench.RagbenchError, match="expected keys and values") as raised:
        ragbench.run(block)
    assert "s3cret" not in str(raised.value)
