"""What a recipe shows of its commands' output: progress, not fairseq's configuration."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any

_RECORD = re.compile(r"\| INFO \| (train_inner|train|valid) \| (\{.*\})$")
_QUIET_SECONDS = 20


class Progress:
    def __init__(self, command: Sequence[str]) -> None:
        self._is_ours = not re.fullmatch("fairseq-(train|generate)", command[0])
        limits = re.findall(r"--max-update[= ](\d+)", " ".join(command))
        self._updates = f"/{int(limits[-1]):,}" if limits else ""
        self._started = self._shown = time.monotonic()
        self._last = ""

    def show(self, line: str) -> None:
        if line.startswith("fairseq-ext: error: "):
            self._last = line
        elif self._is_ours:
            print(f"    {line}", flush=True)
        elif record := _RECORD.search(line):
            self._show_record(record[1], json.loads(record[2]))
        elif " | INFO | " not in line and line.strip():
            self._last = line

    def last_words(self) -> str:
        """Why the command failed, if that hasn't been shown."""
        return self._last or "This stage failed."

    def _show_record(self, kind: str, record: dict[str, Any]) -> None:
        now = time.monotonic()
        record = {name.removeprefix(f"{kind}_"): value for name, value in record.items()}
        if kind == "valid":
            news = f"valid loss {record['loss']}"
            if "bleu" in record:
                news += f"  BLEU {record['bleu']}  chrF {record['chrf']}"
            if "pearson" in record:
                news += f"  Pearson {record['pearson']}"
        elif now - self._shown > _QUIET_SECONDS:
            news = f"train loss {record['loss']}  {float(record['wps']):,.0f} tokens/s"
        else:
            return
        self._shown = now
        minutes, seconds = divmod(int(now - self._started), 60)
        update = f"{int(record['num_updates']):,}{self._updates}"
        print(
            f"    {minutes}:{seconds:02}  epoch {record['epoch']}  update {update}  {news}",
            flush=True,
        )
