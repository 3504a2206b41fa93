"""Citations that resolve pass, those that dangle are named, and lookalikes are left alone."""

import json
from dataclasses import replace

import pytest

from ragbench.grading.checks import CitationSettings, check_answer
from ragbench.model import Passage, Row
from ragbench.text.markers import without_citations
from ragbench.text.sentences import sentence_spans

WINDOW = [
    Passage(
        "faq-17",
        "The fee is 40 euros. Refunds are paid to the original card.",
        url="https://www.shop.test/fees/",
    ),
    Passage("faq-18", "Parcels arrive within 30 days.[12] See https://post.test/track.", title="Delivery"),
    Passage("guides/returns.md#2", "Under Document 9, goods [sic] go back free.", doc="guides/returns.md"),
]


def grades(answer, window=WINDOW, *, abstained=False, citations=None, **settings):
    row = Row("a", "What does it cost?", contexts=window, answer=answer, citations=citations)
    return check_answer(row, CitationSettings(**settings), abstained=abstained)


def faults(answer, window=WINDOW, **options):
    return [(f.kind, f.text) for grade in grades(answer, window, **options).values() for f in grade.faults]


def cited(answer, window=WINDOW, **options):
    return [item["passage"] for item in grades(answer, window, **options)["citations_resolve"].details]


@pytest.mark.parametrize(
    "style",
    [
        *("[{}]", "[^{}]", "[^{}^]", "[[{}]]", "\\[{}\\]", "【{}】", "［{}］", "〔{}〕", "[#{}]", "[ {} ]"),
        *(
            "【{}†source】",
            "【4:{}†guide.pdf】",
            "[{}, p. 14]",
            "[doc{}]",
            "[S{}]",
            "[doc_{}]",
            "[Source {}]",
        ),
        *(
            "[Doc {}, page 3]",
            "[source: {}]",
            "[cite: {}]",
            "[citation:{}]",
            "[ID:{}]",
            "[来源{}]",
            "[see {}]",
        ),
        *("<cite>{}</cite>", "[Result {}]", "[Document {}: Fees]", "[引用{}]", "[참고 {}]", "Doc. {}"),
        *(
            "<sup>{}</sup>",
            "(Source: {})",
            "Source {}",
            "passage {}",
            "Document #{}",
            "Quelle {}",
            "fuente {}",
        ),
        *("文档{}", "문서 {}", "[{}](#note)"),
    ],
)
def test_numbered_styles(style):
    assert cited(f"It is so {style.format(2)}.") == [1]
    assert faults(f"It is so {style.format(2)}.") == []
    assert faults(f"It is so {style.format(7)}.") == [("dangling", style.format(7))]


@pytest.mark.parametrize(
    ("marker", "passages"),
    [
        *((marker, [0, 2]) for marker in ("\n**Sources:** 1, 3", "\n**Sources**: 1, 3", "\nCitations: 1, 3")),
        *(
            (marker, [0, 2])
            for marker in ("[1, 3]", "[1,3]", "[1; 3]", "[1][3]", "[1 and 3]", "【1，3】", "[1 3]")
        ),
        *((marker, [0, 2]) for marker in ("(passages 1 and 3)", "[Source 1, Source 3]", "(Sources 1, 3)")),
        *((marker, [0, 1, 2]) for marker in ("[1-3]", "[1–3]", "[1, 2-3]", "(passages 1 to 3)")),
        *(
            (marker, [0])
            for marker in (
                "[faq-17]",
                "[FAQ-17]",
                "(faq-17)",
                "(Source: faq-17)",
                "[^faq-17]",
                "\nSource: faq-17",
                "¹",
            )
        ),
        *(
            (marker, [0])
            for marker in ("[fees](https://shop.test/fees)", "http://shop.test/fees/?utm_source=x#top")
        ),
        *(
            (marker, [1])
            for marker in (
                "[Delivery]",
                "[２]",
                "`[2]`",
                "faq-18",
                "<https://post.test/track>",
                "[here](faq-18)",
            )
        ),
        *((marker, [2]) for marker in ("[guides/returns.md]", "[returns.md]", "[guides/returns.md#2]")),
        ("[faq-17, faq-18]", [0, 1]),
    ],
)
def test_lists_names_and_links(marker, passages):
    assert cited(f"It is so.{marker}") == passages
    assert faults(f"It is so {marker}.") == []


@pytest.mark.parametrize(
    "marker",
    [
        *(
            "[1, 4]",
            "[2-4]",
            "[3-1]",
            "[4]",
            "[99]",
            "[9999]",
            "[1-999999999]",
            "[12]",
            "[faq-19]",
            "faq-19",
            "Source: policy.pdf",
        ),
        *(
            "[faq_17]",
            "[policy.pdf]",
            "[kb-4]",
            "(Source: handbook)",
            "passages 1 and 5",
            "[guides/returns.md#3]",
        ),
        *("https://shop.test/prices", "[fees](https://shop.test/fee)", "[1](https://other.test/fees)"),
    ],
)
def test_these_dangle(marker):
    assert faults(f"It is so {marker}.") == [("dangling", marker)]
    assert grades(f"It is so {marker}.")["citations_resolve"].value == 0


@pytest.mark.parametrize(
    "answer",
    [
        "Parcels arrive within 30 days.[12]",
        "Under Document 9, goods go back.",
        "Goods [sic] go back, [and] it is [not] free [citation needed]. Dear [Name], tick [x] or [ ].",
        "Use `items[7]` or:\n```\nrows[9] = [5]\n```",
        "Then arr[7], x[5], my_list[9] and items[0] are read.",
        "The score lies in the range [0, 1], and y = [4, 5] or [[5, 6], [7, 8]].",
        "It is [(4 + 6) / 2] or [8] * 2.",
        "See Smith v Jones [2019] UKSC.",
        "We source 40 tonnes, and the report documents 12 cases of open source 3D work.",
        "The room is 40 m² and ![plan](https://img.test/a.png) shows it (roughly).",
        "It is fine (Delivery), see the [source code] (Source: provided context).",
    ],
)
def test_these_cite_nothing(answer):
    result = grades(answer)
    assert (result["citations_resolve"].value, result["citation_rate"].value) == (None, 0)


def test_a_number_after_a_worded_citation_is_still_a_figure():
    assert faults("According to Source 1, 45 euros is due.") == [("missing", "45 euros")]
    assert faults("Passage 7 states it, and passage 8 says so.") == [
        ("dangling", "Passage 7"),
        ("dangling", "passage 8"),
    ]


def test_only_the_window_counts():
    row = Row("a", contexts=WINDOW, window=1, answer="So [2] and [faq-18].")
    found = check_answer(row, CitationSettings(), abstained=False)["citations_resolve"].faults
    assert [(fault.text, fault.nearest) for fault in found] == [("[2]", "[1]"), ("[faq-18]", "faq-17")]


def test_numeric_and_one_word_ids():
    numeric = [Passage("4983", "a"), Passage("2019", "b"), Passage("0042", "c")]
    assert cited("So [4983], [2019], [0042] and [1].", numeric) == [0, 1, 2, 0]
    assert faults("So [2018] and [42].", numeric) == [("dangling", "[2018]"), ("dangling", "[42]")]
    words = [Passage("refunds", "a"), Passage("shipping", "b")]
    assert faults("It [was] so [refunds]. And so [warranty].", words) == [("dangling", "[warranty]")]


def test_zero_based_numbering():
    assert faults("So [0] and [3].") == [("zero_based", "[0]")]
    assert faults("So [0] and [3].", base=0) == [("dangling", "[3]")]
    assert cited("So [0] and [2].", base=0) == [0, 2]


def test_the_answers_own_reference_list_decides():
    answer = "It takes 30 days[^a] and 40 euros [7].\n\n[^a]: faq-18\n[7] Fees, https://shop.test/fees"
    assert faults(answer) == []
    assert cited(answer)[:2] == [1, 0]
    assert faults("So [1].\n\nSources:\n1. https://made-up.test/a") == [
        ("dangling", "https://made-up.test/a")
    ]


def test_own_pattern():
    pattern = r"<ref>(.+?)</ref>"
    assert cited("So <ref>1, 3</ref> <ref>faq-18</ref>.", pattern=pattern) == [0, 2, 1]
    assert faults("So <ref>8</ref>.", pattern=pattern) == [("dangling", "<ref>8</ref>")]
    assert faults("So {{2}} and {{8}}.", pattern=r"\{\{\d+\}\}") == [("dangling", "{{8}}")]


def test_structured_citations():
    sound = [
        1,
        "2",
        "[3]",
        "faq-17",
        {"id": "faq-18"},
        {"url": "https://shop.test/fees"},
        {"document_index": 0},
    ]
    assert cited("It is so.", citations=sound) == [0, 1, 2, 0, 1, 0, 0]
    for wrong in (4, "faq-99", {"id": "faq-99"}, {"document_index": 3}, {}, None):
        assert faults("It is so.", citations=[wrong]) == [("dangling", "")]
    assert faults("So.", citations=[{"id": "faq-17", "quote": "paid to the original card"}]) == []
    assert faults("So.", citations=[{"id": "faq-17", "quote": "paid in cash"}]) == [("misquoted", "")]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('It says "refunds are paid to the original card" [1].', []),
        ("It says “Refunds … [go] to the original card.” [1]", []),
        ('It says "refunds are paid in cash only" [1].', ["refunds are paid in cash only"]),
        (
            'Source 2 says: "Refunds are paid to the original card."',
            ["Refunds are paid to the original card."],
        ),
        ('It says "refunds are paid in cash only". It is so [1].', []),
        ('Read "The Great Guide to Refunds" on "cash" [1].', []),
        ('You could ask "may I have it back" [1].', []),
        ("Der Text sagt, dass „das Geld auf die Karte geht“ [1].", []),
    ],
)
def test_quotations(answer, expected):
    assert faults(answer) == [("misquoted", text) for text in expected]
    assert grades(answer)["citations_resolve"].value == 1


def test_a_figure_cited_to_the_wrong_passage():
    result = grades("The fee is 40 euros [2]. It takes 30 days [2].")["figures_in_context"]
    assert [(f.kind, f.text, f.nearest) for f in result.faults] == [("misplaced", "40 euros", "[1]")]
    assert result.value == 1
    assert faults("It is 40 euros and 30 days [1][2].") == []
    assert faults("It is 40 euros [1]. For those 40 euros, it takes 30 days [2].") == []
    assert faults("It is 40 euros. It takes 30 days. [2]") == []


def test_required():
    assert faults("It is so.") == []
    assert faults("It is so.", required=True) == [("uncited", "")]
    assert faults("I cannot say.", required=True, abstained=True) == []
    assert grades("It is so.", required=True)["citations_resolve"].value is None


def test_what_cannot_be_checked_is_not_applicable():
    answer = 'It is 45 euros, "paid to any old card" [1], https://shop.test/x.'
    assert [grade.value for grade in grades(answer, None).values()] == [None, 1, None]
    ids_only = [replace(passage, text=None, url=None) for passage in WINDOW]
    assert [(grade.value, grade.faults) for grade in grades(answer, ids_only).values()] == [
        (1, []),
        (1, []),
        (None, []),
    ]
    assert faults("It is 45 euros [1].", []) == [("dangling", "[1]"), ("missing", "45 euros")]


def test_blanking_keeps_offsets_and_prose():
    assert (
        without_citations("A [1], [b](http://c.d) (Source 2) [sic].")
        == "A    , [b              (        ) [sic]."
    )


@pytest.mark.parametrize("name", ["xquad-de", "xquad-zh", "squad2", "chunking", "scifact"])
def test_a_cited_extract_is_never_a_fault(data, name):
    with (data / name / "corpus.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"][:4000] for line, _ in zip(lines, range(12), strict=False)]
    for text in texts:
        window = [Passage("a", text), Passage("b", "Other things.")]
        for start, end in sentence_spans(text):
            assert faults(f"{text[start:end]} [1]", window, required=True) == [], text[start:end]


def test_names_as_models_shorten_them():
    window = [
        Passage("hr/staff_guide.pdf", "By the World Bank."),
        Passage("x", "b", title="Travel Policy 2024"),
    ]
    assert cited("(Source: Staff Guide, p. 3) (Source: Travel Policy) (Source: World Bank)", window) == [
        0,
        1,
        0,
    ]
    assert faults("(Source: Leave Policy)", window) == [("dangling", "(Source: Leave Policy)")]


def test_passages_that_carry_their_own_numbers():
    window = [Passage(text="[4] The fee is due.\n[5] Parcels are quick.")]
    assert faults("So [5] and [6].", window) == [("dangling", "[6]")]


def test_a_marker_is_one_fault():
    assert faults("So [7, 8].") == [("dangling", "[7, 8]")]
