"""A generator that runs a Hugging Face model in this process."""

import time
from pathlib import Path
from typing import Any, Literal

import orjson
from pydantic import Field

from ragbench.apps.caller import Caller
from ragbench.cache import digest
from ragbench.errors import CaseError, RagbenchError, require_extra
from ragbench.generation.prompt import PromptSettings
from ragbench.llm.model_files import locate
from ragbench.llm.protocols import TRUNCATED, without_reasoning
from ragbench.model import Json, Passage, Query, Reply
from ragbench.workspace import Workspace


class LocalGenerator(PromptSettings):
    """Answers with a local chat or sequence-to-sequence model, decoding greedily."""

    type: Literal["transformers"] = "transformers"
    model: str = Field(min_length=1, description="An owner/name on the Hugging Face hub, or a folder.")
    revision: str | None = Field(None, description="The hub's branch, tag or commit.")
    max_tokens: int = Field(512, ge=1, description="The longest reply; a longer one fails its case.")
    device: str | None = Field(None, description="Such as cpu or cuda. Default: a GPU when there is one.")

    def build(self, workspace: Workspace) -> Caller:
        from ragbench.llm.chat import filler

        require_extra("models", "transformers", "The transformers generator")
        prompt = self.load_prompt(workspace)
        if workspace.dry_run:
            return Caller(lambda query, passages: Reply(filler(digest(query, passages), self.max_tokens)))
        files = locate(self.model, self.revision, workspace)

        def answer(query: Query, passages: list[Passage]) -> Reply:
            messages = prompt.messages(query, passages)
            key = "local:" + digest(files.revision, self.max_tokens, messages)
            stored = workspace.cache.get(key)
            workspace.count("model calls", reused=stored is not None, computed=stored is None)
            if stored is None:
                loaded = workspace.once(("local", files, self.device), lambda: self._load(files.folder))
                stored = orjson.dumps(self._generate(*loaded, messages))
                workspace.cache.put(key, stored)
            return Reply(**orjson.loads(stored), model=self.model, prompt=prompt.instructions or None)

        return Caller(
            answer, identity={"model": self.model, "revision": files.revision, "prompt": prompt.hash}
        )

    def _load(self, folder: Path) -> tuple[Any, Any]:
        import torch
        import transformers as hf

        device = self.device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            config = hf.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
            dtype = torch.float32 if device == "cpu" else "auto"
            model = kind.from_pretrained(folder, dtype=dtype).to(device)
            return hf.AutoTokenizer.from_pretrained(folder), model
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            reason = str(error).partition("\n")[0]
            raise RagbenchError(f'generation.generator.model: cannot load "{self.model}": {reason}') from None

    def _generate(self, tokenizer: Any, model: Any, messages: list[Json]) -> Json:
        began = time.perf_counter()
        if tokenizer.chat_template:
            inputs = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
            )
        else:
            inputs = tokenizer("\n\n".join(turn["content"] for turn in messages), return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        seq2seq = model.config.is_encoder_decoder
        window = None if seq2seq else getattr(model.config, "max_position_embeddings", None)
        if window and length + self.max_tokens > window:
            raise CaseError(f"{length:,} tokens of prompt and max_tokens overflow the model's {window:,}")
        output = model.generate(**inputs.to(model.device), max_new_tokens=self.max_tokens, do_sample=False)
        reply = output[0, 1 if seq2seq else length :].tolist()
        if len(reply) >= self.max_tokens and reply[-1] not in tokenizer.all_special_ids:
            raise CaseError(TRUNCATED)
        return {
            "answer": without_reasoning(tokenizer.decode(reply, skip_special_tokens=True)).strip(),
            "usage": {"input_tokens": length, "output_tokens": len(reply)},
            "latency_ms": round((time.perf_counter() - began) * 1000, 3),
        }
