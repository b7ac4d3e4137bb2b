"""A server in this process on a free loopback port, with a stand-in for the model."""

import re
import threading
from contextlib import contextmanager

import httpx

from fairseq_ext.server.app import create_app, create_server, listen
from fairseq_ext.server.directions import Direction
from fairseq_ext.server.settings import Settings
from fairseq_ext.text.languages import get_language
from fairseq_ext.translation.glossary import Glossary
from fairseq_ext.translation.memory import Corrections, Memory

KEY = "a key for the tests"


class Shouter:
    """Translates into capitals, doubts any sentence with `maybe`, and fails on `crash`."""

    concurrency = 1

    def __init__(self, source, target, memory=None, terms=()):
        self.languages = get_language(source), get_language(target)
        self.memory, self.glossary = memory, Glossary(terms, self.languages[0])
        self.batches = []
        self.entered, self.may_go_on = threading.Event(), threading.Event()
        self.may_go_on.set()

    def translate(self, lines):
        return [review["translation"] for review in self.review(lines)]

    def review(self, lines):
        self.batches.append(lines)
        self.entered.set()
        assert self.may_go_on.wait(30)
        return list(map(self._line, lines))

    def _recall(self, text):
        return self.memory.find(text) if self.memory is not None else None

    def _line(self, line):
        if "crash" in line:
            raise RuntimeError(line)
        parts = [line] if self._recall(line) else re.split(r"(?<=\.) ", line)
        sentences = [self._sentence(part, len(parts) == 1) for part in parts if part]
        return {
            "source": line,
            "translation": " ".join(sentence["translation"] for sentence in sentences),
            "origin": "memory" if self._recall(line) else "model" if line else "copied",
            "confidence": min((sentence["confidence"] for sentence in sentences), default=1),
            "flags": [flag for sentence in sentences for flag in sentence["flags"]],
            "sentences": sentences,
            "terms": [
                {"source": line[start:end], "target": target}
                for start, end, target in self.glossary.find(line)
            ],
            "check": [
                {"word": found[0], "start": found.start(), "end": found.end()}
                for found in re.finditer("odd", line)
            ],
            "matches": self.memory.near([line])[0] if self.memory is not None else [],
        }

    def _sentence(self, text, is_line):
        stored = self._recall(text) if is_line or "<" not in text else None
        doubtful = "maybe" in text and not stored
        shouted = re.sub(r"<[^>]*>|&\w+;|(.)", lambda m: m[0].upper() if m[1] else m[0], text)
        return {
            "source": text,
            "translation": stored or shouted,
            "confidence": 1 if stored else 0.1 if doubtful else 0.9,
            "flags": ["unknown_words"] if doubtful else [],
        }


def direction(source="en", target="zh", memory=None, terms=()):
    if not memory:
        return Direction(Shouter(source, target, terms=terms))
    languages = get_language(source), get_language(target)
    corrections = Corrections(memory, *languages, "utf-8")
    return Direction(Shouter(source, target, Memory.load([memory], *languages), terms), corrections)


@contextmanager
def serving(*directions, **settings):
    """Yields a client of the server."""
    settings = Settings(port=0, **settings)
    server = create_server(create_app(directions or [direction()], settings))
    with listen(settings) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            # Plain HTTP on loopback needs neither a proxy nor the time to load certificates.
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=30) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
