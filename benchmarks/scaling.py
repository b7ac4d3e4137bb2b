"""Each command and Python entry point on a small input, a usual one, and ten times that.

All run on one thread, with their data segment capped. Times include start-up.
"""

import os
import random
import resource
import shlex
import sys
from argparse import ArgumentParser, Namespace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import measure, stretch

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_aligned
from fairseq_ext.storage import write_lines

_CAP = 6 * 10**9  # bytes
_SCALES = (0.02, 1, 10)
#: The usual number of lines in each set of files.
_USUAL = {"corpus": 10_000, "text": 1000, "few": 100}

_PAIRS = "--src tokens/train.src --tgt tokens/train.tgt"
_RULES = "tables/reordering-table.wbe-msd-bidirectional-fe"
_LINES = "open('{0}').read().splitlines()".format
# In order: a command may read what an earlier one wrote. The first word names its input.
_COMMANDS = {
    "prepare": "corpus prepare -s en -t zh --train corpus --granularity word --out data",
    "prepare --from": "corpus prepare -s en -t zh --train corpus --from {model} --out tuning",
    "export": "corpus export {model}/model.pt --data tuning --out exported",
    "segment": "corpus segment --lang zh < corpus.zh",
    "segment --unit sentence": "corpus segment --lang en --unit sentence < corpus.en",
    "align": "text align -s en -t zh text.en text.zh --out aligned.tsv",
    "align --encoder none": "text align -s en -t zh text.en text.zh --encoder none --out plain.tsv",
    "translate": "text translate {model} < text.en",
    "translate --json": "text translate {model} --json < text.en",
    "translate --memory": "text translate {model} --memory corpus < text.en",
    "translate FILE.html": "text translate {model} text.html --out page.zh.html",
    "translate --exact": "text translate {model} --exact < text.en",
    "prepare --copy": "corpus prepare -s en -t zh --train corpus --copy --out pieces",
    "hybrid align": "corpus hybrid align --data pieces --views 1 --samplers 1 --out views",
    "hybrid context": "corpus hybrid context --data pieces --links views --epochs 1 --out context",
    "hybrid build": "corpus hybrid build --data pieces --links views --context context "
    "--rounds 1 --out hybrid",
    "translate, hybrid": "text translate hybrid < text.en",
    "score": "text score --lang zh --ref text.zh text.mt text.pe",
    "score --report": "text score --lang zh --ref text.zh text.mt --no-ter --report page.html",
    "parser parse": "few parser parse {parser} < few.en > few.conllu",
    "parser evaluate": "few parser evaluate {parser} few.conllu",
    "qe hter": "text qe hter --lang zh --mt text.mt --pe text.pe > text.hter",
    "qe features": "text qe features -s en -t zh --src text.en --mt text.mt --pe text.pe",
    "qe prepare": "text qe prepare -s en -t zh --train text --out qe",
    "qe train --system svr": "text qe train qe --system svr --out svr",
    "qe predict, SVR": "text qe predict svr --src text.en --mt text.mt > text.predicted",
    "qe predict, cross-encoder": "few qe predict {estimator} --src few.en --mt few.mt",
    "qe predict --words": "few qe predict {estimator} --src few.en --mt few.mt --words",
    "qe evaluate": "text qe evaluate text.predicted --labels text.hter",
    "smt tokens": "corpus smt tokens --data data --out tokens",
    "smt align": f"corpus smt align {_PAIRS} --out links",
    "smt tables": f"corpus smt tables {_PAIRS} --align links --out tables",
    "smt lm": "corpus smt lm tokens/train.tgt --out lm.arpa",
    "smt vectors": "corpus smt vectors tokens/train.tgt --epochs 1 --out vectors",
    "smt examples": f"corpus smt examples {_RULES} --vectors vectors --most 200000 --out examples",
    "smt rebuild --random-like": f"corpus smt rebuild {_RULES} --random-like {_RULES} --out kept",
    "smt config": "corpus smt config --tables tables --lm lm.arpa --reordering wbe-msd --out ini",
    "smt tune": "corpus smt tune --config ini --src tokens/valid.src --tgt tokens/valid.tgt "
    "--rounds 1 --out tuned",
    "smt decode": "corpus smt decode --config ini < tokens/test.src",
    "Translator": f"text Translator.load('{{model}}').translate({_LINES('text.en')})",
    "Translator.review": f"text Translator.load('{{model}}').review({_LINES('text.en')})",
    "QualityEstimator": "text QualityEstimator.load('svr')"
    f".predict({_LINES('text.en')}, {_LINES('text.mt')})",
    "dependency_weights": f"few dependency_weights(range(n := len({_LINES('few.en')})), [1] * n)",
}


def write_inputs(sides: list[list[str]], scale: float, folder: Path) -> None:
    rng = random.Random(1)
    for name, usual in _USUAL.items():
        english, chinese = stretch(sides, max(round(usual * scale), 20 if name == "few" else 100))
        spoilt = ["".join(c for c in line if rng.random() < 0.8) + "。" for line in chinese]
        files = {"en": english, "src": english, "zh": chinese, "pe": chinese, "mt": spoilt}
        files["html"] = [f"<p>{escape(line)}</p>" for line in english]
        for suffix, lines in files.items():
            write_lines(folder / f"{name}.{suffix}", lines)


def shell_line(command: str, args: Namespace) -> str:
    folders = {name: vars(args)[name].resolve() for name in ("model", "parser", "estimator")}
    if "(" in command:
        return shlex.join(
            [sys.executable, "-c", f"import fairseq_ext as f; f.{command.format(**folders)}"]
        )
    return "fairseq-ext " + command.format(**{n: shlex.quote(str(f)) for n, f in folders.items()})


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a prefix, with .en and .zh")
    parser.add_argument("model", type=Path, help="English to Chinese, from `recipe train`")
    parser.add_argument("parser", type=Path)
    parser.add_argument("estimator", type=Path, help="a cross-encoder")
    parser.add_argument(
        "--only", nargs="+", choices=_COMMANDS, default=_COMMANDS, metavar="NAME",
        help="the commands to run, with any that write their input",
    )  # fmt: skip
    args = parser.parse_args()
    commands = {name: line for name, line in _COMMANDS.items() if name in args.only}
    sides = read_aligned([Path(f"{args.corpus}.{code}") for code in ("en", "zh")])
    os.environ["OMP_NUM_THREADS"] = "1"
    resource.setrlimit(resource.RLIMIT_DATA, (_CAP, _CAP))

    rows = {name: [name, f"{_USUAL[line.split()[0]]:,}"] for name, line in commands.items()}
    for scale in _SCALES:
        with TemporaryDirectory() as scratch:
            write_inputs(sides, scale, Path(scratch))
            for name, line in commands.items():
                command = shell_line(line.partition(" ")[2], args)
                run = measure(["sh", "-c", f'cd "$0" && {command}', scratch])
                rows[name].append(f"{run.seconds:.1f}")
                if scale == _SCALES[-1]:
                    rows[name].append(f"{run.peak_megabytes:,.0f}")
                print(*rows[name], file=sys.stderr)
    header = ["command", "usual lines", "small, s", "usual, s", "ten times, s", "ten times, MB"]
    print(markdown_table(header, list(rows.values())))


if __name__ == "__main__":
    main()
