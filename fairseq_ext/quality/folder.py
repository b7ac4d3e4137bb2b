"""Trains an estimator on a data folder, and writes it as a folder that needs nothing else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairseq_ext.quality import estimators, examples, features
from fairseq_ext.storage import check_folder, copy_into, listed_files, writing_folder
from fairseq_ext.text.codec import TextCodec

if TYPE_CHECKING:
    from fairseq_ext.modules.regressor import RegressorNetwork

_EXAMPLES_FOR_THRESHOLD = 500
_ENOUGH_FOR_ONE_EPOCH = 14_000  # examples


def write_svr(data: Path, out: Path, seed: int, tell: Callable[[str], None]) -> None:
    from fairseq_ext.quality.svr import train_svr

    labels = [example.label for example in examples.stored(data, "train")]
    with _writing(data, out, "svr", {}) as folder:
        chosen = train_svr(np.load(examples.features_file(data, "train")), labels, folder, seed)
        tell("cross-validation chose " + ", ".join(f"{name} = {chosen[name]}" for name in chosen))
        copy_into(folder, (data / name for name in features.FILES))


def write_cross_encoder(
    data: Path,
    out: Path,
    encoder: str,
    layers: int,
    epochs: int | None,
    seed: int,
    tell: Callable[[str], None],
) -> None:
    train = examples.stored(data, "train")
    from fairseq_ext.quality.cross_encoder import train_cross_encoder

    valid = [
        e for e in examples.stored(data, "valid") if e.source and e.translation and e.post_edit
    ]
    epochs = epochs or (2 if len(train) < _ENOUGH_FOR_ONE_EPOCH else 1)
    settings: dict[str, Any] = {}
    with _writing(data, out, "cross_encoder", settings) as folder:
        model = train_cross_encoder(train, encoder, layers, epochs, seed, tell)
        if valid and any(example.post_edit for example in train):
            model.choose_threshold(valid[:_EXAMPLES_FOR_THRESHOLD])
        settings["threshold"] = model.threshold
        model.save(folder)


def write_regressor(network: RegressorNetwork, data: Path, out: Path) -> None:
    from fairseq_ext.modules.weights import write_weights
    from fairseq_ext.quality.regressor import WEIGHTS

    with _writing(data, out, "regressor", asdict(network.shape)) as folder:
        write_weights(folder / WEIGHTS, network.state_dict())
        copy_into(folder, TextCodec.load(data).files)
        copy_into(folder, (data / name for name in features.FILES if network.shape.features))


def copy_estimator(source: Path, out: Path) -> None:
    check_folder(source, "estimator")
    with writing_folder(out, "estimator") as folder:
        copy_into(folder, (source / name for name in listed_files(source)))


@contextmanager
def _writing(data: Path, out: Path, system: str, settings: dict[str, Any]) -> Iterator[Path]:
    codec = TextCodec.load(data)
    with writing_folder(out, "estimator") as folder:
        yield folder
        languages = codec.source.rules.lang, codec.target.rules.lang
        estimators.Description(system, *languages, settings).save(folder)
