"""The generation experiment's grading: each grader on the answers that it applies to, and on no others."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched

from ragbench.errors import RagbenchError, describe
from ragbench.grading.checks import CitationSettings, check_answer
from ragbench.grading.grader import Grader
from ragbench.model import Grade, Row
from ragbench.parallel import SERIAL, Pool, ordered_map, processes, threads
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.panel import ESTIMATES, Panel

Grades = dict[str, Grade]

# Under this many answers, starting worker processes takes longer than they save.
_WORTH_PROCESSES = 2000
_BATCH = 64
# With so many calls in flight, for several rounds, the driver has no time left for the graders in code.
_BUSY_JUDGE = 64


@dataclass(slots=True)
class _Job:
    """What a worker needs of an attempt."""

    row: Row
    control: bool
    in_population: bool  # its gold reached the window, or the run has none
    abstained: bool | None  # None until that is graded


def _job(attempt: Attempt, conditioned: bool) -> _Job:
    in_population = not conditioned or (attempt.gold_present is True and attempt.row.answerable)
    return _Job(attempt.row, attempt.control is not None, in_population, _abstained(attempt.grades))


def _settled(name: str, grader: Grader, job: _Job) -> Grades | None:
    """The grade where it is known without the grader, or None where the grader must be asked."""
    row = job.row
    if job.control and name != "correctness":
        return {}
    if name in ESTIMATES and not job.in_population:
        return {name: Grade(reason="not graded: only cases whose gold reached the window are")}
    if name == "assertions":
        return {} if row.error is not None else None
    if name != "faithfulness" and not row.answerable:
        return {}
    if not row.references and (name == "correctness" or (name == "helpfulness" and grader.kind != "judge")):
        return {
            name: Grade(
                reason="no reference" + ("; a judge would supply this score" if name in ESTIMATES else "")
            )
        }
    if row.error is not None or job.abstained:
        why = "the system failed" if row.error is not None else "abstained"
        return {name: Grade(None if name == "faithfulness" else 0.0, why)}
    return None


def guarded(name: str, grade: Callable[[Row], Grades], row: Row) -> Grades:
    """A grader that fails gives an error for that case: never a score, and never the end of the run."""
    try:
        return grade(row)
    except RagbenchError:
        raise
    except Exception as error:
        return {name: Grade(error=describe(error))}


def _grade_in_code(
    graders: dict[str, Grader], citations: CitationSettings, jobs: Sequence[_Job]
) -> list[Grades]:
    results = []
    for job in jobs:
        row, grades = job.row, Grades()
        if job.abstained is None:
            grades = _grade_abstention(graders["abstention"], row)
            job.abstained = _abstained(grades)
        if row.error is None and not job.control:
            check = partial(check_answer, settings=citations, abstained=bool(job.abstained))
            grades |= guarded("citations_resolve", check, row)
        for name, grader in graders.items():
            if name != "abstention":
                settled = _settled(name, grader, job)
                grades |= guarded(name, grader.grade, row) if settled is None else settled
        results.append(grades)
    return results


def _grade_abstention(grader: Grader, row: Row) -> Grades:
    return guarded("abstention", grader.grade, row) if row.error is None else {}


def _abstained(grades: Grades) -> bool | None:
    return grades["abstention"].value == 1 if "abstention" in grades else None


def grade_answers(
    attempts: Iterable[Attempt], panel: Panel, *, conditioned: bool, count: int, cluster: Pool | None
) -> Iterator[Attempt]:
    """The judge goes first, so that the other graders work while it is waited for."""
    graded = iter(attempts)
    if judges := panel.of_kind("judge"):
        graded = _abstention_stage(graded, panel.graders["abstention"])
        graded = _driver_stage(graded, judges, conditioned, threads(panel.concurrency))
    is_busy = min(panel.concurrency, count // 8) >= _BUSY_JUDGE
    pool = cluster or (processes(busy_driver=is_busy) if is_busy or count >= _WORTH_PROCESSES else SERIAL)
    graded = _code_stage(graded, panel, conditioned, pool)
    if models := panel.of_kind("model"):
        graded = _driver_stage(graded, models, conditioned, SERIAL)
    return graded


def _abstention_stage(attempts: Iterable[Attempt], grader: Grader) -> Iterator[Attempt]:
    """No call is spent on an answer that declines."""
    for attempt in attempts:
        attempt.grades = _grade_abstention(grader, attempt.row)
        yield attempt


def _code_stage(
    attempts: Iterable[Attempt], panel: Panel, conditioned: bool, pool: Pool
) -> Iterator[Attempt]:
    graders = panel.of_kind("code")
    sent: deque[Attempt] = deque()

    def jobs() -> Iterator[_Job]:
        for attempt in attempts:
            sent.append(attempt)
            yield _job(attempt, conditioned)

    batches = batched(jobs(), 1 if pool is SERIAL else _BATCH)
    for results in ordered_map(partial(_grade_in_code, graders, panel.citations), batches, pool):
        for grades in results:
            attempt = sent.popleft()
            attempt.grades = grades | attempt.grades
            yield attempt


def _driver_stage(
    attempts: Iterable[Attempt], graders: dict[str, Grader], conditioned: bool, pool: Pool
) -> Iterator[Attempt]:
    """Each grader of each answer is a task of its own, which keeps an endpoint full to the last call."""

    def grade(task: tuple[Attempt, str]) -> tuple[Attempt, str, Grades]:
        attempt, name = task
        settled = _settled(name, graders[name], _job(attempt, conditioned))
        return attempt, name, guarded(name, graders[name].grade, attempt.row) if settled is None else settled

    last = list(graders)[-1]
    tasks = ((attempt, name) for attempt in attempts for name in graders)
    for attempt, name, grades in ordered_map(grade, tasks, pool):
        attempt.grades |= grades
        if name == last:
            yield attempt
