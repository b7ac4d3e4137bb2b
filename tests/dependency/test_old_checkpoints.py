import os
import pickle
from collections import OrderedDict

import pytest
import torch

from fairseq_ext.compat.stanza import reading_old_checkpoints


def saved(content, path):
    torch.save(content, path, _use_new_zipfile_serialization=False)
    return path


def load(path):
    with reading_old_checkpoints():
        return torch.load(path, "cpu", weights_only=True)


def test_tensors_and_containers_come_back(tmp_path):
    matrix = torch.arange(12.0).view(3, 4)
    tensors = OrderedDict(whole=matrix, part=matrix.T[1:], none=torch.empty(0), n=torch.tensor(7))
    plain = {"words": ["茶", ("a", 1)], "seen": {1, 2}, "raw": b"\xff"}
    found, others = load(saved([tensors, plain], tmp_path / "old.pt"))
    torch.testing.assert_close(found, tensors)
    assert others == plain


def test_code_in_a_file_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(pickle.UnpicklingError, match="would run"):
        load(saved(Trap(), tmp_path / "old.pt"))
    assert not (tmp_path / "ran").exists()


def test_a_truncated_file_is_refused(tmp_path):
    path = saved(torch.ones(100), tmp_path / "old.pt")
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(pickle.UnpicklingError, match="cut short"):
        load(path)
