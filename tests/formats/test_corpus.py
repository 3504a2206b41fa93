"""Corpora from rows and folders, and data sets."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from row_files import save_csv, saved
from support import write_jsonl

import ragbench
from ragbench import RagbenchError
from ragbench.formats.corpus import read_corpus
from ragbench.formats.datasets import read_dataset
from ragbench.formats.options import InputSettings
from ragbench.model import Document, Gold


def texts(source, notes=None, **options):
    corpus = read_corpus(source, InputSettings(**options), note=(notes if notes is not None else []).append)
    return {name: document.text for name, document in corpus.items()}


DOCUMENTS = {"007": " Cafe\u0301, open.\n", "7": "Two"}
RECORDS = [{"id": name, "text": text} for name, text in DOCUMENTS.items()]


@pytest.mark.parametrize(
    "save",
    [
        lambda: write_jsonl("corpus.jsonl", RECORDS),
        lambda: (
            write_jsonl(
                "beir/corpus.jsonl", [{"_id": n, "title": "", "text": t} for n, t in DOCUMENTS.items()]
            ).parent
        ),
        lambda: save_csv("corpus.csv", [["Doc ID", "Content"], *DOCUMENTS.items()]),
        lambda: pd.DataFrame(RECORDS),
        lambda: DOCUMENTS,
        lambda: {name: {"text": text} for name, text in DOCUMENTS.items()},
        lambda: [Document(name, text) for name, text in DOCUMENTS.items()],
    ],
)
def test_a_corpus_of_rows_keeps_its_text_exactly(save):
    assert texts(save()) == DOCUMENTS


def test_a_corpus_with_columns_of_its_own():
    records = [{"meta": {"key": 1}, "words": "x"}]
    with pytest.raises(RagbenchError, match=r"row 1: a document needs \"id\".*--map id=COLUMN"):
        texts(records)
    assert texts(records, map={"id": "meta.key", "text": "words"}) == {"1": "x"}


def test_two_texts_for_one_id_and_no_documents_are_refused():
    with pytest.raises(RagbenchError, match="row 2: an earlier document has the id 'a'"):
        texts([{"id": "a", "text": "x"}, {"id": "a", "text": "y"}])
    with pytest.raises(RagbenchError, match="holds no documents"):
        texts(saved("corpus.jsonl", ""))


def test_a_folder_names_documents_by_path_and_names_what_it_skips():
    files = {"b.md": "# B\n", "a/cafe\u0301.TXT": "A", "old.txt.gz": gzip.compress(b"Old"), "empty.md": " \n"}
    for name, content in (files | {"logo.png": b"\x89PNG", ".git/HEAD.md": "x"}).items():
        saved(f"docs/{name}", content)
    Path("docs/a/loop").symlink_to("..")
    notes = []
    assert list(texts("docs", notes).items()) == [
        ("a/café.TXT", "A"),
        ("b.md", "# B\n"),
        ("old.txt.gz", "Old"),
    ]
    assert [note.rpartition(": ")[2] for note in notes] == ["empty.md.", "logo.png."]


def test_offsets_mean_the_same_on_a_windows_checkout():
    text = "# Fees\n\nSee below.\n\nThe fee is 40 euros.\n"
    saved("lf/a.md", text)
    saved("crlf/a.md", "\ufeff" + text.replace("\n", "\r\n"))
    assert texts("crlf") == texts("lf") == {"a.md": text}


def test_a_document_in_another_encoding_is_named():
    saved("docs/a.txt", "café".encode("cp1252"))
    with pytest.raises(RagbenchError, match=r"a\.txt: not UTF-8.*--encoding"):
        texts("docs")
    assert texts("docs", encoding="cp1252") == {"a.txt": "café"}


def test_html_gives_what_a_reader_sees():
    page = """<!doctype html><title>Fees &amp; fares</title><style>p {color: red}</style>
    <h1>Fees</h1><!-- draft --><![odd]><p>The fee is <b>4</b>0
    euros.<br>Pay&nbsp;now.<table><tr><td>12<td>34<tr><td>5</td> <td>6</td></table>
    <svg><title>icon</title></svg><pre> a\n  b</pre><ul><li>one<li>two</ul>end"""
    [document] = read_corpus(saved("docs/a.html", page).parent, note=print).values()
    assert document.title == "Fees & fares"
    assert (
        document.text
        == "Fees\n\nThe fee is 40 euros.\nPay\xa0now.\n\n12\t34\n5\t6\n\n a\n  b\n\none\ntwo\n\nend"
    )


def test_a_pdf_that_a_browser_printed(browser):
    pytest.importorskip("pypdf")
    page = browser.new_page()
    page.set_content("<p>The toll is 40 euros.</p><p style='break-before: page'>Second page.</p>")
    saved("docs/tolls.pdf", page.pdf())
    page.set_content("")
    saved("docs/scan.pdf", page.pdf())
    notes = []
    assert " ".join(texts("docs", notes)["tolls.pdf"].split()) == "The toll is 40 euros. Second page."
    assert "scan.pdf" in notes[0]
    saved("docs/cut.pdf", b"%PDF-1.4")
    with pytest.raises(RagbenchError, match=r"cut\.pdf: cannot be read as PDF"):
        texts("docs")


@pytest.fixture
def beir():
    write_jsonl("beir/corpus.jsonl", [{"_id": "d1", "title": "Fees", "text": "The fee is 40."}])
    write_jsonl("beir/queries.jsonl", [{"_id": n, "text": f"Fee {n}?", "metadata": {}} for n in "123"])
    saved("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\n2\td1\t2\n")
    saved("beir/qrels/dev.tsv", "query-id\tcorpus-id\tscore\n1\td1\t1\n9\td1\t1\n")
    return "beir"


def test_only_judged_queries_belong_to_a_beir_split(beir):
    corpus, [case] = read_dataset(beir, None, note=print)
    assert corpus == {"d1": Document("d1", "The fee is 40.", "Fees")}
    assert (case.id, case.question, case.gold, case.needs) == ("2", "Fee 2?", [Gold("d1", 2)], "any")


@pytest.mark.parametrize(("split", "words"), [("train", "one of: dev, test"), ("dev", "lacks: 9")])
def test_a_beir_split_that_cannot_be_read(beir, split, words):
    with pytest.raises(RagbenchError, match=words):
        read_dataset(beir, split, note=print)


def test_a_folder_of_ours_in_any_format():
    saved("set/corpus/a.md", "A")
    with pytest.raises(RagbenchError, match=r"holds no cases\.jsonl"):
        read_dataset("set", None, note=print)
    saved("set/cases.csv", "question,gold\nQ,a.md")
    corpus, [case] = read_dataset("set", None, note=print)
    assert (list(corpus), case.gold) == (["a.md"], [Gold("a.md")])


def test_squad_runs_as_it_is():
    def asked(name, question, *answers, **more):
        return {
            "id": name,
            "question": question,
            "answers": [{"text": t, "answer_start": s} for t, s in answers],
            **more,
        }

    paragraphs = [
        {"context": "The shop opens at 9.", "qas": [asked("shifted", "When does the shop open?", ("9", 3))]},
        {
            "context": "The fee is 40 euros.",
            "qas": [
                asked("fee", "What is the fee?", ("40 euros", 11), ("40", 11), ("40", 11)),
                asked("tax", "What is the tax?", is_impossible=True),
            ],
        },
    ]
    path = saved(
        "dev.json", json.dumps({"version": "v2.0", "data": [{"title": "Shop", "paragraphs": paragraphs}]})
    )
    _, (shifted, fee, tax) = read_dataset(path, None, note=print)
    assert (fee.gold, fee.reference, fee.slice) == ([Gold("Shop", 1, 33, 41)], ["40 euros", "40"], "Shop")
    assert (shifted.gold, tax.answerable) == ([Gold("Shop", quote="9")], False)
    recall = ragbench.run({"dataset": str(path), "retrieval": {}}, out="run").metrics["recall@1"]
    assert (recall["value"], recall["n"]) == (1, 2)
    assert ragbench.validate(path).documents == 1


def test_scifact(data):
    corpus, cases = read_dataset(data / "scifact", None, note=print)
    assert (len(corpus), len(cases)) == (5183, 300)
