"""Damaging a good file at random."""

import gzip
import re
from contextlib import contextmanager

from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_ext import InputError

NUMBERS = [*"nan inf -inf 1e308 -1e308 1e39 1e-320 -1 0 1 2 63 999999 0,5 ٣ ²".split(), "9" * 5000]
ODDITIES = [
    *'\0\r\t\n\x0b\x1c\x85\xa0\u0301\u200b\u2028\u202f\ufeff😀￭▁"#\\=-,;[{ ',
    *["", "|||", "<s>", "</s>", "NULL", "&#124;", "\\ud800", "null", "1-0", "2-9", "\\end\\"],
]


def mutate(text, random):
    """Delete, repeat, swap or replace one line, field or number; or cut, or insert something."""
    pattern = random.choice([r"(.*\n)", r"([^\s,;=]+)", r"(-?[0-9][0-9.]*)", r"(?s)(.)"])
    parts = re.split(pattern, text)
    if len(parts) == 1:
        return text
    here, there = (random.randrange(1, len(parts), 2) for _ in range(2))
    new = random.choice(random.choice([NUMBERS, ODDITIES]))
    match random.randrange(8):
        case 0:
            parts[here] = ""
        case 1:
            parts[here] += parts[here - 1] + parts[here]
        case 2:
            parts[here], parts[there] = parts[there], parts[here]
        case 3:
            del parts[random.choice([0, here, here]) :]
        case 4:
            parts[here] += new
        case _:
            parts[here] = new
    return "".join(parts)


def flip(data, random):
    place = random.randrange(len(data) + 1)
    return data[:place] + random.choice([b"", random.randbytes(1) + data[place + 1 :]])


def damage(path, random):
    text = path.read_bytes().decode()
    for _ in range(random.choice([1, 1, 2, 4])):
        text = mutate(text, random)
    data = gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode()
    path.write_bytes(flip(data, random) if random.random() < 0.1 else data)


@contextmanager
def may_refuse(*names):
    try:
        yield
    except InputError as error:
        assert any(str(name) in str(error) for name in names)


def fuzz(test):
    return settings(max_examples=40)(given(random=st.randoms(use_true_random=True))(test))
