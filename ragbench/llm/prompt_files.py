"""Reading a prompt that the config names."""

from pathlib import Path

from ragbench.errors import RagbenchError


def read_prompt(path: Path, key: str) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise RagbenchError(
            f"{key}: {path}: {error.strerror}. Paths start from the config's folder."
        ) from None
    except UnicodeDecodeError:
        raise RagbenchError(f"{key}: {path} is not UTF-8. Save it as UTF-8.") from None
    if not text:
        raise RagbenchError(f"{key}: {path} is empty.")
    return text
