import random
import sqlite3

import pytest
from searching import ANIMALS, Search

import ragbench
from ragbench import RagbenchError
from ragbench.model import Document
from ragbench.retrieval import reuse

PLAIN = {"language": "none", "prefix": 0}


def random_texts(count, seed):
    generator = random.Random(seed)
    words = [f"w{n}" for n in range(300)]
    weights = [1 / (n + 1) for n in range(300)]
    return {
        str(n): " ".join(generator.choices(words, weights, k=generator.randint(1, 30))) for n in range(count)
    }


# 9,000 texts take more than one block of the index.
@pytest.mark.parametrize(("count", "k1", "b"), [(50, 0.9, 0.4), (9000, 1.5, 0.75)])
def test_scores_equal_those_of_bm25s(count, k1, b):
    bm25s = pytest.importorskip("bm25s")
    texts, question = random_texts(count, count), "w3 w40 w40 w170"
    oracle = bm25s.BM25(k1=k1, b=b, method="lucene")
    oracle.index([text.split() for text in texts.values()], show_progress=False)
    expected = {str(n): float(score) for n, score in enumerate(oracle.get_scores(question.split())) if score}
    found = Search(texts, question, depth=count, retriever={"k1": k1, "b": b, **PLAIN})
    assert dict(zip(found.ids, found.scores, strict=True)) == pytest.approx(expected, abs=1e-4)
    assert found.scores == sorted(found.scores, reverse=True)


def test_okapi_ranks_as_rank_bm25_does():
    from rank_bm25 import BM25Okapi

    texts = random_texts(60, 1)
    expected = BM25Okapi([text.split() for text in texts.values()]).get_scores(["w5", "w9"])
    found = Search(texts, "w5 w9", retriever={"type": "bm25-okapi", "tokens": "whitespace"})
    assert found.scores == pytest.approx(sorted(expected, reverse=True)[:10], abs=1e-6)
    assert found.scores == pytest.approx([expected[int(name)] for name in found.ids], abs=1e-6)


@pytest.mark.parametrize("kind", ["bm25", "bm25-okapi"])
def test_only_passages_that_share_a_term_are_hits(kind):
    assert Search(ANIMALS, "sleeping cats", retriever=kind).ids == ["cat"]
    for question in ("zebra", "the", "?!", ""):
        assert Search(ANIMALS, question, retriever=kind).ids == []
    assert Search({"a": "cat", "b": "dog"}, "cat", retriever=kind).ids == ["a"]  # Okapi's idf is 0 here
    assert Search({"a": "the", "b": "..."}, "cat", retriever=kind).ids == []


def test_ties_keep_the_corpus_order_at_any_depth():
    texts = {f"d{n}": "same words" for n in range(300, 0, -1)}
    for depth in (3, 150):
        assert Search(texts, "same", depth=depth).ids == list(texts)[:depth]


@pytest.mark.parametrize(
    ("language", "question", "right", "wrong"),
    [
        (None, "商店几点开门", "这家商店九点开门。", "周日休息，请勿打扰。"),
        (None, "猫", "我的猫在睡觉", "我的狗在跑"),
        (None, "図書館はどこ", "図書館は駅の近くです", "今日、雨が降る"),
        (None, "도서관", "도서관은 아홉 시에 엽니다", "오늘 비가 옵니다"),
        (None, "ร้านเปิดกี่โมง", "ร้านเปิดเก้าโมงเช้า", "วันนี้ฝนตกหนัก"),
        (None, "ហាងបើក", "ហាងបើកម៉ោងប្រាំបួន", "ថ្ងៃនេះភ្លៀង"),
        (None, "किताब", "यह किताब नई है", "यह कुतुब मीनार है"),
        (None, "книгами", "Это новая книга", "Это старый дом"),
        (None, "المكتبة", "مَكْتَبَة كبيرة", "بيت صغير"),
        (None, "άνθρωπος", "ΟΙ ΑΝΘΡΩΠΟΙ", "Το σπίτι είναι παλιό"),
        (None, "iPhone15", "新款ｉＰｈｏｎｅ１５上市", "旧款手机下架"),
        (None, "cafe\u0301", "Le café ouvre", "Le bar ferme"),
        (None, "3.5", "Version 3.5 is out", "Buy 3 or 5 of them"),
        ("de-CH", "Häuser", "Das Haus steht", "Der Baum steht"),
        ("German", "Versicherung", "Die Versicherungsnummer fehlt", "Die Rechnung fehlt"),
        ("turkish", "IŞIK İzmir", "ışık izmir'de", "karanlık ankara'da"),
        ("es", "canciones", "Una canción nueva", "Una casa nueva"),
        ("vietnamese", "bàn", "cái bàn mới", "cái bán mới"),
        (None, "hoà", "hòa bình", "hoa hồng"),
        (None, "An", "phố cổ Hội An", "phố cổ Hà Nội"),
        (None, "مكتبة", "المدرسة والمكتبة", "البيت والحديقة"),
        (None, "کتاب", "هذا الكتاب", "هذا البيت"),
        (None, "2020", "عام ٢٠٢٠", "عام ٢٠٢١"),
        (None, "जरूरत", "पानी की ज़रूरत", "पानी की कमी"),
        (None, "हंसी", "उसकी हँसी", "उसकी बात"),
        (None, "замок", "Старый за́мок", "Старый дом"),
        (None, "ספר", "העט והספר", "העט והשולחן"),
        (None, "IŞIK", "ışık söndü", "kapı açıldı"),
        (None, "kitaplarımız", "yeni kitap çıktı", "kapı açıldı"),
        (None, "ţară", "o țară mică", "o casă mică"),
        ("tr", "Istanbul", "İstanbul'da", "Ankara'da"),
        ("ukrainian", "бібліотеки", "нова бібліотека", "нова школа"),
        (False, "bøkene", "nye bøker", "nye hus"),  # `language: no` in YAML
        (None, "हिन्दी", "हिंदी भाषा", "तमिल भाषा"),
        ("hi", "संबंध", "पुराना सम्बन्ध", "पुराना घर"),
        (None, "Mexico", "Él vivió en México", "Él vivió en Perú"),
        (None, "país", "Él vivió en otro pais", "Él vivió en otra casa"),
        (None, "Beyonce", "The voice of Beyoncé", "The voice of Adele"),
        (None, "bán", "người bán hàng", "người ban ơn"),
        ("tr", "İzmir'de 1923’te", "İzmir güzel", "Mersin'de 1950'te"),
        ("tr", "Brien", "O'Brien geldi", "O geldi"),
        ("bn", "বই", "নতুন বই", "নতুন ঘর"),
    ],
)
def test_other_languages(language, question, right, wrong):
    assert Search({"wrong": wrong, "right": right}, question, retriever={"language": language}).ids == [
        "right"
    ]


def test_an_unknown_language_suggests_the_nearest():
    with pytest.raises(RagbenchError, match=r'no stemmer for "germna".*nearest: "german"'):
        Search(ANIMALS, "cat", retriever={"language": "germna"})


def test_titles_are_searched_but_are_not_part_of_the_text():
    texts = {"a": Document("a", "It opens at nine.", "Library"), "b": Document("b", "", "Museum")}
    assert Search(texts, "library").replies[0].contexts[0].text == "It opens at nine."
    assert Search(texts, "museum", chunker={"size": 10}).ids == ["b"]
    assert Search(texts, "library", titles=False).ids == []


@pytest.mark.parametrize("texts", [{}, {"a": " \n"}])
def test_an_empty_corpus_is_refused(texts):
    with pytest.raises(RagbenchError, match="corpus"):
        Search(texts, "cat")


def test_rankings_are_reused_until_the_content_changes(tmp_path):
    settings = {"chunker": {"size": 30}}
    first, again = Search(ANIMALS, "cat", **settings), Search(ANIMALS, "cat", depth=3, **settings)
    assert (first.computed["rankings"], again.computed["rankings"], again.computed["chunkings"]) == (1, 0, 0)
    assert Search(ANIMALS | {"dog": "A cat, a cat!"}, "cat", **settings).ids == ["dog", "cat#0"]
    assert Search(ANIMALS, "cat", retriever={"b": 1}, **settings).scores != first.scores

    with sqlite3.connect(tmp_path / ".ragbench" / "cache.sqlite") as db:
        db.execute("UPDATE entries SET value = substr(value, 2)")
    db.close()
    mended = Search(ANIMALS, "cat", **settings)
    assert (mended.scores, mended.computed["rankings"], mended.computed["chunkings"]) == (first.scores, 1, 1)


def test_scifact_is_near_the_published_figure(data):
    run = ragbench.run({"dataset": str(data / "scifact"), "retrieval": {}}, out="run")
    assert run.metrics["ndcg@10"]["value"] == pytest.approx(0.6789, abs=0.01)


@pytest.mark.parametrize(("name", "language"), [("en", None), ("de", None), ("de", "german"), ("zh", None)])
def test_xquad_recall(data, name, language):
    retrieval = {"chunker": {"size": 800}, "retriever": {"language": language}}
    run = ragbench.run({"dataset": str(data / f"xquad-{name}"), "retrieval": retrieval}, out="run")
    assert run.metrics["recall@5"]["value"] >= 0.95


def test_a_library_installed_under_another_name_does_not_stop_a_search(monkeypatch):
    monkeypatch.setattr(reuse, "_LIBRARIES", ("numpy", "not-installed-under-this-name"))
    monkeypatch.setattr(reuse, "code_version", reuse.code_version.__wrapped__)
    assert Search({"a": "cat", "b": "dog"}, "dog").ids == ["b"]
