"""What the collector remembers of facets that it has read."""

from regional_node.collectors.collected import Remark
from regional_node.collectors.openlineage.memo import Memo


def misses(memo, keys):
    made = []
    for key in keys:
        value = f"{key:1000}"
        assert memo.get(key, [], lambda value=value: made.append(value) or value) == value
    return len(made)


def test_more_jobs_than_fit_are_still_mostly_remembered_when_they_run_in_turn():
    memo = Memo(1_650_000)
    assert misses(memo, range(1100)) == 1100
    assert 100 <= misses(memo, range(1100)) < 400


def test_a_value_larger_than_the_memo_is_made_each_time():
    assert misses(Memo(100), [1, 1]) == 2


def test_a_result_with_remarks_is_made_again_so_that_they_are_repeated():
    memo, remarks = Memo(), []
    for _ in range(2):
        memo.get("facet", remarks, lambda: remarks.append(Remark("field", "is odd")))
    assert len(remarks) == 2
