"""Work that is shared between two threads."""

import time

import pytest

from calib_core.util import in_parallel


def test_results_keep_their_order():
    assert in_parallel(str, range(9)) == list("012345678")


def test_an_interruption_leaves_the_other_threads_items_undone():
    started = []

    def work(item):
        if item == 0:
            raise KeyboardInterrupt
        started.append(item)
        time.sleep(0.05)

    with pytest.raises(KeyboardInterrupt):
        in_parallel(work, range(400))
    assert len(started) < 200
