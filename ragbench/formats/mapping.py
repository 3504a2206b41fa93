"""Holding --map against a file, so that a column that is not there does not pass unseen."""

from itertools import chain, islice

from ragbench.errors import RagbenchError, nearest
from ragbench.formats.layout import column_names, holds
from ragbench.formats.names import ROW_NAMES, ROW_SPELLINGS, fold
from ragbench.formats.streams import Records
from ragbench.model import Json

_LOOK_AHEAD = 200


def mapped_fields(records: Records, mapping: dict[str, str]) -> tuple[set[str], Records]:
    """The fields that this file gives through --map. A row that lacks such a column lacks the field."""
    top = list(islice(records, _LOOK_AHEAD))
    fields = {
        field
        for field, column in mapping.items()
        if field != "metadata" and any(holds(record, column) for _, record in top)
    }
    return fields, chain(top, records)


def checked(records: Records, mapping: dict[str, str], name: str, joined: bool) -> Records:
    """The same records. At their end, a mapped column that none of them held is refused."""
    unseen = {field: column for field, column in mapping.items() if field.partition(".")[0] in ROW_NAMES}
    unseen.pop("metadata", None)
    columns: Json = {}
    for where, record in records:
        if unseen:
            unseen = {field: column for field, column in unseen.items() if not holds(record, column)}
            columns |= record if len(columns) < _LOOK_AHEAD else {}
        yield where, record
    unread = [column for column in columns if column not in mapping.values()]
    by_own_name = {ROW_SPELLINGS.get(fold(column)) for column in unread}
    for field, column in unseen.items():
        hint = nearest(column, [one for one in unread if fold(one) not in ROW_SPELLINGS])
        # One --map serves the rows, their cases and the corpus, of which only one need have the column.
        is_for_another_file = joined or (not hint and (field == "id" or field in by_own_name))
        if columns and not is_for_another_file:
            hint = hint or f". Its columns: {column_names(columns)}"
            raise RagbenchError(f"{name}: --map {field}={column} names a column that no row has{hint}.")
