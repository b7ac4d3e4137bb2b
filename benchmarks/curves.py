"""Prints the validation loss of each system in a recipe's folder, at each of its validations."""

from argparse import ArgumentParser
from pathlib import Path

from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.training.execution.stages import STATE_FOLDER
from fairseq_ext.training.fairseq_output import read_history


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    rows = []
    for log in sorted(run.rglob(f"{STATE_FOLDER}/checkpoints.log")):
        history = read_history(read_lines(log), "valid")
        # The validation at the end may come a few updates after the last regular one.
        by_share = {round(entry.updates / history[-1].updates, 2): entry for entry in history}
        losses = (f"{entry.figures['nll_loss']:.2f}" for entry in by_share.values())
        name = log.parents[1].relative_to(run)
        rows.append([str(name), f"{history[-1].updates:,}", " ".join(losses)])
    print(markdown_table(["system", "updates", "bits for each piece"], rows))


if __name__ == "__main__":
    main()
