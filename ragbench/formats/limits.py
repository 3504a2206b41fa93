"""The largest input that is read. Past a limit comes a refusal, before memory is spent."""

MEGABYTE = 1_000_000

MAX_ROW_CHARACTERS = 32 * MEGABYTE
MAX_DEPTH = 64
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
# A JSON document, a workbook and a corpus file are read whole. JSON Lines and CSV stream, at any size.
MAX_WHOLE_BYTES = 256 * MEGABYTE
# A cell in Python's notation, other than a list of strings. Its parser takes 500 bytes for each value.
MAX_LITERAL_CHARACTERS = MEGABYTE
MAX_WORKBOOK_BYTES = 512 * MEGABYTE  # unzipped
MAX_SHEET_CELLS = 20_000_000

_ALWAYS_EXPANDS_TO = 512 * MEGABYTE
_MAX_EXPANSION = 200


def max_expanded(compressed_bytes: int) -> int:
    """What a compressed file may expand to. Real text expands 3 to 20 times."""
    return max(_ALWAYS_EXPANDS_TO, _MAX_EXPANSION * compressed_bytes)


def megabytes(size: int) -> str:
    return f"{size // MEGABYTE:,} MB"
