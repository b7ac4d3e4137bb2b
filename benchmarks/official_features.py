"""Our features and HTER against those that WMT17 published with its training set."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.evaluation.correlation import pearson
from fairseq_ext.quality import examples
from fairseq_ext.quality.edits import hter


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="from `qe prepare` on that set")
    parser.add_argument("official", type=Path, help="its train.features")
    args = parser.parse_args()
    labelled = examples.stored(args.data, "train")
    ours = [
        *np.load(examples.features_file(args.data, "train")).T,
        np.array([hter(example.translation, example.post_edit) for example in labelled]),
    ]
    theirs = [*np.loadtxt(args.official).T, np.array([example.label for example in labelled])]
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
