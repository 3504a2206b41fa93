"""Faithfulness by a local NLI or fact-checking model, sentence by sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from ragbench.cache import digest
from ragbench.errors import CaseError, RagbenchError
from ragbench.grading.faithfulness.claims import Claim, claims_of
from ragbench.grading.faithfulness.evidence import detail, grade_of, not_gradable
from ragbench.grading.faithfulness.window import Window
from ragbench.grading.offline import NliSettings
from ragbench.model import Grade, Json, Row
from ragbench.text.words import content_words
from ragbench.workspace import Workspace

_SUPPORT_LABELS = (
    "entailment",
    "entailed",
    "entails",
    "supported",
    "supports",
    "support",
    "consistent",
    "factual",
)
# Models that were trained on short premises lose their way in long ones.
_PREMISE_CHARACTERS = 1_000
_BATCH = 8


@dataclass
class NliGrader:
    settings: NliSettings
    folder: Path
    identity: Json
    threshold: float
    citation_pattern: str | None
    workspace: Workspace

    def grade(self, row: Row) -> dict[str, Grade]:
        """An answer is as faithful as its weakest sentence, and a sentence as its best premise."""
        if excused := not_gradable(row):
            return {"faithfulness": excused}
        window = Window(row.shown)
        stretches = list(_stretches(window))
        claims = claims_of(row.answer or "", window, self.citation_pattern)
        details = [self._judge(claim, window, stretches) for claim in claims if not claim.announces]
        return {"faithfulness": grade_of(min((one["score"] for one in details), default=0.0), details)}

    def _judge(self, claim: Claim, window: Window, stretches: list[tuple[int, str]]) -> Json:
        if claim.copied_from is not None:
            return detail(claim, 1.0, True, claim.copied_from, [])
        # The closest sentences come first, together too, since a claim may draw on several passages.
        sources = window.sources(content_words(claim.text), 3)
        premises = [
            (
                window.passage_of[sources[0]],
                " ".join(window.texts[index] for index in sorted(sources[:count])),
            )
            for count in ((1, 3) if sources else ())
        ]
        score, passage = 0.0, None
        for batch in (
            premises,
            *(stretches[start : start + _BATCH] for start in range(0, len(stretches), _BATCH)),
        ):
            if score < 0.95 and batch:
                found = self._support([text for _, text in batch], claim.text)
                if max(found) > score:
                    score, passage = max(found), batch[found.index(max(found))][0]
        supported = score >= self.threshold
        absent = (
            []
            if supported
            else [
                run.strip('.,;:!?"()')
                for run in claim.text.split()
                if not window.places.keys() >= set(content_words(run))
            ]
        )
        return detail(claim, score, supported, passage, absent)

    def _support(self, premises: list[str], claim: str) -> list[float]:
        key = "nli:" + digest(self.identity, premises, claim)
        stored = self.workspace.cache.get(key)
        self.workspace.count("NLI checks", reused=stored is not None, computed=stored is None)
        if stored is None:
            if self.workspace.dry_run:
                return [1.0] * len(premises)
            stored = orjson.dumps(self._predict(premises, claim))
            self.workspace.cache.put(key, stored)
        return orjson.loads(stored)

    def _predict(self, premises: list[str], claim: str) -> list[float]:
        import torch

        tokenizer, model, label = self._model
        longest = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 514) - 2)
        if len(tokenizer(claim)["input_ids"]) > longest - 32:
            raise CaseError(f"a sentence is too long for the {longest} tokens of {self.settings.model}")
        # A premise that does not fit is read in parts, never cut.
        inputs = tokenizer(
            premises, [claim] * len(premises), truncation="only_first", max_length=longest,
            return_overflowing_tokens=True, padding=True, return_tensors="pt",
        )  # fmt: skip
        owners = inputs.pop("overflow_to_sample_mapping").tolist()
        with torch.inference_mode():
            logits = model(**inputs.to(model.device)).logits.float()
        chances = (logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(-1))[:, label].tolist()
        return [
            max(chance for chance, owner in zip(chances, owners, strict=True) if owner == index)
            for index in range(len(premises))
        ]

    @cached_property
    def _model(self) -> tuple[Any, Any, int]:
        import torch
        import transformers as hf

        name = self.settings.model
        device = self.settings.device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            tokenizer = hf.AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
            model, loading = hf.AutoModelForSequenceClassification.from_pretrained(
                self.folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            model = model.to(device).eval()
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            reason = str(error).partition("\n")[0]
            raise RagbenchError(f'graders.nli.model: cannot load "{name}": {reason}') from None
        if loading["missing_keys"]:
            raise RagbenchError(
                f'graders.nli.model: "{name}" has no trained classifier, so its scores would be random. '
                "Name an NLI model, such as cross-encoder/nli-deberta-v3-small."
            )
        return tokenizer, model, self._label(model.config.id2label)

    def _label(self, names: dict[int, str]) -> int:
        wanted = (self.settings.label.lower(),) if self.settings.label else _SUPPORT_LABELS
        found = [index for index, name in names.items() if name.lower() in wanted]
        if not found and len(names) > 1:
            raise RagbenchError(
                f'graders.nli.label: say which label of "{self.settings.model}" means supported: '
                f"one of {', '.join(names.values())}."
            )
        return found[0] if found else 0


def _stretches(window: Window) -> Iterator[tuple[int, str]]:
    """The whole window as runs of sentences, each with its passage. Neighbouring runs share a sentence."""
    run: list[str] = []
    for index, text in enumerate(window.texts):
        run.append(text)
        passage, following = window.passage_of[index], window.texts[index + 1 : index + 2]
        is_last = window.passage_of[index + 1 : index + 2] != [passage]
        if is_last or sum(map(len, run + following)) > _PREMISE_CHARACTERS:
            yield passage, " ".join(run)
            run = [] if is_last or len(run) == 1 else run[-1:]
