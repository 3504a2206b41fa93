import csv
import random
from collections import Counter

import numpy as np
import pytest
from fake_endpoint import FakeEndpoint, Raw
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, read_jsonl, write_jsonl
from traffic_logs import VOCABULARY, traffic

import ragbench
from ragbench import RagbenchError


def drawn(log, out="set", **options):
    result = ragbench.sample(log, out=out, **options)
    return result, read_jsonl(f"{out}/dev.jsonl"), read_jsonl(f"{out}/holdout.jsonl")


def weighted_mean(cases, value):
    return np.average([value(case) for case in cases], weights=[case.get("weight", 1) for case in cases])


def test_the_command_writes_a_set_and_repeats_itself(tmp_path):
    write_jsonl("log.jsonl", traffic(400, answer="At nine.", contexts=["We open at nine."]))
    process = cli("sample", "log.jsonl", "--size", 60, "--out", "first")
    assert process.returncode == 0, process.stderr
    assert "Drew 60 cases from 400 logged requests" in process.stdout
    _, dev, holdout = drawn("log.jsonl", size=60)
    assert len(dev) + len(holdout) == 60 and 12 <= len(holdout) <= 24
    assert dev == read_jsonl("first/dev.jsonl") and holdout == read_jsonl("first/holdout.jsonl")
    assert dev[0]["answer"] == "At nine." and (tmp_path / "set/holdout.lock.json").is_file()


def test_small_topics_and_bad_signals_are_oversampled_and_weights_undo_it():
    log = traffic(
        1500,
        signal=lambda row, rng: "thumbs_down" if rng.random() < 0.05 else "copy",
        good=lambda row, rng: row["signal"] == "copy" and row["truth"] != "printer",
    )
    cases, means = [], []
    for seed in range(8):
        _, dev, holdout = drawn(log, f"set{seed}", seed=seed)
        cases += dev + holdout
        means.append(weighted_mean(dev + holdout, lambda case: case["metadata"]["good"]))
    truth = np.mean([row["good"] for row in log])
    assert np.mean([case["metadata"]["truth"] == "printer" for case in cases]) > 0.04
    assert np.mean([case["signal"] == "thumbs_down" for case in cases]) > 0.1
    assert np.mean([case["metadata"]["good"] for case in cases]) < truth - 0.08
    assert np.mean(means) == pytest.approx(truth, abs=0.005)


def test_a_frequent_question_is_drawn_once_and_weighs_what_it_is_worth():
    log = [*traffic(800), *({"question": "Opening hours"} for _ in range(200))]
    _, dev, holdout = drawn(log, size=100)
    assert [case["question"] for case in dev + holdout].count("Opening hours") == 1
    share = weighted_mean(dev + holdout, lambda case: case["question"] == "Opening hours")
    assert share == pytest.approx(0.2, abs=0.01)


def test_the_weights_of_a_log_that_is_itself_a_sample_count():
    log = traffic(600, weight=lambda row, rng: 10 if row["truth"] == "shipping" else 1)
    _, dev, holdout = drawn(log, size=100)
    share = weighted_mean(dev + holdout, lambda case: case["metadata"]["truth"] == "shipping")
    assert share == pytest.approx(weighted_mean(log, lambda row: row["truth"] == "shipping"), abs=0.03)


@pytest.mark.parametrize(
    "signal",
    ["retry", "Escalated", "thumbs-down", {"thumbs": "down"}, {"retry": True}, ["copy", "retry"], -1],
)
def test_bad_signals_are_known_in_their_usual_forms(signal):
    others = iter(["copy", "thumbs_up", {"thumbs": "up", "retry": False}, 1, None] * 20)
    log = traffic(100, signal=lambda row, rng: signal if row["id"].endswith("0") else next(others))
    clusters = drawn(log, size=20)[0].clusters
    assert sum(topic["bad_share"] * topic["rows"] for topic in clusters) == pytest.approx(10)


def test_unknown_signals_are_reported_and_can_be_named():
    log = traffic(100, signal=lambda row, rng: rng.choice(["grr", "yay"]))
    assert "--bad-signal" in drawn(log, "a", size=20)[0].notes[0]
    signals = drawn(log, "b", size=20, bad_signal="GRR")[0].signals
    assert {signal["signal"]: signal["bad"] for signal in signals} == {"grr": True, "yay": False}


def test_near_duplicates_never_straddle_the_split():
    rng = random.Random(1)

    def made_up(letters, length):
        return "".join(rng.choices(letters, k=length))

    latin = [" ".join(made_up("abcdefghijklmnopqrstuvwxyz", 6) for _ in range(4)) for _ in range(20)]
    han = [made_up([chr(code) for code in range(0x4E00, 0x5000)], 12) for _ in range(10)]
    log = [
        {"question": variant, "family": text}
        for text in latin + han
        for variant in (
            text,
            text,
            f" {text.upper()}?!",
            f"please {text}",
            text[:3] + text[4:],
            text.replace(" ", "", 1),
        )
    ]
    for seed in range(3):
        _, dev, holdout = drawn(log, f"set{seed}", size=len(log), seed=seed)
        held = {case["metadata"]["family"] for case in holdout}
        assert held.isdisjoint(case["metadata"]["family"] for case in dev)
        assert len(holdout) == 54
        assert len({case["group"] for case in dev + holdout}) == 30


def test_a_conversation_stays_on_one_side():
    log = traffic(200, group=lambda row, rng: f"chat{rng.randrange(80)}")
    _, dev, holdout = drawn(log, size=60)
    assert not {case["group"] for case in dev} & {case["group"] for case in holdout}


@pytest.mark.parametrize(
    ("topics", "fillers", "glue"),
    [
        (["退款申请", "修改密码", "快递物流"], "怎么 为什么 今天 手机 失败 多久 可以 哪里", ""),
        (["возврат денег", "сменить пароль", "доставка заказа"], "как когда уже где можно опять вот", " "),
        (["पैसे वापसी", "पासवर्ड बदलें", "पार्सल डिलीवरी"], "कैसे क्यों आज जल्दी कब मदद मेरा फिर", " "),
        (["ขอคืนเงิน", "เปลี่ยนรหัสผ่าน", "ติดตามพัสดุ"], "ทำไม วันนี้ ด่วน ช่วย ไม่ได้ เมื่อไร ที่ไหน หน่อย", ""),
        (["استرداد المبلغ", "تغيير السر", "توصيل الطلب"], "كيف لماذا اليوم متى مشكلة أريد عاجل أين", " "),
    ],
)  # fmt: skip
def test_topics_are_found_and_named_in_other_scripts(topics, fillers, glue):
    rng = random.Random(0)
    log = []
    for topic in topics * 100:
        before, after = rng.sample(fillers.split(), 2)
        log.append({"question": glue.join([before, topic, after]), "truth": topic})
    _, dev, holdout = drawn(log, size=45, similarity=0.95)
    named = [case["slice"].split(", ")[0] in case["metadata"]["truth"] for case in dev + holdout]
    assert np.mean(named) > 0.8


def test_a_sample_covers_more_intents_than_a_random_one(data):
    with (data / "banking77/test.csv").open(encoding="utf-8") as file:
        log = [{"question": row["text"], "intent": row["category"]} for row in csv.DictReader(file)]
    ours, chance = [], []
    for seed in range(3):
        _, dev, holdout = drawn(log, f"set{seed}", seed=seed)
        ours.append(len({case["metadata"]["intent"] for case in dev + holdout}))
    for seed in range(200):
        chance.append(len({row["intent"] for row in random.Random(seed).sample(log, 150)}))
    assert np.mean(ours) > np.mean(chance) + 2


@settings(max_examples=25)
@given(st.lists(st.text(min_size=1).filter(str.strip), max_size=30), st.integers(2, 40))
def test_any_questions_give_exactly_the_size_asked(tmp_path_factory, questions, size):
    log = [{"question": text} for text in questions] + traffic(40)
    try:
        _, dev, holdout = drawn(log, tmp_path_factory.mktemp("set"), size=size)
    except RagbenchError as error:
        assert size < 5 and "cannot be split" in str(error)
    else:
        assert len({case["id"] for case in dev + holdout}) == size
        assert np.mean([case.get("weight", 1) for case in dev + holdout]) == pytest.approx(1, abs=1e-4)


def test_topics_can_come_from_a_dense_model_whose_vectors_all_point_one_way():
    log = traffic(300, mix=dict.fromkeys(VOCABULARY, 1))
    truth = {row["question"]: list(VOCABULARY).index(row["truth"]) for row in log}

    def respond(request):
        vectors = [[5, *np.eye(5)[truth[text]]] for text in request.body["input"]]
        return Raw(200, {"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]})

    with FakeEndpoint(respond) as endpoint:
        result, _, _ = drawn(
            log, size=60, model={"endpoint": {"base_url": endpoint.url, "model": "embedder"}}
        )
    assert sorted(topic["rows"] for topic in result.clusters) == sorted(
        Counter(row["truth"] for row in log).values()
    )


def test_a_log_that_is_too_small_says_so(tmp_path):
    with pytest.raises(RagbenchError, match=r"too small: it has 20 rows to draw from, and --size is 150"):
        ragbench.sample(traffic(20))
    assert not (tmp_path / "evalset").exists()


def test_an_existing_set_is_never_overwritten():
    write_jsonl("set/dev.jsonl", [{"id": "mine", "question": "Labelled with care?"}])
    with pytest.raises(RagbenchError, match="left alone"):
        drawn(traffic(200), size=20)
    assert read_jsonl("set/dev.jsonl")[0]["id"] == "mine"
