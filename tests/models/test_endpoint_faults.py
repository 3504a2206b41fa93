import socket
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest
from fake_endpoint import FakeEndpoint, Raw, completion, refusal
from judging import in_turn, judge_at, row, scored

import ragbench
from ragbench import RagbenchError
from ragbench.llm.transport import _ssl_context

EIGHT = {"reason": "Direct.", "score": 8}
KEY = "sk-test-0123456789abcdef"


def helpfulness(endpoint, rows=None, **settings):
    return scored(rows or [row()], judge=judge_at(endpoint, "helpfulness", **settings))


def scores(cases):
    return [case["scores"]["helpfulness"] for case in cases]


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_429_429_200_is_scored(endpoint, protocol):
    endpoint.respond = in_turn(refusal(429, code="rate_limit_exceeded"), refusal(429), EIGHT)
    assert scores(helpfulness(endpoint, type=protocol)[1]) == [0.8]
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(
    "fault",
    [
        *(refusal(status) for status in (408, 409, 500, 503, 529)),
        Raw(502, "<html>Bad gateway</html>", {"retry-after": "0"}),
        Raw(400, "busy", {"x-should-retry": "true", "retry-after": "0"}),
        Raw(200, '{"choices": [{"mess', {"retry-after": "0"}),
        Raw(200, {"choices": []}, {"retry-after": "0"}),
        Raw(200, {"choices": [{"message": {"content": "long enough to cut"}}]}, cut=True),
        Raw(200, {"choices": [{"message": {"content": None}, "finish_reason": None}], "usage": None}),
        '{"reason": "Dir',
    ],
)
def test_a_passing_fault_is_tried_again(endpoint, fault):
    endpoint.respond = in_turn(fault, EIGHT)
    assert scores(helpfulness(endpoint)[1]) == [0.8]


def test_a_time_out_is_tried_again(endpoint):
    done = threading.Event()
    endpoint.respond = lambda request: EIGHT if request.number or done.wait(30) else None
    assert scores(helpfulness(endpoint, timeout=0.5)[1]) == [0.8]
    done.set()


@pytest.mark.parametrize("header", ["retry-after-ms", "retry-after", "date"])
def test_the_wait_that_the_endpoint_asks_for_is_kept(endpoint, header):
    def respond(request):
        waits = {
            "retry-after-ms": 600,
            "retry-after": 0.6,
            "date": formatdate(time.time() + 1.7, usegmt=True),
        }
        return (
            EIGHT if request.number else Raw(429, "", {header.replace("date", "retry-after"): waits[header]})
        )

    endpoint.respond = respond
    helpfulness(endpoint)
    first, second = endpoint.requests
    assert second.arrived - first.arrived >= 0.6


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (refusal(400, "maximum context length is 8192 tokens; lower max_tokens"), "context length"),
        (refusal(400, "the request exceeds the available context size", code=400), "context size"),
        (Raw(422, {"detail": [{"msg": "too long", "input": "temperature, credit balance"}]}), "too long"),
        (refusal(403, "Your input was flagged by moderation"), "flagged"),
        (Raw(500, "broken", {"x-should-retry": "false"}), "HTTP 500: broken"),
        (Raw(200, {"choices": [{"message": {"content": None, "refusal": "I will not."}}]}), "refused"),
        (Raw(200, {"choices": [{"finish_reason": "content_filter"}]}), "content filter"),
    ],
)
def test_what_is_wrong_with_one_request_fails_that_case_at_once(endpoint, reply, named):
    endpoint.respond = lambda request: reply if "Shop b" in request.text else EIGHT
    run, cases = helpfulness(endpoint, [row("a"), row("b")], max_tokens=50)
    assert scores(cases) == [0.8, None]
    assert named in cases[1]["errors"]["helpfulness"]
    assert len(endpoint.requests) == 2
    assert run.exit_code == 3


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (refusal(401, "Incorrect API key"), "credentials"),
        (Raw(403, "Forbidden"), "credentials"),
        (refusal(404, "The model does not exist", code="model_not_found"), "does not serve"),
        (refusal(400, "Invalid model name passed in"), "does not serve"),
        (Raw(307, "", {"location": "/elsewhere"}), "does not serve"),
        (refusal(429, type="insufficient_quota"), "no credit"),
        (refusal(429, "Please check your plan. " * 30, code="credit_balance_exhausted"), "no credit"),
        (refusal(429, code="project_spend_limit_exceeded"), "no credit"),
        (refusal(400, "Your credit balance is too low to access the API."), "no credit"),
        (refusal(402), "no credit"),
    ],
)
def test_what_would_fail_every_call_stops_the_run_at_once(endpoint, reply, named):
    endpoint.respond = lambda request: reply
    with pytest.raises(RagbenchError, match=named):
        helpfulness(endpoint, [row(str(n)) for n in range(60)], concurrency=4)
    assert len(endpoint.requests) <= 4
    assert not Path("out").exists()


def test_an_outage_stops_the_run_but_scattered_failures_do_not(endpoint):
    rows = [row(str(n)) for n in range(150)]
    endpoint.respond = lambda request: refusal(500)
    with pytest.raises(RagbenchError, match="100 calls in a row"):
        helpfulness(endpoint, rows, retries=0)
    endpoint.respond = lambda request: refusal(500) if request.number % 10 else EIGHT
    assert helpfulness(endpoint, rows, retries=0)[0].metrics["helpfulness"]["errors"] == 135


def test_an_endpoint_that_is_down_stops_the_run(endpoint):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with pytest.raises(RagbenchError, match="no connection"):
            helpfulness(endpoint, base_url=url, retries=0)


@pytest.mark.parametrize(("protocol", "finish"), [("openai", "length"), ("anthropic", "max_tokens")])
def test_a_cut_off_reply_is_an_error_that_is_not_cached(endpoint, protocol, finish):
    rows = [row("a"), row("b"), row("c")]
    endpoint.respond = lambda r: completion(r, '{"score": 2}', finish) if "Shop b" in r.text else EIGHT
    run, cases = helpfulness(endpoint, rows, type=protocol)
    assert scores(cases) == [0.8, None, 0.8]
    assert "truncated" in cases[1]["errors"]["helpfulness"]
    assert (run.metrics["helpfulness"]["n"], run.metrics["helpfulness"]["errors"]) == (2, 1)

    endpoint.respond = lambda request: EIGHT
    assert scores(helpfulness(endpoint, rows, type=protocol)[1]) == [0.8] * 3
    assert len(endpoint.requests) == 4


def test_rows_keep_their_order_when_a_is_slow_b_fails_and_c_is_fast(endpoint):
    c_came = threading.Event()

    def respond(request):
        name = request.material["answer"].split()[1]
        if name == "a":
            c_came.wait(30)
        if name == "c":
            c_came.set()
        return {"a": {"score": 1}, "b": refusal(500), "c": {"score": 3}}[name]

    endpoint.respond = respond
    _, cases = helpfulness(endpoint, [row("a"), row("b"), row("c")])
    assert [(case["id"], "errors" in case) for case in cases] == [("a", False), ("b", True), ("c", False)]
    assert scores(cases) == [0.1, None, 0.3]


@pytest.mark.parametrize(
    ("protocol", "parameter", "reply"),
    [
        ("openai", "temperature", refusal(400, "Unsupported value: 'temperature' does not support 0.")),
        ("openai", "temperature", refusal(400, "Only the default is supported.", param="temperature")),
        ("anthropic", "temperature", refusal(400, "`temperature` is deprecated for this model.")),
        (
            "openai",
            "response_format",
            refusal(400, "'response_format' of type 'json_schema' is not supported"),
        ),
        ("anthropic", "output_config", refusal(400, "output_config: Extra inputs are not permitted")),
    ],
)
def test_a_refused_parameter_is_dropped_remembered_and_recorded(endpoint, protocol, parameter, reply):
    endpoint.respond = lambda request: reply if parameter in request.body else EIGHT
    for _ in range(2):  # the second run reads the cache, and must say the same
        run, cases = helpfulness(endpoint, [row("a"), row("b"), row("c")], type=protocol, concurrency=1)
        assert scores(cases) == [0.8] * 3
        assert [parameter in request.body for request in endpoint.requests] == [True, False, False, False]
        assert run.manifest["dropped_parameters"] == {"judge": [parameter]}


def test_a_refused_output_limit_goes_by_its_other_name(endpoint):
    reply = refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    endpoint.respond = lambda request: reply if "max_tokens" in request.body else EIGHT
    assert scores(helpfulness(endpoint, max_tokens=77)[1]) == [0.8]
    assert endpoint.requests[-1].body["max_completion_tokens"] == 77


def test_a_prompt_that_the_server_cut_without_a_word_is_an_error(endpoint):
    usage = {"prompt_tokens": 4096, "completion_tokens": 9}
    endpoint.respond = lambda request: completion(request, '{"score": 8}', usage=usage)
    rows = [row("long", "It opens at nine today. " * 2000), row("rules", "At nine. " + "-" * 50_000)]
    _, cases = helpfulness(endpoint, rows)
    assert scores(cases) == [None, 0.8]
    assert "read 4,096 tokens" in cases[0]["errors"]["helpfulness"]

    usage["prompt_tokens"] = 12
    run, cases = helpfulness(endpoint, rows[:1])
    assert scores(cases) == [0.8]
    assert any("far fewer prompt tokens" in note for note in run.notes)


def test_calls_in_flight_reach_the_concurrency_and_never_pass_it(endpoint):
    together = threading.Barrier(5, timeout=30)

    def respond(request):
        together.wait()

    endpoint.respond = respond
    scored(
        [row(str(n)) for n in range(10)],
        judge=judge_at(endpoint, "helpfulness", "faithfulness", concurrency=5),
    )
    assert (len(endpoint.requests), endpoint.peak) == (20, 5)


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 100_000}])
def test_rate_limits_space_the_requests(endpoint, limit):
    began = time.monotonic()
    helpfulness(endpoint, [row(str(n)) for n in range(6)], **limit)
    assert endpoint.requests[-1].arrived - began >= 0.5


def test_each_protocol_sends_its_own_headers(endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", f" {KEY}\n")
    monkeypatch.setenv("TEAM", "search")
    helpfulness(endpoint, api_key_env="MY_KEY", headers_env={"X-Team": "TEAM"}, base_url=f"{endpoint.url}/")
    helpfulness(endpoint, api_key_env="MY_KEY", type="anthropic", base_url=endpoint.url.removesuffix("/v1"))
    openai, anthropic = endpoint.requests
    assert (openai.path, openai.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert openai.headers["x-team"] == "search"
    assert (anthropic.path, anthropic.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert anthropic.headers["anthropic-version"] == "2023-06-01"
    assert anthropic.body["max_tokens"] == 4096
    assert [turn["role"] for turn in anthropic.body["messages"]] == ["user"]


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_the_makers_key_is_not_sent_to_another_url(endpoint, monkeypatch, protocol):
    monkeypatch.setenv(f"{protocol.upper()}_API_KEY", KEY)
    helpfulness(endpoint, type=protocol)
    assert KEY not in str(endpoint.requests[0].headers)


def test_a_key_that_the_endpoint_echoes_reaches_no_file_or_message(endpoint, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("MY_KEY", KEY)
    caplog.set_level("DEBUG")
    replies = {"a": refusal(400, f"bad {KEY}"), "b": refusal(500, KEY), "c": {"reason": KEY, "score": 5}}
    endpoint.respond = lambda request: replies[request.material["answer"].split()[1]]
    _, cases = helpfulness(endpoint, [row("a"), row("b"), row("c")], api_key_env="MY_KEY")
    assert scores(cases) == [None, None, 0.5]
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    endpoint.respond = lambda request: refusal(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(RagbenchError) as stopped:
        helpfulness(endpoint, api_key_env="MY_KEY")
    assert KEY not in str(stopped.value) + caplog.text


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"api_key_env": KEY}, "name of an environment variable"),
        ({"api_key": KEY}, "api_key_env"),
        ({"base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "api_key_env"),
        ({"base_url": f"http://127.0.0.1/v1?key={KEY}"}, "api_key_env"),
        ({"base_url": "localhost:8000"}, "expected a URL"),
        ({"api_key_env": "NOT_SET_ANYWHERE"}, "NOT_SET_ANYWHERE is not set"),
        ({"api_key_env": "BROKEN_KEY"}, "Copy the key again"),
    ],
)
def test_bad_settings_are_refused_before_any_call_and_without_the_key(endpoint, monkeypatch, settings, named):
    monkeypatch.setenv("BROKEN_KEY", f"{KEY}\nx")
    with pytest.raises(RagbenchError, match=named) as refused:
        helpfulness(endpoint, **settings)
    assert KEY not in str(refused.value)
    assert not endpoint.requests


@pytest.mark.parametrize("echo", [r"abc\/def\u002Bghi0123456789", "abc%2Fdef%2bghi0123456789"])
def test_a_key_that_is_echoed_with_escapes_is_blanked_too(endpoint, monkeypatch, echo):
    monkeypatch.setenv("MY_KEY", "abc/def+ghi0123456789")
    endpoint.respond = in_turn(Raw(400, f'{{"error": {{"message": "Not for {echo}"}}}}'))
    _, [case] = helpfulness(endpoint, api_key_env="MY_KEY")
    assert case["errors"]["helpfulness"].endswith("Not for [secret]")


def test_a_stand_in_key_does_not_hide_what_an_error_says(endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "a")
    endpoint.respond = in_turn(refusal(400, "temperature is not supported"), EIGHT)
    assert scores(helpfulness(endpoint, api_key_env="MY_KEY")[1]) == [0.8]


@pytest.mark.parametrize("finish", ["error", "abort"])
def test_a_reply_that_the_server_gave_up_on_is_asked_for_again(endpoint, finish):
    endpoint.respond = lambda request: (
        EIGHT if request.number else completion(request, '{"score": 2}', finish)
    )
    assert scores(helpfulness(endpoint)[1]) == [0.8]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"price": {"input": 3}}, "price of output"),
        ({"params": {"api_key": KEY}}, "api_key_env"),
        ({"params": {"stream": True}}, "stream"),
        ({"headers_env": {"clé": "HOME"}}, "name of a header"),
    ],
)
def test_settings_that_would_mislead_or_leak_are_refused(endpoint, settings, named):
    with pytest.raises(RagbenchError, match=named) as refused:
        helpfulness(endpoint, **settings)
    assert KEY not in str(refused.value)


@pytest.mark.parametrize(("exempt", "calls"), [("", (0, 1)), ("localhost,127.0.0.1", (1, 0))])
def test_the_environments_proxy_is_followed(endpoint, monkeypatch, exempt, calls):
    with FakeEndpoint() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", exempt)
        helpfulness(endpoint)
    assert (len(endpoint.requests), len(proxy.requests)) == calls


@pytest.mark.parametrize(
    "settings",
    [
        {"headers_env": "sk-written-out"},
        {"api_key_env": ["sk-written-out"]},
        {"params": {"access_token": "sk-written-out"}},
        {"params": {"extra_body": {"sources": [{"api_key": "sk-written-out"}]}}},
        {"base_url": "http://127.0.0.1:1/v1?code=sk-written-out"},
    ],
)
def test_a_key_in_the_wrong_place_is_neither_saved_nor_shown(endpoint, settings):
    with pytest.raises(RagbenchError, match="the config: judge") as refused:
        scored([row()], judge=judge_at(endpoint, "helpfulness", **settings))
    assert "sk-written-out" not in str(refused.value)


def test_certificates_that_cannot_be_loaded_stop_the_run(endpoint, monkeypatch):
    judge = judge_at(endpoint, "helpfulness", base_url=endpoint.url.replace("http:", "https:"))
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    _ssl_context.cache_clear()
    with pytest.raises(RagbenchError, match="SSL_CERT_FILE"):
        scored([row()], judge=judge)


@pytest.mark.parametrize(("site", "recall"), [("https://help.example.com", 1), ("a-tenant-or-a-token", 0.5)])
def test_a_sites_address_stays_in_a_reply_and_what_is_blanked_is_pointed_out(
    endpoint, monkeypatch, site, recall
):
    monkeypatch.setenv("SITE", site)
    ids = [f"{site}/a", "b"]
    endpoint.respond = lambda _: Raw(200, {"answer": "Nine", "contexts": [{"id": name} for name in ids]})
    system = {"type": "http", "url": endpoint.url, "body": {"q": "{{question}}", "site": "${SITE}"}}
    run = ragbench.run({"cases": [{"question": "When?", "gold": ids}], "system": system}, out="out")
    assert run["metrics"]["recall@5"]["value"] == recall
    assert ("[secret]" in str(run["notes"])) == (recall < 1)
