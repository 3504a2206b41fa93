"""A pair of runs that never changes. When the verdicts on it move, the judge has moved."""

import time
from datetime import UTC, datetime
from pathlib import Path

import orjson

from ragbench.cache import cache_folder, digest
from ragbench.decisions.pairwise import design
from ragbench.decisions.pairwise_ballots import matches_of
from ragbench.decisions.pairwise_judging import Answers, Referee
from ragbench.errors import RagbenchError
from ragbench.files import to_json, write_file
from ragbench.metrics import MAX_ERROR_SHARE
from ragbench.model import Json
from ragbench.stats.paired import paired_delta
from ragbench.stats.significance import ALPHA

_FORMAT = 1


def check_anchor(answers: Answers, referee: Referee, file: Path | None) -> Json:
    """The first use freezes the verdicts in `file`; each later one holds fresh verdicts against them."""
    texts = [{case: (row.question, row.answer) for case, row in rows.items()} for rows in answers.values()]
    pair = digest(texts, referee.criterion)
    file = file or cache_folder() / "anchors" / f"{pair}.json"
    frozen = _read(file, pair) if file.exists() else None

    # A cached verdict could not have moved, so these are always asked afresh.
    matches, failed = matches_of(referee.ballots(answers, repeat=time.time_ns()))
    scores = {match.ballot.id: match.score(list(answers)[1]) for match in matches}
    result: Json = {"file": str(file), "frozen_at": None, "drifted": None, "grader_errors": len(failed)}
    if len(failed) > MAX_ERROR_SHARE * (len(matches) + len(failed)) or referee.workspace.dry_run:
        return result
    if frozen is None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"format": _FORMAT, "pair": pair, "frozen_at": now, "judge": referee.judge.identity}
        write_file(file, to_json(record | {"scores": scores}, indent=True))
        return result | {"frozen_at": now}

    shared = [match for match in matches if match.ballot.id in frozen["scores"]]
    then, now_scores = ([side[match.ballot.id] for match in shared] for side in (frozen["scores"], scores))
    win_rate = paired_delta(then, now_scores, *design(shared))
    # A judge that stops telling answers apart leaves an even win rate where it was.
    tie_rate = paired_delta([s == 0.5 for s in then], [s == 0.5 for s in now_scores], *design(shared))
    return result | {
        "frozen_at": frozen["frozen_at"],
        "drifted": any(delta["p"] is not None and delta["p"] < ALPHA / 2 for delta in (win_rate, tie_rate)),
        "changed": win_rate["rose"] + win_rate["fell"],
        "win_rate": win_rate,
        "tie_rate": tie_rate,
        "same_judge_settings": frozen.get("judge") == referee.judge.identity,
    }


def _read(file: Path, pair: str) -> Json:
    try:
        frozen = orjson.loads(file.read_bytes())
    except orjson.JSONDecodeError:
        frozen = None
    match frozen:
        case {"format": 1, "pair": str(), "frozen_at": str(), "scores": dict()}:
            if frozen["pair"] == pair:
                return frozen
            problem = "it was frozen on other answers, in another order, or under another criterion"
        case _:
            problem = "it is not an anchor file that this version reads"
    raise RagbenchError(f"{file}: {problem}. Name another file, or delete it to freeze the anchor anew.")
