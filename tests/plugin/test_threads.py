import pytest
import torch

from fairseq_ext.tasks import threads


@pytest.fixture
def four_cores(monkeypatch):
    """A machine of four cores, and the list of its next readings of free ones."""
    readings = []
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)
    monkeypatch.setattr(threads.FreeCores, "measure", lambda self: readings.pop())
    torch.set_num_threads(4)
    yield readings
    torch.set_num_threads(1)


def test_threads_follow_the_free_cores(four_cores):
    count = threads.ThreadCount()
    for free, expected in [(3.9, 4), (2.4, 2), (None, 2), (0.3, 1), (8, 4)]:
        four_cores.append(free)
        count.adjust()
        assert torch.get_num_threads() == expected


def test_a_count_that_the_user_chose_is_kept(four_cores, monkeypatch):
    count = threads.ThreadCount()
    torch.set_num_threads(2)
    four_cores.append(4)
    count.adjust()
    assert torch.get_num_threads() == 2

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    four_cores.append(1)
    threads.ThreadCount().adjust()
    assert torch.get_num_threads() == 2
