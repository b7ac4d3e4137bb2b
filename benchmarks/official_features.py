"""Our features and HTER against those that WMT17 published with its training set."""

from argparse import ArgumentParser

import numpy as np
from measure import measure

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.correlation import pearson


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("prefix", metavar="P", help="P.src, P.mt, P.pe, P.hter and P.features")
    args = parser.parse_args()
    src, mt, pe = (f"--{side}={args.prefix}.{side}" for side in ("src", "mt", "pe"))
    commands = {"features": ["-s", "en", "-t", "de", src, mt, pe], "hter": ["--lang", "de", mt, pe]}
    outputs = (measure(["fairseq-ext", "qe", name, *commands[name]]).output for name in commands)
    ours = np.column_stack([np.loadtxt(output.splitlines()) for output in outputs]).T
    theirs = np.column_stack([np.loadtxt(f"{args.prefix}.{name}") for name in commands]).T
    rows = [
        [
            str(name),
            f"{np.isclose(x, y, atol=1e-5).mean():.2%}",
            f"{pearson(x, y):.3f}",
            *(f"{column.mean():.4g}" for column in (x, y)),
        ]
        for name, x, y in zip([*range(1, len(ours)), "HTER"], ours, theirs, strict=True)
    ]
    print(markdown_table(["feature", "equal", "Pearson", "our mean", "official mean"], rows))


if __name__ == "__main__":
    main()
