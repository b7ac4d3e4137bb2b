"""Rewriting an output file changes nothing about it but its content."""

import stat

import pytest

from fairseq_ext.formats.output import save_lines, writing_bytes


def test_a_private_file_is_private_while_and_after_it_is_rewritten(tmp_path):
    path = tmp_path / "letter.txt"
    path.touch(0o600)
    with writing_bytes(path) as file:
        file.write(b"new")
        assert [stat.S_IMODE(one.stat().st_mode) for one in tmp_path.iterdir()] == [0o600] * 2
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_a_link_still_leads_to_the_rewritten_file(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.write_text("old")
    link.symlink_to(real)
    save_lines(link, ["new"])
    assert link.is_symlink()
    assert real.read_text() == "new\n"


def test_a_failed_rewrite_leaves_the_old_file(tmp_path):
    path = tmp_path / "letter.txt"
    path.write_text("old")
    with pytest.raises(ValueError, match="invalid literal"):
        save_lines(path, (str(int(word)) for word in ["1", "x"]))
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]
