"""Word alignment, by the Thot library.

On macOS, Thot and torch each bring an OpenMP runtime, and a process that loads both aborts. So Thot
is imported only by the functions that `_run` calls.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thot.alignment import AlignmentModel

Sentences = Sequence[Sequence[str]]
#: (source position, target position), from 0.
Link = tuple[int, int]

_LEAST_PROBABILITY = 0.01
_SWEEPS = 5000  # eflomal divides this by √pairs for its last model, and by four more for the others


def align(
    sources: Sentences,
    targets: Sentences,
    seed: int = 1,
    cores: int = 1,
    samplers: int = 3,
    is_quick: bool = False,
) -> list[list[Link]]:
    """eflomal (Östling and Tiedemann, 2016) in both directions, joined by grow-diag-final-and.

    A pair with an empty side, or with over 1,024 words on one, gets no links. The links are the
    mean of so many `samplers`, and the time grows with their number. `is_quick` halves it, by
    giving the last of the three models no more sweeps than the others.
    """
    # A repeatable run of Thot has one thread, so each direction gets a process.
    sides = [(sources, targets), (targets, sources)]
    directions = _run(
        [partial(_align_one_way, *pair, seed, samplers, is_quick) for pair in sides], cores
    )
    return _run([partial(_symmetrize_all, *directions)])[0]


def ibm1_table(
    sources: Sentences, targets: Sentences, iterations: int = 5
) -> dict[str, dict[str, float]]:
    """p(target word | source word) under IBM Model 1, where it is above 0.01."""
    return _run([partial(_ibm1_table, sources, targets, iterations)])[0]


def _run[Result](jobs: Sequence[Callable[[], Result]], cores: int = 1) -> list[Result]:
    """Run jobs that use Thot: in other processes if that is faster, and always on macOS."""
    if cores == 1 and sys.platform != "darwin":
        return [job() for job in jobs]
    from joblib import Parallel, delayed

    return Parallel(2)(delayed(job)() for job in jobs)


def _align_one_way(
    sources: Sentences, targets: Sentences, seed: int, samplers: int, is_quick: bool
) -> list[list[int]]:
    """For each target word, the position of its source word counted from 1, or 0 for none."""
    from thot.alignment import EflomalAlignmentModel

    model = EflomalAlignmentModel()
    model.seed = seed
    model.deterministic = True
    model.emit_training_alignments = True
    model.num_samplers = samplers
    if is_quick:
        sweeps = max(round(_SWEEPS / len(sources) ** 0.5) // 4, 2)
        model.auto_iterations = False
        model.set_iterations(sweeps, sweeps, sweeps)
    _start(model, sources, targets)
    _train(model, model.scheduled_iterations)
    return [model.get_training_alignment(n)[1].to_list() for n in range(len(sources))]


def _symmetrize_all(by_target: list[list[int]], by_source: list[list[int]]) -> list[list[Link]]:
    return list(map(_symmetrize, by_target, by_source, strict=True))


def _symmetrize(by_target: list[int], by_source: list[int]) -> list[Link]:
    from thot.common import WordAlignmentMatrix

    forward = WordAlignmentMatrix(len(by_source), len(by_target))
    backward = WordAlignmentMatrix(len(by_target), len(by_source))
    forward.put_list(by_target)
    backward.put_list(by_source)
    backward.transpose()
    forward.grow_diag_final_and(backward)
    rows, columns = forward.to_numpy().nonzero()
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _ibm1_table(
    sources: Sentences, targets: Sentences, iterations: int
) -> dict[str, dict[str, float]]:
    from thot.alignment import Ibm1AlignmentModel

    model = Ibm1AlignmentModel()
    _start(model, sources, targets)
    _train(model, iterations)
    table = {}
    for word in dict.fromkeys(chain.from_iterable(sources)):
        if model.src_word_exists(_marked(word)):
            found = model.get_translations(
                model.get_src_word_index(_marked(word)), _LEAST_PROBABILITY
            )
            table[word] = {model.get_trg_word(number)[1:]: p for number, p in found}
    return table


def _marked(word: str) -> str:
    """Prefix a word, so that it is not taken for one of Thot's own, such as NULL."""
    return f"_{word}"


def _start(model: AlignmentModel, sources: Sentences, targets: Sentences) -> None:
    for source, target in zip(sources, targets, strict=True):
        model.add_sentence_pair(list(map(_marked, source)), list(map(_marked, target)))
    model.start_training()


def _train(model: AlignmentModel, iterations: int) -> None:
    for _ in range(iterations):
        model.train()
    model.end_training()
