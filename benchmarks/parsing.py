"""Parsing speed against Stanza's parser on the same encoder, from given words, on one thread.

Stanza's is trained here for a few steps, at its default size, as its speed hardly depends on
its weights. It is timed without a tagger, and with its encoder in bf16 if the CPU has that.
"""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import stanza
import torch
from stanza.models import parser as stanza_training

from fairseq_ext.cli.common import DEFAULT_ENCODER
from fairseq_ext.compat.stanza import reading_old_checkpoints
from fairseq_ext.evaluation.comparison import markdown_table
from fairseq_ext.formats.conllu import read_conllu
from fairseq_ext.modules.precision import has_native_bf16
from fairseq_ext.parsing.parser import Parser

Parse = Callable[[list[list[str]]], object]


def stanza_parser(treebank: Path, lang: str, encoder: str, folder: Path) -> Parse:
    few = folder / "few.conllu"
    few.write_text("\n\n".join(treebank.read_text("utf-8").split("\n\n")[:40]) + "\n\n", "utf-8")
    flags = (
        f"--lang {lang} --shorthand {lang}_timing --bert_model {encoder} --max_steps 20 "
        "--eval_interval 20 --batch_size 100 --no_pretrain --no_char --no_checkpoint "
        "--no_second_optim --no_upos --no_xpos --no_ufeats --save_name parser.pt"
    )
    places = ["--train_file", few, "--eval_file", few, "--save_dir", folder]
    stanza_training.main([*flags.split(), *map(str, places)])
    (folder / "resources.json").write_text("{}")
    pipeline = stanza.Pipeline(
        lang,
        dir=str(folder),
        processors="depparse",
        depparse_model_path=str(folder / "parser.pt"),
        depparse_pretagged=True,
        download_method=None,
        allow_unknown_language=True,
    )
    if has_native_bf16(torch.device("cpu")):
        model = pipeline.processors["depparse"].trainer.model.bert_model
        model.forward = torch.autocast("cpu")(model.bfloat16().forward)

    def parse(sentences: list[list[str]]) -> object:
        words = [
            [{"id": n, "text": word, "upos": "X"} for n, word in enumerate(sentence, 1)]
            for sentence in sentences
        ]
        return pipeline(stanza.Document(words))

    return parse


def main() -> None:
    arguments = ArgumentParser(description=__doc__)
    arguments.add_argument("parser", type=Path)
    arguments.add_argument("treebank", type=Path, help="CoNLL-U whose sentences are parsed")
    arguments.add_argument("--encoder", default=DEFAULT_ENCODER, help="the parser's")
    args = arguments.parse_args()
    torch.set_num_threads(1)
    ours = Parser.load(args.parser, "cpu")
    sentences = [sentence.tree.words for sentence in read_conllu(args.treebank)]
    with TemporaryDirectory() as scratch, reading_old_checkpoints():
        theirs = stanza_parser(args.treebank, ours.lang, args.encoder, Path(scratch))
    speeds = []
    for parse in (theirs, ours.parse):
        parse(sentences[:20])
        start = time.process_time()
        parse(sentences)
        speeds.append(len(sentences) / (time.process_time() - start))
    row = [f"{speed:.1f}" for speed in speeds] + [f"{speeds[1] / speeds[0]:.2f}"]
    print(markdown_table(["Stanza, sentences a CPU second", "ours", "ratio"], [row]))


if __name__ == "__main__":
    main()
