"""Measures by name: ours, and through ir-measures any other that it knows."""

import ast
from collections.abc import Sequence
from functools import cache
from math import isfinite
from typing import Any

from ragbench.errors import RagbenchError, nearest
from ragbench.metrics import METRICS
from ragbench.model import Row
from ragbench.retrieval.matching_ids import credited_passages
from ragbench.retrieval.measures import EVERY_RANK, NAMES, Measure, own_measure


def measures_named(names: Sequence[str]) -> list[Measure]:
    """Names of generation metrics are passed over, since those are always computed."""
    measures = [own_measure(name) or _foreign_measure(name) for name in names if name not in METRICS]
    return list({measure.name: measure for measure in measures}.values())


def _foreign_measure(name: str) -> Measure:
    import ir_measures

    try:
        measure = _parsed(name)
        ir_measures.calc_aggregate([measure], {"q": {"d": 1}}, {"q": {"d": 1.0}})
    except Exception:  # ir-measures refuses with half a dozen types
        raise RagbenchError(
            f'unknown metric "{name}"{nearest(name, [*NAMES, *METRICS])}. '
            f"Use one of {', '.join(NAMES)}, with k from 1, or a name that ir-measures can compute."
        ) from None
    return Measure(name, None, measure.params.get("cutoff", EVERY_RANK))


@cache
def _parsed(name: str) -> Any:
    """`ir_measures.parse_measure` uses parts of `ast` that Python no longer has."""
    from ir_measures.measures import registry

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=known):
                return registry[known]
            case ast.Call(func=measure, args=[], keywords=parameters):
                return read(measure)(**{str(each.arg): ast.literal_eval(each.value) for each in parameters})
            case ast.BinOp(left=measure, op=ast.MatMult(), right=cutoff):
                return read(measure) @ ast.literal_eval(cutoff)
        raise ValueError(name)

    return read(ast.parse(name, mode="eval").body)


def foreign_scores(row: Row, names: Sequence[str]) -> dict[str, float | None]:
    """One case's scores from ir-measures, on the same credited ranks that our own measures use."""
    import ir_measures

    if not all(item.by_id for item in row.gold):
        raise RagbenchError(
            f"{row.where}: {names[0]} is computed by ir-measures, which needs id labels, "
            f"but this case has a span or a quote. Use one of {', '.join(NAMES)}."
        )
    ids = {rank: label for label, rank in credited_passages(row)[0].items()}
    length = row.retrieved or len(row.contexts or [])
    ranking = {ids.get(rank, f" unjudged {rank}"): float(-rank) for rank in range(1, length + 1)}
    labels = {item.id: item.grade for item in sorted(row.gold, key=lambda item: item.grade)}
    measures = {name: _parsed(name) for name in names}
    values = {
        result.measure: result.value
        for result in ir_measures.iter_calc(set(measures.values()), {"1": labels}, {"1": ranking})
        if isfinite(result.value)
    }
    return {name: values.get(measure) for name, measure in measures.items()}
