"""`draft`: cases from documents, written by a model."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragbench.api.result import Exit, Result
from ragbench.config import Config, load_config
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, write_file
from ragbench.formats.corpus import read_corpus
from ragbench.formats.options import input_settings
from ragbench.llm.ledger import ledger_of
from ragbench.llm.settings import ChatEndpoint
from ragbench.model import Json, row_to_json
from ragbench.settings import parse_settings
from ragbench.traffic.case_files import Line, joined
from ragbench.traffic.drafting import Drafter
from ragbench.traffic.limits import MOST_CASES, require_within
from ragbench.workspace import open_workspace

if TYPE_CHECKING:
    from rich.console import Console


class DraftResult(Result):
    @property
    def exit_code(self) -> Exit:
        return Exit.FINE if self["dry_run"] or len(self["cases"]) == self["size"] else Exit.INCONCLUSIVE

    def show(self, console: Console) -> None:
        from ragbench.render.eval_sets import show_draft

        show_draft(self, console)

    def records(self) -> Iterable[Json]:
        return self["cases"]


def draft(
    corpus: Any,
    *,
    size: int = 50,
    out: PathLike = "drafted.jsonl",
    config: Any = None,
    model: str | Json | None = None,
    base_url: str | None = None,
    unanswerable: float = 0.15,
    seed: int = 0,
    dry_run: bool = False,
    map: dict[str, str] | None = None,
    encoding: str | None = None,
    set: Json | None = None,
) -> DraftResult:
    """Have a model write `size` cases to the new file `out`, a share of them `unanswerable`.

    The model is `model` (a name, or an endpoint's settings), or else the config's judge or chat generator.
    """
    require_within("--size", size, 1, MOST_CASES)
    require_within("--unanswerable", unanswerable, 0, 1)
    path = Path(out) if Path(out).suffix else Path(out) / "cases.jsonl"
    if path.suffix.lower() not in (".jsonl", ".ndjson", ".json"):
        raise RagbenchError(
            f"{path}: draft writes JSON Lines. End --out in .jsonl; export converts it to CSV."
        )
    _refuse_existing(path)
    settings = load_config(config)
    endpoint = _endpoint(settings, model, base_url)
    options = input_settings(map, encoding, set) if map or encoding or set else settings.input
    with open_workspace(settings.base, dry_run=dry_run) as workspace:
        ledger = ledger_of(workspace)
        ledger.max_cost = settings.max_cost
        documents = read_corpus(corpus, options, note=workspace.note)
        drafter = Drafter(documents, endpoint, size, seed, workspace)
        hard = round(size * unanswerable)
        rows = drafter.cases(size - hard, answerable=True)
        if rows or dry_run or hard == size:
            rows += drafter.cases(hard, answerable=False)
        usage = ledger.summary()
    notes = [*workspace.notes]
    if not dry_run:
        why = "; ".join(f"{reason} ({count})" for reason, count in drafter.rejected.most_common())
        why += f". The first failure: {drafter.errors[0]}" if drafter.errors else ""
        if not rows:
            raise RagbenchError(f'"{endpoint.model}" wrote no usable case: {why}. Try a stronger model.')
        if len(rows) < size:
            notes.append(f"Only {len(rows):,} of {size:,} drafts were kept: {why}.")
        notes.append("These cases are model-labelled. Have people check them before a release rests on them.")
        _refuse_existing(path)
        write_file(path, joined(Line.of(row) for row in rows))
    return DraftResult(
        out=None if dry_run else str(path),
        dry_run=dry_run,
        size=size,
        model=endpoint.model,
        cases=[row_to_json(row) for row in rows],
        unanswerable=sum(not row.answerable for row in rows),
        documents=len(documents),
        documents_used=len({row.metadata["drafted_from"] for row in rows}),
        rejected=dict(drafter.rejected),
        usage=usage,
        notes=notes,
    )


def _refuse_existing(path: Path) -> None:
    if path.exists():
        raise RagbenchError(f"{path} exists and may hold labels, so it is left alone. Choose another --out.")


def _endpoint(config: Config, model: str | Json | None, base_url: str | None) -> ChatEndpoint:
    """The judge comes before the generator, since a model finds its own questions easy."""
    if model is not None:
        named = {"model": model} if isinstance(model, str) else model
        return parse_settings(ChatEndpoint, {"base_url": base_url, **named}, "--model")
    if base_url is not None:
        raise RagbenchError("--base-url needs --model, the model's name at that endpoint.")
    for settings in (config.judge, config.generation and config.generation.generator):
        if isinstance(settings, ChatEndpoint):
            return settings
    raise RagbenchError(
        "draft needs a model. Pass --model NAME --base-url URL, or --config with a judge or a generator "
        "of type openai or anthropic."
    )
