"""`figures_in_context` in both directions: sound answers pass, and changed figures are named."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.grading.checks import CitationSettings, check_answer
from ragbench.model import Passage, Row

TABLE = "Revenue (in thousands)\n| | 2019 | 2018 |\n| Sales | $1,496 | $1,202 |\n| Other | (44) | 56 |"
SALES = "Sales were $50 million in 2019 and $40 million in 2018."


def grade(window, answer, question=""):
    row = Row("a", question, contexts=[Passage(text=window)], answer=answer)
    return check_answer(row, CitationSettings(), abstained=False)["figures_in_context"]


def cases(table):
    return [tuple(cell.strip() for cell in line.split(" :: ")) for line in table.strip().splitlines()]


# window :: an answer that holds :: one that does not :: the figure at fault
PAIRS = cases("""
It has 1,234,567 users. :: It has 1234567 users. :: It has 1,234,576 users. :: 1,234,576
It has 1 234 567 users. :: It has 1,234,567 users. :: It has 1,234,000,567 users. :: 1,234,000,567
It is CHF 1'250.50. :: It is 1,250.50 francs. :: It is 1,250.50 euros. :: 1,250.50 euros
The cost is ₹12,50,000. :: It is 12.5 lakh rupees. :: It is 12.5 crore rupees. :: 12.5 crore rupees
The rate is 1.234 in all. :: The rate is 1.23. :: The rate is 1234. :: 1234
The rate is 0.5 in all. :: The rate is .5 in all. :: The rate is 5 in all. :: 5
Revenue was $4,312,000. :: It was $4.3 million. :: It was $4.3 billion. :: $4.3 billion
Revenue was $4.3 million. :: It was $4,300,000. :: It was $4.3. :: $4.3
Revenue was $4.3 million. :: It was USD 4.3M. :: It was €4.3M. :: €4.3M
Revenue was £4.3bn. :: It was 4.3 billion pounds. :: It was £4.4bn. :: £4.4bn
The fee is $40. :: It is 40 dollars. :: It is $40 million. :: $40 million
The fee is US$40. :: It is $40. :: It is C$40. :: C$40
The fee is 40 €. :: It is EUR 40. :: It is 40%. :: 40%
It pays $50k. :: It pays $50,000. :: It pays $50 million. :: $50 million
It has 5m users. :: It has five million users. :: It has five billion users. :: five billion
It is 5 m long. :: It is 500 cm long. :: It is 5 million. :: 5 million
It has 40 employees. :: It has forty employees. :: It is 40%. :: 40%
It rose 40%. :: It rose by 40 per cent. :: It has 40 employees. :: 40
It rose 40%. :: It grew by 40%. :: It fell by 40%. :: 40%
It rose 2 percentage points. :: It rose 200 basis points. :: It rose 2%. :: 2%
The share is 0.25. :: The share is 25%. :: The share is 2.5%. :: 2.5%
Half of them left. :: 50% left. :: 60% left. :: 60%
One in five of them left. :: 20% left. :: 25% left. :: 25%
Two-thirds of them left. :: About 67% left. :: About 75% left. :: 75%
It has 43 rooms. :: It has about 40 rooms. :: It has 40 rooms. :: 40
It has 437 rooms. :: It has more than 400 rooms. :: It has more than 500 rooms. :: 500
It has 487 rooms. :: It has nearly 500 rooms. :: It has nearly 400 rooms. :: 400
It has 12,345 rooms. :: It has 12,300 rooms. :: It has 12,400 rooms. :: 12,400
It is 12.46% of it. :: It is 12.5%. :: It is 12.4%. :: 12.4%
It opened in 1994. :: It opened in the 1990s. :: It opened in 1990. :: 1990
It was -5°C. :: It was minus five degrees. :: It was 5°C. :: 5°C
It was 5°C. :: It was 41°F. :: It was −5°C. :: −5°C
It was 5°C. :: It was 5 degrees Celsius. :: It was 5°F. :: 5°F
Bake at 350F. :: Bake at 177 C. :: Bake at 350C. :: 350C
Bake at 350°F. :: Bake at 350°F (175°C). :: Bake at 350°F (220°C). :: 220°C
Growth was -2.5%. :: It fell by 2.5%. :: It grew by 2.5%. :: 2.5%
Output fell 2.5%. :: The change was -2.5%. :: The change was -3.5%. :: -3.5%
The result was -$30. :: It was a loss of $30. :: It was a profit of $30. :: $30
It is 5 km away, at gate 5. :: It is 3.1 miles away. :: It is 5 miles away. :: 5 miles
It takes 2 hours. :: It takes 120 minutes. :: It takes 2 days. :: 2 days
It takes 90 minutes. :: It takes 1 hour 30 minutes. :: It takes 1 hour 40 minutes. :: 1 hour 40 minutes
It takes an hour and a half. :: It takes 1.5 hours. :: It takes 2.5 hours. :: 2.5 hours
It takes 5 business days. :: It takes five days. :: It takes five weeks. :: five weeks
It lasts a year. :: It lasts 12 months. :: It lasts three years. :: three years
It lasts two years. :: It lasts 24 months. :: It lasts one year. :: one year
Take 500 mg. :: Take 0.5 g. :: Take 500 mcg. :: 500 mcg
It costs $10 per month. :: It costs $10/month. :: It costs $10 per year. :: $10
It goes at 60 mph. :: It goes at 97 km/h. :: It goes at 60 km/h. :: 60 km
It holds 2 TB. :: It holds 2,000 GB. :: It holds 2 GB. :: 2 GB
Smith, 45, said so. :: The 45-year-old said so. :: The 54-year-old said so. :: 54-year
Add 1½ cups. :: Add 1 1/2 cups. :: Add 1 1/4 cups. :: 1 1/4 cups
It is 3×10⁸ in all. :: It is 3e8 in all. :: It is 3 × 10^9 in all. :: 3 × 10^9
It costs $3-5 million. :: It costs $3 million to $5 million. :: It costs $3 to $6 million. :: $6 million
It takes 5 to 10 days. :: It takes 5–10 days. :: It takes at least 5 weeks. :: 5 weeks
It ran in 2019-20. :: It ran from 2019 to 2020. :: It ran from 2019 to 2021. :: 2021
The team has 5 members. :: The team has five members. :: The team has seven members. :: seven
It has two hundred and five rooms. :: It has 205 rooms. :: It has 250 rooms. :: 250
It has 12 eggs. :: It has a dozen eggs. :: It has twenty-one eggs. :: twenty-one
It has 2.5 million fans. :: It has two and a half million fans. :: It has half a million fans. :: half a million
She came third. :: She came 3rd. :: She came 4th. :: 4th
Due on 2020-03-05. :: Due on March 5, 2020. :: Due on May 3, 2020. :: May 3, 2020
Due on 5 March 2020. :: Due on 03/05/2020. :: Due on 5 April 2020. :: 5 April 2020
Due on March 5, 2020. :: Due in March 2020. :: Due on March 5, 2021. :: March 5, 2021
Due 5 March 2020 or 7 June 2021. :: Due on the 5th of March. :: Due 5 March 2021. :: 5 March 2021
Open 5-7 March. :: Open March 5 to March 7. :: Open until March 8. :: March 8
It shuts at 20:30. :: It shuts at 8:30 p.m. :: It shuts at 8:30 am. :: 8:30 am
Open 9:0-17:0. :: Open 9 AM to 5 PM. :: Open 9 AM to 6 PM. :: 6 PM
Open 9-5 pm. :: Open from 9:00 to 17:00. :: Open from 9:15 to 17:00. :: 9:15
It opens at 9 and shuts at noon. :: Open 9 am to 12 pm. :: Open 10 am to 12 pm. :: 10 am
It shuts at 8 PM. :: It shuts at eight o'clock. :: It shuts at nine o'clock. :: nine o'clock
Use version 3.10.2. :: Use v3.10. :: Use version 3.1. :: 3.1
Use Python 3.11 now. :: Use Python 3.11. :: Use Python 3.1. :: 3.1
Call +1 805-555-1234. :: Call (805) 555-1234. :: Call 805-555-1243. :: 805-555-1243
Call 0800 123 4567. :: Call 0800-123-4567. :: Call 0800 123 4568. :: 0800 123 4568
Order 12345678901234567890. :: Order 12345678901234567890. :: Order 12345678901234567891. :: 12345678901234567891
It uses GPT-4. :: It uses GPT 4. :: It uses GPT-5. :: GPT-5
The ratio is 3:1. :: The ratio is 3 to 1. :: The ratio is 4:1. :: 4:1
The fee is 40 euros. :: The fee is **40** euros. :: The fee is **40** dollars. :: 40** dollars
The fee is 1,234 euros. :: It is $1{,}234 \\text{ euros}$. :: It is $1{,}243$ euros. :: 1{,}243$ euros
The share is 42%. :: النسبة ٤٢٪ :: النسبة ٤٣٪ :: ٤٣٪
The share is 42%. :: ४२% :: ４３％ :: ４３％
Der Preis ist 1.250,50 Euro. :: The price is €1,250.50. :: Der Preis ist 1.205,50 Euro. :: 1.205,50 Euro
Der Preis ist 1.250 Euro. :: The price is 1,250 euros. :: Der Preis ist 1,25 Euro. :: 1,25 Euro
The price is 1,250 euros. :: Der Preis ist 1,250 Euro. :: Der Preis ist 125 Euro. :: 125 Euro
Der Umsatz ist 4,3 Mio. Euro. :: It is €4.3 million. :: Der Umsatz ist 4,3 Mrd. Euro. :: 4,3 Mrd. Euro
Die Frist ist 23 Tage. :: Die Frist ist dreiundzwanzig Tage. :: Die Frist ist fünf Tage. :: fünf Tage
Am 5. März 2020 um 20 Uhr. :: Am 05.03.2020 um 20:00 Uhr. :: Am 5. Mai 2020. :: 5. Mai 2020
Le prix est de 1 234,56 €. :: It is €1,234.56. :: Le prix est de 1 243,56 €. :: 1 243,56 €
Il a 2 millions d'euros. :: Il a deux millions d'euros. :: Il a 2 millions de dollars. :: 2 millions de dollars
Le délai est de 90 jours. :: Le délai est de quatre-vingt-dix jours. :: Le délai est de 90 mois. :: 90 mois
Ouvert le 1er février à 9 h. :: Le 1er février à 9h00. :: Le 1er décembre. :: 1er décembre
Son 2.000 millones de euros. :: It is 2 billion euros. :: Son 2 millones de euros. :: 2 millones de euros
El plazo es de 32 días. :: El plazo es de treinta y dos días. :: El plazo es de 32 años. :: 32 años
Es el 5 de marzo de 2020. :: It is March 5, 2020. :: Es el 6 de marzo de 2020. :: 6 de marzo de 2020
收入为430万元。 :: 收入为四百三十万元。 :: 收入为430亿元。 :: 430亿元
收入为3.5亿美元。 :: It was $350 million. :: 收入为3.5亿欧元。 :: 3.5亿欧元
增长了20%。 :: 增长了百分之二十。 :: 增长了百分之三十。 :: 百分之三十
期限是30天。 :: 期限是三十天。 :: 期限是三十年。 :: 三十年
于2020年3月5日下午3点开始。 :: 于2020-03-05 15:00开始。 :: 于2020年3月6日开始。 :: 2020年3月6日
重5千克。 :: 重5公斤。 :: 重5克。 :: 5克
单位：万元 收入 430 :: 收入为430万元。 :: 收入为430亿元。 :: 430亿元
매출은 1억 2천만 원입니다. :: 매출은 120,000,000원입니다. :: 매출은 1억 3천만 원입니다. :: 1억 3천만 원
요금은 50,000원입니다. :: 요금은 오만 원입니다. :: 요금은 5만 달러입니다. :: 5만 달러
기간은 30일입니다. :: It is 30 days. :: 기간은 30개월입니다. :: 30개월
오후 3시 30분에 시작합니다. :: 15:30에 시작합니다. :: 오전 3시 30분에 시작합니다. :: 오전 3시 30분
""") + [
    (TABLE, "Sales were $1.5 million.", "Sales were $1,496 million.", "$1,496 million"),
    (TABLE, "Sales were $1,496 thousand.", "Sales were €1,496 thousand.", "€1,496 thousand"),
    (TABLE, "Other was -44 thousand.", "Other was -56 thousand.", "-56 thousand"),
    (SALES, "In millions:\n| 2019 | $50 |", "In billions:\n| 2019 | $50 |", "$50"),
]

# window :: a right working :: a wrong one :: the figure at fault
WORKED = [
    (TABLE, "1,496 - 1,202 = 294 thousand", "1,496 - 1,202 = 295 thousand", "295 thousand"),
    (TABLE, "1,496 - 1,202 = $294,000", "1,496 - 1,202 = $294 million", "$294 million"),
    (TABLE, "1,202 - 1,496 = -294", "1,496 - 1,202 = -294", "-294"),
    (TABLE, "(1,496 - 1,202) / 1,202 × 100 = 24.5%", "(1,496 - 1,202) / 1,202 × 100 = 25.4%", "25.4%"),
    (TABLE, "(1,496 + 1,202 + 56) / 3 = 918", "(1,496 + 1,202 + 56) / 3 = 981", "981"),
    (TABLE, "It rose 24.46% (1,496 / 1,202 - 1).", "It rose 24.46%.", "24.46%"),
    (TABLE, "56 + (44) = 12", "56 + (44) = 13", "13"),
    (TABLE, "1,496 - 1,202 = 294\n294 / 1,202 = 24.5%", "1,496 - 1,202 = 294\n294 / 1,202 = 34%", "34%"),
    (TABLE, r"$\frac{1,496 - 1,202}{1,202} \approx 24.5\%$", r"$\frac{1,496}{1,202} \approx 24.5\%$", r"24.5\%"),
    (TABLE, "$1,496 (2019) minus $1,202 (2018) is $294.", "$1,496 (2019) minus $1,202 is $249.", "$249"),
    (TABLE, "\\[ 1,496 - 1,202 = 294 \\]\nSo **$294**.", "\\[ 1,496 - 1,202 = 294 \\]\nSo $924.", "$924"),
    (SALES, "50 - 40 = $10 million", "50 - 40 = €10 million", "€10 million"),
    (SALES, "From $40 million to $50 million, up 25%.", "From $40 million to $50 million, up 20%.", "20%"),
    (SALES, "They rose 25%, from $40 million to $50 million.", "They fell 25%, from $40 million to $50 million.", "25%"),
    (SALES, "$50 million and $40 million: $90 million in total.", "They were $90 million in total.", "$90 million"),
    (SALES, "$50 million and $40 million average $45 million.", "$50 million, $40 million, $45 million.", "$45 million"),
    ("Rent is $900 a month.", "$900 × 12 months = $10,800", "$900 × 12 months = $10,900", "$10,900"),
    ("Pay $200, less 15%.", "15% of $200 is $30.", "15% of $200 is $35.", "$35"),
    ("Pay $200, less 15%.", "$200 × (1 - 0.15) = $170", "$200 × (1 - 0.15) = $175", "$175"),
    ("60% stay.", "60% stay, and the other 40% go.", "60% stay, and the other 30% go.", "30%"),
    ("It ran from 1990 to 2005.", "From 1990 to 2005: 15 years.", "From 1990 to 2005: 16 years.", "16 years"),
    ("Red, green and blue.", "It has 3 colours: red, green and blue.", "It has 4 colours: red, green and blue.", "4"),
    ("Wash and dry.", "Take 2 steps:\n1. Wash.\n2. Dry.", "Take 3 steps:\n1. Wash.\n2. Dry.", "3"),
]  # fmt: skip


@pytest.mark.parametrize(("window", "sound", "changed", "at_fault"), PAIRS + WORKED)
def test_sound_answer_passes_and_changed_figure_is_named(window, sound, changed, at_fault):
    passed, failed = grade(window, sound), grade(window, changed)
    assert (passed.value, passed.faults) == (1, [])
    assert (failed.value, [fault.text for fault in failed.faults]) == (0, [at_fault])
    assert changed[failed.faults[0].start : failed.faults[0].end] == at_fault


@pytest.mark.parametrize(("window", "sound", "changed", "at_fault"), [p for p in PAIRS if not p[2].isascii()])
def test_decomposed_accents_read_the_same(window, sound, changed, at_fault):
    sound, changed, at_fault = (unicodedata.normalize("NFD", text) for text in (sound, changed, at_fault))
    assert grade(window, sound).value == 1
    assert [fault.text for fault in grade(window, changed).faults] == [at_fault]


@pytest.mark.parametrize(
    "answer",
    [
        "1. Wash it.\n2. Dry it.\n3) Fold it.",
        "### 1. Wash\nWell.\n### 2. Dry\n**3.** Fold",
        "Step 1: wash. Step 2: dry, then repeat steps 1-2.",
        "Option 1: wash\nOption 2: dry",
        "You should (1) wash it and (2) dry it.",
        "1.1 Washing\n1.2 Drying",
        "| # | Task |\n|---|---|\n| 1 | Wash |\n| 2 | Dry |",
        "1、清洗\n2、晾干",
        "Wash it [1], as passage 1 and Source 1 say.",
        "Here is a summary in 80 words: wash it.",
        "Wash it. (Word count: 2)",
        "I am not 100% sure, but see Source 1, page 14.",
        "One of the two ways is to wash it. No one minds thousands of washes.",
        "Run `sleep(30)`, or:\n```sh\nwash --turns 12\n```",
        "Write to help24@example.org about COVID-19, H2O or B12. We answer 24/7.",
        "Wash it [1].\n\nSources:\n[1] Smith (2019). Washing, 12(3), 45-67.",
        "这一点十分重要，万一有一些问题，千万不要一起洗。",
        "Es ist ein guter Weg, und man muss auf die Farbe acht geben.",
        "이 일은 만약 사이가 좋으면 오늘 세탁합니다.",
    ],
)
def test_these_state_no_figure(answer):
    assert grade("Wash it well.", answer).value is None


@pytest.mark.parametrize(
    "answer", ["42.", "42. That is the fee.", "`42`", "- 42", "It is [1] 42", "Plan 42: yes"]
)
def test_a_lone_number_is_not_taken_for_numbering(answer):
    assert [fault.text for fault in grade("The fee is 40.", answer).faults] == ["42"]


def test_each_figure_has_a_status():
    answer = "Sales were $1,496, about $1.5 million; 1,496 - 1,202 = 294, in 77 shops."
    found = [(answer[item["start"] : item["end"]], item["status"]) for item in grade(TABLE, answer).details]
    assert found == [
        *[("$1,496", "found"), ("$1.5 million", "rounded"), ("1,496", "found")],
        *[("1,202", "found"), ("294", "derived"), ("77", "missing")],
    ]


def test_an_invented_operand_derives_nothing():
    assert [fault.text for fault in grade(TABLE, "1,496 - 1,300 = 196").faults] == ["1,300", "196"]


def test_the_question_and_the_history_count_as_sources():
    assert (
        grade("Tickets are $40.", "3 tickets × $40 = $120", question="How much for three tickets?").value == 1
    )
    row = Row("a", history=[{"role": "user", "content": "I am 67."}], contexts=[], answer="At 67, yes.")
    assert check_answer(row, CitationSettings(), abstained=False)["figures_in_context"].value == 1


def test_the_nearest_figure_is_about_the_same_thing():
    window = "Since 2019, parking is 44 euros for 45 days. The entry fee is 40 euros."
    assert grade(window, "The entry fee is 45 euros.").faults[0].nearest == "40 euros"


@given(
    st.integers(1, 10**12),
    st.integers(1, 10**12),
    st.sampled_from(["{}", "{:,}"]),
    st.sampled_from(["{}", "{:,}"]),
)
def test_whole_numbers_match_by_value(held, stated, one_form, other_form):
    stated += stated % 10 == 0  # Trailing zeros may be a rounding.
    window = f"The town has {one_form.format(held)} houses."
    assert grade(window, f"It has {other_form.format(held)} houses.").value == 1
    assert grade(window, f"It has {other_form.format(stated)} houses.").value == (held == stated)


PIECES = [
    *"0123456789" * 2,
    *" .,-/:%$€()[]+=×^\n万년월",
    " million",
    " km",
    " March ",
    " pm",
    "two ",
    " to ",
    "**",
    "e",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_text_is_always_borne_out_by_itself(text):
    assert grade(f"It is {text} now.", f"It is {text} now.").faults == []
    for fault in grade("Nothing.", text).faults:
        assert fault.text == text[fault.start : fault.end] != ""


def test_a_long_answer_against_a_long_window():
    window = " ".join(f"Item {chr(97 + n % 26)} weighs {3 * n + 1001} kg." for n in range(3000))
    answer = " ".join(f"It weighs {3 * n + 1001} kg." for n in range(0, 3000, 3)) + " It weighs 5,556 kg."
    assert [fault.text for fault in grade(window, answer).faults] == ["5,556 kg"]
