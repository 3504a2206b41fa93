"""`gate`: whether a candidate may ship."""

from collections.abc import Iterable, Mapping
from typing import Any

from ragbench.api.compare import Comparison, write_page
from ragbench.api.result import Exit
from ragbench.api.run_result import Run
from ragbench.config import load_config
from ragbench.decisions.compare import compare_runs
from ragbench.decisions.gate import decide
from ragbench.files import PathLike, write_file
from ragbench.formats.run_folder import open_run
from ragbench.model import Json
from ragbench.render.gate_files import gate_junit, gate_markdown

_EXITS = {"pass": Exit.FINE, "fail": Exit.FAILED, "inconclusive": Exit.INCONCLUSIVE}


class Gate(Comparison):
    @property
    def exit_code(self) -> Exit:
        return _EXITS[self["verdict"]]

    def records(self) -> Iterable[Json]:
        return self["conditions"]


def gate(
    base: PathLike | Run,
    candidate: PathLike | Run,
    *,
    config: PathLike | Json | None = None,
    set: Mapping[str, Any] | None = None,
    junit: PathLike | None = None,
    markdown: PathLike | None = None,
    html: PathLike | None = None,
    calls: bool = True,
) -> Gate:
    """Compare two saved runs, and give the verdict `pass`, `fail` or `inconclusive`.

    The conditions are the `gate` block of `config`, or else of the config that the candidate was run with,
    after `set`, such as `{"gate.min_pass_rate": 0.8}`. `junit`, `markdown` and `html` are files to write.
    `calls` is as in `compare`.
    """
    saved = {"gate": open_run(candidate).summary["manifest"]["settings"].get("gate", {})}
    settings = load_config(saved if config is None else config, set).gate
    comparison = compare_runs(base, candidate, calls=calls, allowed=settings.max_regressions)
    result = Gate(decide(comparison, settings))
    if junit:
        write_file(junit, gate_junit(result))
    if markdown:
        write_file(markdown, gate_markdown(result))
    if html:
        write_page(html, result, comparison.pairing)
    return result
