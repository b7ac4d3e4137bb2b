"""Go from raw parallel text to a model and its scores. `recipe NAME --help` lists the options."""

import os
import sys
import sysconfig
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from fairseq_ext.devices import hide_further_gpus, hide_gpus

_PACKAGE = Path(__file__).parents[2]
# Inside the package in a wheel, and beside it in a checkout.
_RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"


def add_arguments(parser: ArgumentParser) -> None:
    names = ", ".join(sorted(script.stem for script in _RECIPES.glob("[!_]*.sh")))

    def script(name: str) -> Path:
        if not (path := Path(name) if "/" in name else _RECIPES / f"{name}.sh").is_file():
            raise ArgumentTypeError(f"there is no recipe {name!r}; choose from {names}")
        return path.absolute()

    parser.add_argument(
        "script", type=script, metavar="NAME", help=f"{names}, or the path of your own script"
    )
    parser.add_argument("options", nargs=REMAINDER, help="-s L -t L --train P... --out DIR")
    parser.set_defaults(run=run)


def run(args: Namespace) -> int:
    from fairseq_ext.cli.recipes.shell import run_script

    programs = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).absolute().parent)]
    os.environ["PATH"] = os.pathsep.join([*programs, os.environ.get("PATH", os.defpath)])
    if "--cpu" in args.options:
        hide_gpus()
    elif not any(word.startswith("--distributed-world-size") for word in args.options):
        hide_further_gpus()
    is_ours = args.script.parent.samefile(_RECIPES)
    command = ["fairseq-ext", "recipe", args.script.stem if is_ours else str(args.script)]
    return run_script(args.script, args.options, command)
