"""What pairwise verdicts say of the systems, and of the judge that gave them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import asdict

from ragbench.decisions.pairwise_ballots import Ballot, Match, matches_of
from ragbench.errors import counted
from ragbench.model import Estimate, Json
from ragbench.stats.intervals import estimate
from ragbench.stats.preferences import bradley_terry, leagues
from ragbench.stats.sample import sample_of
from ragbench.stats.significance import ALPHA, sign_flip_test

# The fit takes the cube of a league's size.
MAX_RANKED = 2000


def summarise_ballots(ballots: Sequence[Ballot]) -> Json:
    matches, failed = matches_of(ballot for ballot in ballots if ballot.weight > 0)
    judged = [match for match in matches if match.ballot.judged]
    both = [match for match in judged if match.swapped is not None]
    agree = [match.swapped == match.as_shown for match in both]
    # A judge that picks one place twice names each system once; its first vote tells which place.
    places = [match for match in both if match.as_shown and match.swapped == -match.as_shown]
    uneven = [(match, lead) for match in judged if match.vote and (lead := _length_lead(match.ballot))]
    summary: Json = {
        "pairs": len(matches),
        "both_orders": len(both),
        "consistent": sum(agree),
        "consistency": _mean(both, agree),
        "tie_rate": _mean(judged, [match.vote == 0 for match in judged]),
        "position_bias": _lean(places, [match.as_shown > 0 for match in places], "first", "second"),
        "length_bias": _lean(
            [match for match, _ in uneven],
            [match.vote * lead > 0 for match, lead in uneven],
            "longer",
            "shorter",
        ),
        "systems": _systems(matches),
        "comparisons": _comparisons(matches),
        "grader_errors": [
            {"id": ballot.id, "error": ballot.reason or "no winner was recorded"} for ballot in failed
        ],
    }
    return summary | {"notes": _notes(summary, len(judged))}


def design(matches: Sequence[Match]) -> tuple[list[float], list[Hashable]]:
    """Weights and groups. The matches of one case share its question, so they are one group at least."""
    ballots = [match.ballot for match in matches]
    return [b.weight for b in ballots], [("group", b.group) if b.group else b.id for b in ballots]


def _mean(matches: Sequence[Match], values: Sequence[float]) -> Estimate:
    return estimate(values, *design(matches))


def _p_of_even(matches: Sequence[Match], scores: Sequence[float]) -> float | None:
    return sign_flip_test(sample_of([score - 0.5 for score in scores], *design(matches))) if matches else None


def _lean(matches: Sequence[Match], picks: Sequence[bool], picked: str, other: str) -> Json:
    counts = {picked: sum(picks), other: len(picks) - sum(picks)}
    return counts | {f"{picked}_share": _mean(matches, picks), "p": _p_of_even(matches, picks)}


def _length_lead(ballot: Ballot) -> int:
    known = ballot.first_length is not None and ballot.second_length is not None
    return (ballot.first_length or 0) - (ballot.second_length or 0) if known else 0


def _record(system: str, matches: Sequence[Match]) -> Json:
    scores = [match.score(system) for match in matches]
    tally = Counter(scores)
    return {"wins": tally[1], "ties": tally[0.5], "losses": tally[0], "win_rate": _mean(matches, scores)}


def _comparisons(matches: Sequence[Match]) -> list[Json]:
    """One for each pair of systems that met, from the side of the one that was given later."""
    by_pair: defaultdict[frozenset[str], list[Match]] = defaultdict(list)
    for match in matches:
        by_pair[frozenset(match.systems)].append(match)
    comparisons = []
    for met in by_pair.values():
        against, system = met[0].systems
        p = _p_of_even(met, [match.score(system) for match in met])
        comparisons.append({"system": system, "against": against, **_record(system, met), "p": p})
    return comparisons


def _systems(matches: Sequence[Match]) -> list[Json]:
    """Best first within each league. Unlike a win rate, a strength allows for which rivals were met."""
    league_of = leagues([match.systems for match in matches])
    played: defaultdict[str, list[Match]] = defaultdict(list)
    by_league: defaultdict[int, list[Match]] = defaultdict(list)
    for match in matches:
        by_league[league_of[match.ballot.first]].append(match)
        for system in match.systems:
            played[system].append(match)
    sizes = Counter(league_of.values())
    strengths: dict[Hashable, Json] = {}
    for league, met in by_league.items():
        if len(played) > 2 and sizes[league] <= MAX_RANKED:
            scores = [match.score(match.ballot.first) for match in met]
            fit = bradley_terry([match.systems for match in met], scores, *design(met))
            strengths |= {system: asdict(strength) for system, strength in fit.items()}
    systems = [
        {"name": name, **_record(name, met), "strength": strengths.get(name), "league": league_of[name] + 1}
        for name, met in played.items()
    ]
    return sorted(systems, key=lambda s: (s["league"], -(s["strength"] or s["win_rate"])["value"]))


def _notes(summary: Json, judged: int) -> list[str]:
    notes = []
    position, length, errors = summary["position_bias"], summary["length_bias"], summary["grader_errors"]
    if position["p"] is not None and position["p"] < ALPHA:
        place = "first" if position["first"] > position["second"] else "second"
        notes.append(
            f"The judge leans to the {place} position. Such pairs count as ties, and favour no system."
        )
    if length["p"] is not None and length["p"] < ALPHA:
        kind = "longer" if length["longer"] > length["shorter"] else "shorter"
        notes.append(f"The {kind} answer tends to win. Read some verdicts, to see whether it deserves to.")
    if one_order := judged - summary["both_orders"]:
        notes.append(f"Position may have decided the {counted(one_order, 'pair')} judged in one order only.")
    if (count := len({system["league"] for system in summary["systems"]})) > 1:
        notes.append(f"The systems form {count:,} leagues that never met. Strengths compare only within one.")
    if len(summary["systems"]) > 2 and not all(system["strength"] for system in summary["systems"]):
        notes.append(f"A league of over {MAX_RANKED:,} systems gets no strengths.")
    if errors:
        notes.append(
            f"Left out {counted(len(errors), 'pair')} on which the judge failed: {errors[0]['error']}"
        )
    return notes
