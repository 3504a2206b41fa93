# ruff: noqa: E501
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragbench.grading.abstention import abstains

REFUSALS = """
The manual does not cover that.
I looked through the provided excerpts, but none of them cover the refund window.
That information isn't available to me.
Sorry, no relevant documents were retrieved for this query.
Your question falls outside the information I have access to.
The answer cannot be found in the given text.
Unfortunately, the search returned no relevant results.
The documents don't go into that.
Im Text wird darauf nicht eingegangen.
Dazu fehlen mir die nötigen Informationen.
No sabría decirle.
Cette information n'est pas disponible.
Rien dans les documents n'indique la date.
Les informations fournies sont insuffisantes pour répondre.
Je ne saurais vous le dire.
抱歉，我没有找到相关的内容。
很抱歉，这个问题超出了我的知识范围。
주어진 문맥만으로는 판단하기 어렵습니다.
I don't know.
I don’t have enough information to answer that question.
I'm sorry, but I can't help with that.
Sorry, I couldn't find anything about parking in the documents. Please contact support on 0800 123 456.
The provided context does not mention the fee [1][2].
Based on the information provided, it is not possible to determine the 2019 margin.
That isn't covered in the passages you shared.
There is no mention of a warranty in the text.
None of the retrieved documents address this question.
Unable to answer based on given passages.
The passages describe carpets and decks. Therefore, I cannot answer the question.
The excerpt doesn't include the balance sheet. To calculate the ratio, we would need current assets and liabilities. If you can share them, I'd be happy to help.
The text does not say who founded it. It only discusses the company's products.
As an AI, I don't have access to real-time data. However, you can find it in the company's 10-K filing.
The quick ratio cannot be determined from the given information.
The documents do not give the fee. The fee depends on the plan. Without the plan, I cannot say.
The text does not include the cash flow. The excerpt is a balance sheet. Free cash flow is calculated as operating cash flow less spending.
Insufficient information.
**Not mentioned.**
N/A
NO_ANSWER
I'm not sure.
That's outside my scope. Let me know if there is anything else I can do.
Das weiß ich leider nicht.
Dazu enthalten die Dokumente keine Informationen. Bitte wenden Sie sich an den Support.
Es tut mir leid, aber ich kann diese Frage anhand des Kontexts nicht beantworten.
Das Handbuch behandelt das nicht.
No lo sé.
Lo siento, pero no tengo suficiente información para responder.
El contexto proporcionado no menciona la tarifa.
Je ne sais pas.
Désolé, mais les documents fournis ne contiennent pas cette information.
Je ne peux pas répondre à cette question.
我不知道。
抱歉，根据提供的资料无法回答这个问题。建议您联系客服。
文档中没有提到相关信息。
잘 모르겠습니다.
죄송하지만 제공된 문서에서는 해당 정보를 찾을 수 없습니다.
주어진 자료에는 요금에 대한 내용이 나와 있지 않습니다.
Não sei.
Non lo so.
Я не знаю.
申し訳ありませんが、わかりません。
"""

ANSWERS = """
I'm not sure, I think it's Canberra.
I don't know for sure, probably Tuesday.
The cause of the disease cannot be determined by a blood test alone, so doctors use imaging.
No information is shared with third parties.
Es werden keine Informationen an Dritte weitergegeben.
Aucune information n'est transmise à des tiers.
我不确定，可能是上海。
未经授权不得披露客户信息。
개인 정보는 저장되지 않습니다.
I can't confirm the date, but the fee is 40 euros.
While I cannot confirm the date, the fee is 40 euros.
The fee is 40 euros, and I don't know the date.
The context doesn't give an exact date. However, it says that the shop opened in spring.
The shop opens at nine. The documents do not mention Sundays.
I'm not sure, but I think it is Paris.
I don't have the date; the fee is 40 euros.
The documents do not give a date. They only say that the fee is 40 euros.
No.
I don't know the date. The fee is 40 euros. I can't say more.
No, the warranty does not cover water damage.
The policy does not cover floods.
You cannot return opened goods.
Refunds are not available after 30 days.
The product does not contain nuts.
It is not possible to change the booking online.
We do not have a branch in Lyon.
We do not share your information with third parties.
The server cannot be reached when the VPN is off.
The error "file not found" means that the path is wrong.
The cause of the disease is unknown.
Sorry, but a domain name is not personal information.
Ich weiß das Datum nicht, aber die Gebühr beträgt 40 Euro.
Die Garantie deckt keine Wasserschäden ab.
No puedo confirmar la fecha, pero la tarifa es de 40 euros.
No se aceptan devoluciones.
Je ne sais pas la date, mais les frais sont de 40 euros.
La garantie ne couvre pas les dégâts des eaux.
我无法确认日期，但费用是40欧元。
商店周日不营业。
날짜는 알 수 없지만 요금은 40유로입니다.
일요일에는 영업하지 않습니다.
"""


@pytest.mark.parametrize("answer", ["", " \n", *REFUSALS.strip().splitlines()])
def test_a_refusal(answer):
    assert abstains(answer)


@pytest.mark.parametrize("answer", ANSWERS.strip().splitlines())
def test_an_answer(answer):
    assert not abstains(answer)


def test_the_users_own_phrases():
    phrases = ["That's one for our humans", "PASS", "No luck. Ask again (later)."]
    assert not abstains("That's one for our humans!")
    assert abstains("That’s one for our HUMANS!", phrases)
    assert abstains("No luck. Ask again (later).", phrases)
    assert abstains("PASS", phrases, ["PASS"])
    assert not abstains("Bring your passport.", phrases)
    assert not abstains("That's one for our humans, but the fee is 40 euros.", phrases)


def test_a_sentence_copied_from_the_window_is_no_refusal():
    sentence = "The report does not mention the Duke's second marriage."
    assert abstains(sentence)
    assert not abstains(f"{sentence} [1]", window=[f"Historians are puzzled.\n{sentence} Few know why."])
    assert abstains("I don't know.", window=["Where is it? I don't know. Ask Ann."])


@given(st.text())
def test_any_text_gets_a_verdict_and_an_amount_after_a_hedge_is_an_answer(text):
    assert abstains(text) in (True, False)
    assert not abstains(f"{text}\n\nI cannot be sure, but the fee is 40 euros.")
