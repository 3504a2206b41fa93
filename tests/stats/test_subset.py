from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ragbench
from ragbench import RagbenchError
from ragbench.model import Row
from ragbench.stats.subset import stratified_subset


def rows_in(**sizes):
    return [Row(f"{name}-{number}", slice=name) for name, size in sizes.items() for number in range(size)]


def ids(rows):
    return {row.id for row in rows}


def test_slices_keep_their_shares():
    chosen = stratified_subset(rows_in(billing=600, legal=300, other=100), 150)
    assert Counter(row.slice for row in chosen) == {"billing": 90, "legal": 45, "other": 15}


def test_unanswerable_cases_keep_their_share():
    rows = [Row(str(number), answerable=number >= 200) for number in range(1000)]
    assert sum(not row.answerable for row in stratified_subset(rows, 50)) == 10


def test_a_rare_slice_is_represented():
    assert "rare" in {row.slice for row in stratified_subset(rows_in(common=998, rare=2), 20)}


def test_many_rare_slices_do_not_crowd_out_the_rest():
    rows = rows_in(common=2000, **{f"rare{number}": 1 for number in range(100)})
    assert sum(row.slice == "common" for row in stratified_subset(rows, 100)) >= 80


@given(st.permutations(rows_in(a=17, b=9, c=1)), st.integers(1, 40))
def test_the_order_of_the_file_does_not_matter_and_is_kept(rows, size):
    chosen = stratified_subset(rows, size)
    assert len(chosen) == min(size, 27)
    assert ids(chosen) == ids(stratified_subset(rows_in(a=17, b=9, c=1), size))
    assert chosen == [row for row in rows if row in chosen]


def test_new_cases_displace_few_others():
    before, after = (ids(stratified_subset(rows_in(a=size, b=400), 150)) for size in (600, 610))
    assert len(before & after) >= 145


def test_an_empty_subset_is_refused():
    with pytest.raises(RagbenchError, match="--subset"):
        ragbench.run({"corpus": [], "cases": [], "retrieval": {}}, subset=0)
