import pytest
from fake_endpoint import refusal
from judging import judge_at, row

import ragbench

# The judge passes 3 rows in 4, and people pass 2 of those 3. Rows 0 to 19 are labelled.
ROWS = [
    row(str(n), f"Answer {n}", reference="nine", labels={"correctness": int(n % 4 < 2)} if n < 20 else {})
    for n in range(100)
]


def calibrated(endpoint, rows, failing_from=100):
    def respond(request):
        n = int(request.material["answer"].split()[1])
        return refusal(400, "too long") if n >= failing_from else {"reason": "So.", "pass": n % 4 < 3}

    endpoint.respond = respond
    return ragbench.calibrate(rows, config={"judge": judge_at(endpoint, "correctness")})


@pytest.mark.parametrize(("failed", "corrected"), [(0, 0.5), (4, 0.5), (40, None)])
def test_the_corrected_mean_does_not_hide_the_rows_on_which_the_judge_failed(endpoint, failed, corrected):
    result = calibrated(endpoint, ROWS, 100 - failed)
    measured = result["metrics"]["correctness"]
    assert (measured["kappa"], measured["mean"]["value"]) == pytest.approx((0.5, 0.75))
    assert (measured["corrected_mean"] or {}).get("value") == pytest.approx(corrected)
    assert measured["unlabelled_errors"] == failed
    assert (f"failed on {failed} unlabelled" in str(result["notes"])) == bool(failed)


def test_a_judge_that_was_measured_without_the_questions_is_pointed_out(endpoint):
    rows = [{key: value for key, value in case.items() if key != "question"} for case in ROWS[:20]]
    assert "--map question=" in str(calibrated(endpoint, rows)["notes"])
