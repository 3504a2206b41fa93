"""The settings that embedders and rerankers share."""

from pydantic import Field

from ragbench.settings import Settings


class LocalModelSettings(Settings):
    model: str = Field(min_length=1, description="A Hugging Face model, or a folder that holds one.")
    revision: str | None = Field(None, description="The hub's branch or commit.")
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|xpu|cuda(:\d+)?)$",
        description="auto takes a GPU where there is one.",
    )
    max_tokens: int | None = Field(None, ge=8, description="Where inputs are cut. Default: the model's own.")
