"""Running the installed commands as a user would."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENV = os.environ | {
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    "OMP_NUM_THREADS": "1",
}
PLUGIN = ["--user-dir", "fairseq_ext", "--task", "lowres_translation"]
FAST = [*PLUGIN, "--criterion", "fused_cross_entropy", "--optimizer", "fused_adam"]
TINY_TRANSFORMER = [
    *("--encoder-layers", "1", "--decoder-layers", "1"),
    *("--encoder-embed-dim", "64", "--encoder-ffn-embed-dim", "128"),
]


def run(*command, stdin=b"", status=0, cwd=None, env=ENV):
    """Returns standard output if the command is to succeed, else standard error."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        list(map(str, command)), input=data, capture_output=True, env=env, cwd=cwd, timeout=500
    )
    out, error = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, out[-2000:] + error[-2000:]
    if status:
        assert "Traceback" not in error
    return error if status else out


def lines(path):
    return Path(path).read_bytes().decode().split("\n")[:-1]


def write(path, rows):
    path.write_bytes("".join(f"{row}\n" for row in rows).encode())
    return path


def tagged(output, tag):
    """The last field of the lines that fairseq starts with `TAG-n`, in order of n."""
    found = re.findall(rf"^{tag}-(\d+)\t(?:.*\t)?(.*)$", output, re.MULTILINE)
    return [text for _, text in sorted((int(number), text) for number, text in found)]


def recipe(name, corpus, out, *options, status=0):
    languages = ["-s", "en", "-t", "zh"]
    return run(
        "fairseq-ext", "recipe", name, *languages, "--train", corpus, "--out", out, *options,
        status=status,
    )  # fmt: skip
