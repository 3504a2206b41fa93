"""Telling from an endpoint's replies what it will not take, so that no table of model names is needed."""

import re

from ragbench.llm.service import complaint
from ragbench.llm.transport import Response
from ragbench.model import Json

# A call can do without these. Each has the pattern by which a refusal names it.
OPTIONAL = {
    "temperature": "temperature",
    "response_format": "response.format|json.schema|structured.output",
    "output_config": "output.config|output.format|structured.output",
}
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
SMALLEST_WINDOW = 1000


def refused_parameter(response: Response, body: Json) -> str | None:
    if response.status not in (400, 422):
        return None
    message = complaint(response)
    # Errors about the context window name the output limit too.
    unknown = re.search(
        r"unsupported|not support|unrecognized|unknown|unexpected|not permitted|instead", message
    )
    signs = ({name: name for name in _OTHER_NAME} if unknown else {}) | OPTIONAL
    return next((name for name, sign in signs.items() if name in body and re.search(sign, message)), None)


def without(request: Json, refused: frozenset[str]) -> Json:
    """The request without what the endpoint refuses. A refused output limit goes by its other name."""
    renamed = {_OTHER_NAME[name]: request[name] for name in refused & request.keys() & _OTHER_NAME.keys()}
    return {name: value for name, value in request.items() if name not in refused} | renamed


def read_too_little(messages: list[Json], tokens_read: int, estimate: int) -> bool:
    """Ollama cuts a prompt to its window with no error. Only the count of tokens read gives it away."""
    if estimate < 2 * SMALLEST_WINDOW or tokens_read >= 0.75 * estimate:
        return False
    # Tokenizers pack rules and white space tightly, but hardly make fewer tokens than there are words.
    words = sum(len(re.findall(r"[\u3040-\u9fff]{1,2}|\w{1,12}", turn["content"])) for turn in messages)
    return tokens_read < 0.9 * words
