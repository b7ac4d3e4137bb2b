"""Chooses what a recipe shows of its commands' output: progress, not fairseq's configuration."""

import time
from collections.abc import Sequence

from fairseq_ext.training.fairseq_output import LogEntry, read_entry
from fairseq_ext.training.flags import Flags

_QUIET_SECONDS = 20
_SCORES = {"bleu": "BLEU", "chrf": "chrF", "pearson": "Pearson"}


def tell(news: str) -> None:
    print(f"    {news}", flush=True)


class Progress:
    def __init__(self, command: Sequence[str]) -> None:
        self._is_ours = command[0] not in ("fairseq-train", "fairseq-generate")
        limit = Flags(command).get("--max-update", int, 0)
        self._updates = f"/{limit:,}" if limit else ""
        self._started = self._shown = time.monotonic()
        self._last = ""

    def show(self, line: str) -> None:
        if line.startswith("fairseq-ext: error: "):
            self._last = line
        elif entry := read_entry(line):
            self._show_entry(entry)
        elif " | INFO | " in line:
            return
        elif self._is_ours:
            tell(line)
        elif line.strip():
            self._last = line

    def last_words(self) -> str:
        """Return why the command failed, if that hasn't been shown."""
        return self._last or "This stage failed."

    def _show_entry(self, entry: LogEntry) -> None:
        now, figures = time.monotonic(), entry.figures
        if entry.kind == "valid":
            scores = (f"  {_SCORES[name]} {figures[name]:g}" for name in _SCORES if name in figures)
            news = f"valid loss {figures['loss']:g}{''.join(scores)}"
        elif now - self._shown > _QUIET_SECONDS:
            news = f"train loss {figures['loss']:g}  {figures.get('wps', 0):,.0f} tokens/s"
        else:
            return
        self._shown = now
        minutes, seconds = divmod(int(now - self._started), 60)
        update = f"{entry.updates:,}{self._updates}"
        tell(f"{minutes}:{seconds:02}  epoch {figures['epoch']:.0f}  update {update}  {news}")
