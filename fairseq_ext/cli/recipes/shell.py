"""Runs a recipe's script in bash, and answers the requests that it makes with `ask`.

The two talk over a socket, in words that end in NUL. A request is the script's folder, its
environment, and the request's own words, each list after its length. The answer is any number of
shell arrays, each a name and its values, and then an empty name. `recipes/_common.sh` is the other
end.
"""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_ext.cli.recipes.options import UsageError
from fairseq_ext.cli.recipes.requests import Requests, Variables
from fairseq_ext.cli.recipes.running import StageFailed

_SEPARATOR = "\x1f"
_SHELLS_OWN = ("_", "SHLVL", "PWD", "OLDPWD", "FAIRSEQ_EXT_SOCKET")


def run_script(script: Path, words: Sequence[str], command: Sequence[str]) -> int:
    """Run the recipe with the user's `words`, and return its exit status.

    `command` is how the user would start it again.
    """
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    ours, theirs = socket.socketpair()
    with theirs:
        bash = subprocess.Popen(
            ["bash", script],
            env=os.environ | {"FAIRSEQ_EXT_SOCKET": str(theirs.fileno())},
            pass_fds=[theirs.fileno()],
        )
    requests = Requests(script, words, command)
    try:
        with bash, ours:  # Closing the socket ends the script.
            for request in _read_requests(ours, requests):
                ours.sendall(_encode(requests.answer(request)))
    except UsageError as error:
        print(f"fairseq-ext: error: {error}", file=sys.stderr)
        return 2
    except StageFailed as failure:
        print(failure, file=sys.stderr)
        return 1
    return bash.returncode


def _read_requests(channel: socket.socket, requests: Requests) -> Iterator[list[str]]:
    """Yield each request, after following the script to its folder and environment."""
    words = _read_words(channel)
    known = None
    for folder in words:
        settings, request = ([next(words) for _ in range(int(next(words)))] for _ in range(2))
        os.chdir(folder)
        pairs = (setting.split("=", 1) for setting in settings)
        environment = {name: value for name, value in pairs if name not in _SHELLS_OWN}
        if known is not None and environment != known:
            for name in known.keys() - environment.keys():
                os.environ.pop(name, None)
            requests.processes.stop_forking()
        # Only what the script has changed, or it would undo a setting of ours.
        os.environ.update(environment.items() - (known or {}).items())
        known = environment
        yield request


def _read_words(channel: socket.socket) -> Iterator[str]:
    unfinished = b""
    while received := channel.recv(1 << 16):
        *words, unfinished = (unfinished + received).split(b"\0")
        yield from map(os.fsdecode, words)


def _encode(variables: Variables) -> bytes:
    if any(_SEPARATOR in value for values in variables.values() for value in values):
        raise UsageError("an option holds the control character U+001F")
    arrays = (
        f"{name}\0{''.join(value + _SEPARATOR for value in values)}\0"
        for name, values in variables.items()
    )
    return os.fsencode("".join(arrays) + "\0")
