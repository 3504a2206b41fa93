"""How answers decline, by language. Patterns read folded text: lower case, without accents, `n't` as ` not`."""

# ruff: noqa: E501

_SOURCE = (
    r"(?:contexts?|passages?|documents?|documentation|docs|texts?|sources?|excerpts?|extracts?|snippets?"
    r"|articles?|manuals?|handbooks?|guides?|faqs?|materials?|information|data|evidence|content|results"
    r"|knowledge base|filings?|reports?|statements?|tables?|paragraphs?|sections?|records|notes|transcripts?)"
)
_GIVEN = r"(?:provided|given|supplied|retrieved|shared|available|attached|above)"
_FACTS = (
    r"(?:information|info|details?|data|context|answers?|mention|knowledge|specifics|insights?|instructions"
    r"|figures?|numbers?|records?|references?|indication)"
)
_TELL = r"(?:say|state|mention|specify|tell|indicate|discuss|address|describe|explain|answer|talk|detail|disclose|go into|touch on)"
_HOLD = (
    r"(?:contain|include|provide|cover|give|offer|have|list|show|present|hold|reveal|identify|outline|name)"
)
_TOLD = r"(?:mentioned|specified|stated|provided|given|available|included|covered|found|addressed|listed|discussed|disclosed|described|present|shown|contained|detailed|clear|answered)"
_FIND_OUT = (
    r"(?:answer|determine|say|tell|find|locate|confirm|verify|calculate|compute|assess|identify|ascertain"
    r"|conclude|infer|derive|know|establish|evaluate)"
)
_CANNOT = r"(?:can ?not|could not|unable to|not able to|not be able to|not in a position to)"


def _within(most: int) -> str:
    """Up to `most` words between two parts of a phrase."""
    return rf"(?:[ ,]+[^ ,]+){{0,{most}}}?,? "


_ENGLISH = [
    rf"\bi(?:'m|'ve)?{_within(2)}{_CANNOT}{_within(2)}(?:{_FIND_OUT}|help|assist|provide|give|explain|respond|access|offer|comment|share|advise|speak|see|do|fulfil+|comply)\b(?! you that| enough)",
    rf"\b(?:we|one)(?:'re)?{_within(1)}{_CANNOT}{_within(1)}(?:{_FIND_OUT}|provide{_within(3)}{_FACTS})\b",
    rf"^(?:\W|sorry|unfortunately)*{_CANNOT}{_within(1)}(?:{_FIND_OUT}|help|assist|provide|be (?:answered|determined))\b",
    rf"\bi{_within(1)}(?:do|did) not{_within(1)}(?:know|have|see|find|possess|recall)\b",
    rf"\bwe{_within(1)}do not{_within(1)}(?:know|have{_within(3)}{_FACTS})\b",
    rf"\bi(?:'ve)?{_within(1)}(?:(?:have|found|see|find) (?:no|nothing)|lack)\b(?! doubt)",
    r"\bi(?:'m| am)(?: \w+)? (?:not (?:\w+ )?(?:sure|certain|aware|familiar)|unsure|unaware|uncertain)\b",
    r"\bi(?:'ll| will| must| have to) (?:have to )?(?:respectfully )?(?:decline|not (?:answer|speculate|guess))",
    rf"\b{_SOURCE}{_within(6)}(?:(?:do|does|did) not|fails? to|never){_within(3)}{_TELL}s?\b",
    rf"\b{_SOURCE}(?: (?:that |which )?(?:you|i|we)\S*(?: \w+){{1,3}}| {_GIVEN}(?: \w+){{0,3}})? (?:(?:do|does|did) not|fails? to){_within(3)}(?:{_HOLD}|allow (?:me|us))\b",
    rf"\b(?:do|does|did) not{_within(3)}{_HOLD}{_within(3)}(?:information|details|data) (?:\w+ )?(?:about|on|regarding|needed|required|necessary|to (?:{_FIND_OUT}))\b",
    rf"\b(?:it|they|this) (?:do|does) not{_within(1)}(?:say|mention|specify)\b",
    rf"\b{_SOURCE}{_within(2)}(?:(?:{_HOLD}|{_TELL}|make)s? (?:no|nothing)|lacks?|(?:is|are) (?:silent|insufficient|not (?:enough|sufficient)))\b",
    rf"\b(?:(?:none|neither) of|nothing in|nowhere in){_within(3)}{_SOURCE}\b",
    rf"\b(?:none|neither) of (?:them|these|those){_within(1)}(?:{_TELL}|cover)\w*|\b(?:search|query|retrieval){_within(2)}(?:returned|found|yielded) no(?:thing)?\b",
    rf"\b(?:not|cannot|never|nowhere){_within(3)}(?:{_TOLD}|appear|something){_within(2)}(?:in|by|within|from){_within(4)}{_SOURCE}\b",
    rf"\bnot (?:in|part of) (?:the|these|my|your|our){_within(2)}{_SOURCE}\b",
    rf"\b(?:information|answer|details?|that|this)(?: is| are| was|'s) (?:not{_within(1)}{_TOLD}(?: to me| here)?\W*$|unavailable\W*$|missing\W*$)",
    r"\b(?:is|are|was|were) not (?:explicitly |directly )?(?:mentioned|specified|stated)\b",
    r"(?:\bthere(?: is| are|'s| was| seems to be| appears to be)|^\W*(?:sorry\W+)?) ?(?:no|not (?:any|enough))(?: \w+){0,2} (?:information|info|mention|answer|context|details)\b(?! (?:is|are|will be)(?: ever)? (?:shared|stored|sold|sent|collected|kept|logged|lost))",
    rf"\bno{_within(2)}(?:{_FACTS}|{_SOURCE}){_within(6)}(?:found|provided|given|available|retrieved|in the(?: \w+)? {_SOURCE})\b",
    r"\b(?:insufficient|not enough|not sufficient)(?: \w+)? (?:information|context|data|details|evidence)(?:\W*$| (?:to|in|is|was|provided|available|here)\b)",
    rf"\b(?:not possible|impossible|no way) (?:for me )?to{_within(1)}(?:{_FIND_OUT}|(?:provide|give){_within(3)}(?:answer|figure|response))\b",
    rf"\bcan ?not be{_within(1)}(?:answered|determined|calculated|computed|inferred|ascertained|derived|confirmed)\b(?! by (?!the|me|th[ie]s))",
    r"\b(?:outside|beyond|out of)(?: of)? (?:my (?:\w+ )?(?:scope|knowledge|expertise)|the scope of (?:the|my|what|this))|\b(?:question|that|this) (?:is|falls|lies|goes) (?:outside|beyond) (?:the (?:\w+ )?(?:information|context|documents)|what i)\b",
    rf"\b(?:unclear|not clear) (?:from|based on){_within(2)}{_SOURCE}\b",
    rf"^\W*(?:answer\W+)?(?:n/a|unknown|unanswerable|no[ _](?:answer|idea|comment|results?)|not[ _](?:sure|known|applicable|answerable|{_TOLD})|do not know|idk|insufficient_\w+)\W*$",
]

_QUELLE = (
    r"(?:kontext|dokument|text|passage|quelle|unterlagen|handbuch|auszug|abschnitt|informationen|artikel)\w*"
)
_GERMAN = [
    r"\b(?:ich weiss|weiss ich)\b.{0,40}\bnicht\b|\bkeine ahnung|\b(?:ich bin|bin ich) (?:mir )?(?:\w+ )?nicht (?:sicher|in der lage)",
    r"\b(?:ich (?:kann|konnte)|(?:kann|konnte) ich|lasst sich|lassen sich)\b.{0,120}\b(?:nicht|nichts|keine?n?)\b.{0,60}(?:beantworten|sagen|finden|helfen|geben|bestatigen|ermitteln|entnehmen|bestimmen|nennen|machen|feststellen|berechnen|ableiten)",
    r"\b(?:keine|keinerlei|nicht genug|nicht genugend|nicht uber)(?: \w+){0,2} (?:informationen|information|angaben?|auskunft|antwort|hinweise)\b(?!(?: \w+){0,3} (?:weitergegeben|weiter\W*$|gespeichert|erhoben|ubermittelt|verkauft))",
    r"\b(?:mir fehl\w+|fehl\w+ mir)\b.{0,40}(?:information|angaben|daten|kontext)",
    rf"\b{_QUELLE}\b.{{0,80}}\b(?:nicht|nichts)\b.{{0,30}}(?:erwahnt|genannt|angegeben|enthalten|hervor|behandelt|beschrieben|zu finden|beantwortet|eingegangen|thematisiert)",
    rf"\b{_QUELLE} (?:\w+ )?(?:sagt|sagen|erwahn\w+|nenn\w+|behandel\w+|enthalt\w*|steht|beantworte\w+|reich\w+)\b.{{0,60}}\b(?:nicht|nichts|keine?n?)\b",
    rf"\bsteht (?:\w+ )?nichts? (?:in|im)(?: \w+){{0,2}} {_QUELLE}|\bnicht beantwortet werden|\bmir (?:\w+ )?nicht (?:bekannt|vor)\b|\bich habe (?:\w+ ){{0,2}}nichts\b.{{0,40}}gefunden",
]

_FUENTE = r"(?:contextos?|documentos?|documentacion|textos?|pasajes?|fuentes?|manual|fragmentos?|informacion|informacoes|articulos?)"
_SPANISH_AND_PORTUGUESE = [
    r"(?:^\W*|, |\byo |\beu )(?:no|nao) (?:lo )?sei?(?:\W*$|,| (?:la respuesta|a resposta|cual|cuando|cuant\w+|quien|donde|como|si|que|qual)\b)|\bno lo se\b|\bno estoy segur|\bdesconozco\b|\bno sabria\b|\bno tengo (?:ni )?idea",
    r"\b(?:no|nao) (?:\w+ )?(?:puedo|pude|he podido|posso|consigo|consegui|es posible|e possivel|se puede|soy capaz de) (?:\w+ )?(?:respond|contest|determin|encontr|ayud|ajud|confirm|deci|proporcion|dar|saber|calcul|ofrec|fornec)",
    r"\b(?:no|nao) (?:tengo|dispongo|cuento|encuentro|encontre|he encontrado|se encontro|hay|tenho|encontrei|ha|se proporciona)\b.{0,30}\b(?:informac|datos?\b|dados\b|respuesta|resposta|detalles|mencion|nada)",
    rf"\b{_FUENTE}(?: \w+){{0,3}} (?:(?:no|nao) (?:\w+ )?(?:menciona|contien|contem|especifica|indica|dice|inclu|proporciona|cubre|aborda|ofrece|responde|habla|fornece|es suficiente|esta disponible)|es insuficiente)",
    rf"\b(?:no|nao) (?:se (?:menciona|especifica|indica|encuentra)|aparece|figura|consta|esta)\b.{{0,80}}\b(?:en|no|nos)(?: \w+){{0,2}} {_FUENTE}|\bno se (?:menciona|especifica)n?\b",
]

_SOURCE_FR = r"(?:contexte|documents?|documentation|textes?|passages?|sources?|manuel|extraits?|informations?|articles?)"
_FRENCH = [
    r"\bje (?:ne (?:le )?(?:sais|connais|dispose|trouve|vois)|n'en sais|ne suis pas (?:sure?|certaine?|en mesure|capable))\b|\bje l'ignore|\bj'ignore\b|\baucune idee|\bje ne saurais\b",
    rf"\brien dans(?: \w+){{1,2}} {_SOURCE_FR}|\b{_SOURCE_FR}(?: \w+)? (?:est|sont) insuffisant|\b(?:cette information|la reponse) n'est pas (?:disponible|indiquee|fournie)\W*$",
    r"\b(?:je ne (?:peux|pourrai\w*)|je n'ai (?:\w+ )?pas pu|impossible d[e']|pas possible d[e']|ne permet\w* pas d[e']).{0,40}(?:repondre|determiner|trouver|aider|dire|confirmer|fournir|donner|savoir|calculer)",
    r"\b(?:je n'ai|il n'y a) (?:\w+ )?(?:pas|aucune?|rien)\b.{0,30}(?:information|donnee|reponse|trouve|detail|element|mention|acces)|\baucune (?:information|mention)(?!\w* (?:\w+ )?(?:n'est|ne sera) (?:transmis|partag|stock|collect|conserv|vendu))",
    rf"\b{_SOURCE_FR}(?: \w+){{0,3}} (?:ne |n')(?:\w+ )?(?:mentionn|conti|precis|indiqu|di[ts]|fourni|couvr|abord|trait|parl|donn|repond|specifi|suffi)\w* (?:pas|aucun|rien)",
    rf"\b(?:n'(?:est|apparait)|ne (?:sont|figure\w*|se trouve\w*)) pas\b.{{0,40}}\bdans(?: \w+){{0,2}} {_SOURCE_FR}|\bpas (?:mentionne|precise)e?s?\b",
]

_ITALIAN_DUTCH_RUSSIAN = [
    r"\bnon (?:lo )?so\b|\bnon (?:posso|sono in grado di|e possibile) (?:rispondere|determinare|aiutar)|\bnon (?:ho|dispongo|conten\w+|contiene|fornisc\w+|ci sono)\b.{0,30}informazion",
    r"\b(?:ik weet|weet ik) (?:\w+ ){0,2}niet\b|\bgeen informatie\b|\b(?:ik kan|kan ik)\b.{0,60}\bniet (?:beantwoorden|vinden)",
    r"\bне знаю\b|\bне (?:могу|удалось) (?:\w+ )?(?:ответить|наити|сказать|помочь)|\b(?:нет|недостаточно|не содерж\w+) (?:\w+ )?(?:информации|данных|сведении|ответа)",
]

_ZILIAO = (
    "(?:文档|文檔|文件|资料|資料|上下文|文本|段落|材料|手册|手冊|文章|文中|原文|内容|內容|信息|資訊|知识库)"
)
_CHINESE = [
    r"(?:我|^\W*|抱歉,?)[也并並还]?(?:不知道|不清楚|不确定|不確定|不太清楚|不太确定|不了解)",
    r"(?:无法|無法|没法|没有办法|不能|难以|不足以)[^,。]{0,20}(?:回答|作答|解答|确定|確定|得知|判断|判斷|答案)|我[^,。]{0,4}(?:无法|無法|不能)",
    r"(?:没有|沒有|未(?![经經])能?|找不到|缺乏|缺少|不包含|暂无)[^,。]{0,30}(?:信息|資訊|资料|資料|答案|相关的?内容)|超出了?我[^,。]{0,8}(?:范围|範圍)|(?:信息|資訊|资料)不足",
    rf"{_ZILIAO}[^,。]{{0,6}}(?:没有|沒有|未|没|不)[^,。]{{0,4}}(?:提到|提及|说明|說明|涉及|提供|包含|涵盖|给出|记载|介绍|找到)|未提及",
]

_JARYO = "(?:문서|자료|문맥|맥락|본문|지문|텍스트|매뉴얼|설명서|컨텍스트|정보|내용)"
_KOREAN_AND_JAPANESE = [
    r"모르겠|모릅니다|몰라요|알지 못(?:합|해|하)|알 수가? ?없|확실하지 않",
    r"(?:답변|대답|답|안내|도와|말씀)[^.]{0,8}(?:수가? ?없|어렵|어려|불가)|(?:판단하|확인하|알)기[가는]? ?어[렵려]|(?:찾을|확인할|판단할|확인해 드릴) 수가? ?없|찾지 못(?:했|하였)",
    r"(?:정보|언급|내용|자료)[가는은이을를도]? ?(?:(?!저장|수집|공유|판매|전송)[^ .]+ ){0,2}(?:없|부족|않)",
    rf"{_JARYO}[^.]{{0,50}}(?:나와|언급|명시|포함|기재|제공|다루|확인)[^.]{{0,8}}않",
    r"(?:わかり|分かり|存じ)ません|(?:お答え|回答|判断|確認)(?:すること[はが])?でき(?:ません|かね)|(?:情報|記載|記述|言及)[^。]{0,12}(?:ありません|いません|見つかりません)",
]

# Each set of refusals, after words of which all of them hold one. Most sentences need no search at all.
REFUSALS = {
    "no not cannot nothing none neither never nowhere unable impossible insufficient unsure unaware uncertain unclear unknown unanswerable unavailable missing lack lacks fail fails silent decline scope beyond outside idk n": _ENGLISH,
    "nicht nichts kein keine keinen keinerlei fehlen fehlt": _GERMAN,
    "no nao desconozco insuficiente": _SPANISH_AND_PORTUGUESE,
    "ne pas aucune rien ignore impossible insuffisant insuffisants insuffisante insuffisantes": _FRENCH,
    "non niet geen не нет недостаточно": _ITALIAN_DUTCH_RUSSIAN,
}
UNSPACED_REFUSALS = [*_CHINESE, *_KOREAN_AND_JAPANESE]

# What follows one of these may be the answer that a hedge led up to.
CONTRAST = (
    r"(?i)\b(?:but|however|nevertheless|nonetheless|that said|though|although|aber|jedoch|allerdings|pero"
    r"|sin embargo|no obstante|aunque|mais|cependant|toutefois|n[eé]anmoins|por[eé]m|tuttavia|maar|но|однако)\b"
    r"|但是?|不过|不過|然而|可是|하지만|그러나|다만|지만|으나|しかし|ただし|(?<=ません)が"
    r"|,(?= (?:i think|i believe|my (?:best )?guess is|(?:it(?:'s| is) )?(?:probably|most likely)|vermutlich"
    r"|wahrscheinlich|creo que|probablemente|probablement) (?!because|you|weil|porque|parce))|,(?=可能是|应该是|大概是)"
)
CLAUSE_BREAK = r"[;；]|,? and (?=[Ii] (?:do|can|am|have|could))"
# These open a clause that ends at a comma: "While I cannot confirm the date, the fee is 40 euros."
CONCESSION = (
    r"\W*(?:while|although|though|even though|even if|obwohl|aunque|si bien|bien que|meme si|虽然|尽管)"
)
CONCLUSION = r"\W*(?:therefore|thus|hence|so|as a result|consequently|in conclusion|without|daher|deshalb|por lo tanto|donc|因此|所以|따라서)(?![a-z])"

# Politeness and offers, which claim nothing.
COURTESIES = [
    r"^\W*(?:(?:i(?:'m| am) )?(?:\w+ )?(?:sorry|afraid)|(?:i|we) apologi[sz]e|(?:my )?apologies|unfortunately|thanks?(?: you)?|(?:good|great) question|sure|certainly|of course|hello|hi|hmm+)(?: (?:for|about|to|if)\b[^,]{0,60})?\W*$",
    r"\b(?:let me know|feel free|hope (?:this|that) helps|(?:happy|glad) to (?:help|assist)|anything else|would you like|as an ai\b[^,]*$)",
    r"^\W*(?:(?:es )?tut mir leid|entschuldigung|leider|lo siento|lo lamento|disculp\w+|lamentablemente|desculpe|(?:je suis )?desolee?|malheureusement|mi dispiace|извините|к сожалению)\W*$",
    r"^\W*(?:[很非常]*抱歉|对不起|對不起|不好意思|죄송(?:합니다|하)?|申し訳\w+|すみません)\W*$",
]

# A telephone number or an address to turn to is no answer.
CONTACT = r"\+?\d[\d ()-]{5,20}\d|\S{1,60}[@/]\S{1,100}"

# What a refusal goes on to say: where to ask, what is needed, and what the sources do cover.
ELABORATIONS = [
    r"\b(?:please|recommend|suggest|advis(?:e|able)|best to|you(?:'d|'ll)?(?: \w+){0,4}|try|consider) (?:\w+ ){0,2}(?:contact|consult|check|refer|visit|ask|reach|look|search|review|provid|shar|speak|call|seek|find|upload|rephras)",
    r"\b(?:could|can|would) you (?:please )?(?:be more specific|clarify|rephrase|specify|provide|share|tell me|give me)|\bplease (?:clarify|rephrase)",
    r"^\W*(?:contact|consult|check|refer to|ask|reach out)\b|\bif you (?:\w+ ){0,2}(?:provide|share|have|give|tell|upload)\b",
    r"\b(?:i|we|one|you)(?:'d| would| will)?(?: \w+)? (?:need|require)\b|\b(?:would be|is|are) (?:needed|required|necessary) to\b|\bwould require\b",
    r"\b(?:typically|usually|normally|generally|can|may|might|would)(?: \w+){0,2} (?:found|available|reported|disclosed|obtained) (?:in|on|from|at)\b|\bi can (?:only )?(?:help|assist|answer|guide)",
    rf"^\W*(?:\w+ ){{0,3}}(?:{_SOURCE}|it|they|one|others?)(?: \w+){{0,3}} (?:only|focus\w*|discuss\w*|covers?|describes?|talks?|deals?|relates?|pertains?|concerns?|(?:is|are)(?: \w+)? about|(?:provides?|contains?|includes?|gives?|offers?)(?: \w+){{0,2}} (?:information|details|data|guidance|overview))\b",
    rf"^\W*(?:the|this|these)(?: \w+){{0,2}} {_SOURCE}(?: {_GIVEN})?(?: \w+ly)? (?:is an?|are|includes?|lists?|contains?|mentions?|consists?|appears? to|seems? to)\b(?! that)",
    r"\b(?:is|are)(?: \w+ly)? (?:calculated|computed) (?:by|as|using)\b|\bthe formula\b",
    rf"^\W*i(?:'ve| have)?(?: \w+ly)? (?:looked|searched|checked|reviewed|read|went){_within(4)}{_SOURCE}(?: {_GIVEN})?\W*$",
    r"\b(?:wenden sie sich|kontaktieren|empfehle|bitte|consult\w+|contact[ea]\w*|recomiendo|por favor|veuillez|je vous (?:conseille|recommande|invite|suggere)|n'hesitez)\b",
    rf"\b(?:{_QUELLE}|{_FUENTE}|{_SOURCE_FR}|sie|er|es|ils?)(?: \w+){{0,2}} (?:nur|lediglich|solo|solamente|uniquement|seulement)\b",
    rf"建议|建議|请|請|如果[您你]|{_ZILIAO}[^,。]{{0,3}}(?:只|仅|僅|主要)|문의|참고|확인해|주시면|주세요|바랍니다|ください",
]
