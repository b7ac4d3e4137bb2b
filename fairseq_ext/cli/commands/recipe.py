"""Go from raw parallel text to a model and its scores. `recipe NAME --help` lists the options."""

import os
import sys
import sysconfig
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# Inside the package in a wheel, and beside it in a checkout.
_RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"


def add_arguments(parser: ArgumentParser) -> None:
    names = sorted(script.stem for script in _RECIPES.glob("[!_]*.sh"))
    parser.add_argument("name", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("options", nargs=REMAINDER, help="-s L -t L --train P... --out DIR")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    programs = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).absolute().parent)]
    os.environ["PATH"] = os.pathsep.join([*programs, os.environ.get("PATH", os.defpath)])
    os.execvp("bash", ["bash", str(_RECIPES / f"{args.name}.sh"), *args.options])
