"""Finds what a trained model attends to while it translates one test sentence."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from fairseq_ext.evaluation.report import HeatMap
from fairseq_ext.formats.lines import read_lines
from fairseq_ext.tasks.loading import load_checkpoint

_WANTED_CHARACTERS = 15  # in the reference, which all systems share


@torch.no_grad()
def attention_maps(name: str, checkpoint: Path, data: Path) -> Iterator[HeatMap]:
    """Yield the attention to the source, and the tree's weights if the model has them."""
    task, model = load_checkpoint(checkpoint, data)
    task.load_dataset("test")
    dataset = task.dataset("test")
    references = read_lines(task.codec.text_file("test", task.codec.target))
    number = int(np.argmin([abs(len(line) - _WANTED_CHARACTERS) for line in references]))
    sample = dataset.collater([dataset[number]])
    generator = task.build_generator([model], Namespace(beam=4), seq_gen_cls=None)  # fairseq's own
    best = task.inference_step(generator, [model], sample)[0][0]

    source = [task.src_dict[token] for token in sample["net_input"]["src_tokens"][0].tolist()]
    if best["attention"].numel():
        target = [task.tgt_dict[token] for token in best["tokens"].tolist()]
        yield HeatMap(
            f"{name}: attention to the source", target, source, best["attention"].T.tolist()
        )
    if (links := sample["net_input"].get("src_trees")) is not None:
        weights = model.encoder.tree_weights(links)[0]
        yield HeatMap(f"{name}: the tree's weights, D", source, source, weights.tolist())
