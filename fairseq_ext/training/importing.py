"""Makes a model folder of a Hugging Face translator, as published or after fine-tuning."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import transformers

from fairseq_ext.compat.ctranslate2_transformers import describe
from fairseq_ext.corpus.indexed import write_dictionary
from fairseq_ext.errors import InputError
from fairseq_ext.pretrained import network as networks
from fairseq_ext.pretrained import origin as origins
from fairseq_ext.pretrained.cutting import cut_vocabulary
from fairseq_ext.pretrained.language_codes import CODE, Prefixes, find_prefixes
from fairseq_ext.pretrained.pieces import JOINT_TOKENIZER, SIDE_TOKENIZERS, open_splitter
from fairseq_ext.pretrained.quiet import loading_quietly
from fairseq_ext.storage import ModelKind, writing_folder
from fairseq_ext.text.codec import Lengths, Rules, TextCodec
from fairseq_ext.training.quantizing import save_quantized

#: These models were trained on single sentences, and no corpus tells us more.
_LENGTHS = Lengths(longest_source=200, target_per_source=1.25)


def import_translator(
    published: Path,
    name: str,
    languages: tuple[str, str],
    out: Path,
    prompt: str | None = None,
    to_train: bool = False,
) -> str:
    """Cut the model in a Hugging Face folder to one direction, and return a summary.

    `prompt` replaces what the model's files say must begin a source. A direction that the model
    doesn't know is refused, unless it is imported `to_train`.
    """
    source, target = sides = _sides(languages)
    settings = networks.read_settings(published, name)
    kind = ModelKind(origins.ENGINE, [(source.language.tag, target.language.tag)])
    with writing_folder(out, "model", kind) as folder:
        tokenizer, source_file = _copy_tokenizer(published, name, folder)
        size = settings.get("vocab_size") or len(tokenizer)
        listed = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})  # M2M100's
        rows = {piece: listed[piece] for piece in sorted(listed, key=listed.get)}
        rows = {piece: row for piece, row in rows.items() if row < size}
        split = open_splitter(source_file)
        prefixes = find_prefixes(tokenizer.init_kwargs | settings, rows, split, source, target)
        if prompt is not None:
            prefixes = Prefixes(split(prompt.strip()), prefixes.target, True)
        if not (prefixes.is_known or to_train):
            hint = "give its --prompt, or " if "t5" in settings["model_type"] else ""
            raise InputError(
                f"{name} doesn't translate {' to '.join(kind.directions[0])}, as far as its files "
                f"tell; {hint}teach it with `fairseq-ext recipe train --from`"
            )

        needed = [*cut_vocabulary(rows, source, target), *prefixes.source, *prefixes.target]
        kept = [piece for piece in dict.fromkeys(needed) if piece in rows]
        new = [piece for piece in dict.fromkeys(needed) if piece not in rows]
        codes = [row for piece, row in rows.items() if CODE.fullmatch(piece)]
        network = networks.read_published(published, name)
        special = networks.special_rows(network, tokenizer.unk_token_id)
        starts = [codes or [tokenizer.unk_token_id]] * len(new)
        network = networks.with_rows(network, [*special, *map(rows.__getitem__, kept), *starts])
        write_network(network, kept + new, folder)
        write_text_settings(kept + new, sides, _LENGTHS, folder)

        licence = origins.read_licence(published)
        public_name = published.resolve().name if Path(name).expanduser().is_dir() else name
        origin = origins.Origin(public_name, licence, prefixes.source, prefixes.target, len(new))
        origin.save(folder)
        for pattern, copy in (("README.md", origins.CARD), ("LICEN[CS]E*", origins.LICENCE_TEXT)):
            for path in sorted(filter(Path.is_file, published.glob(pattern)))[:1]:
                shutil.copyfile(path, folder / copy)
    return f"Kept {len(kept):,} of {len(rows):,} pieces.\n{origin.notice}"


def write_network(network: Any, pieces: list[str], folder: Path) -> None:
    """Save the weights twice: in fp32 to fine-tune, and in int8 to translate."""
    networks.save_network(network, folder)
    save_quantized(describe(network, pieces), folder)


def write_text_settings(
    pieces: Sequence[str], sides: Sequence[Rules], lengths: Lengths, folder: Path
) -> None:
    """Write the dictionaries and `text.json`. Counts are guessed from ranks, by Zipf's law."""
    counts = {piece: 10**8 // rank for rank, piece in enumerate(pieces, 10)}
    # The model's own tokeniser cuts the text, so these rules only normalise it.
    source, target = (replace(side, granularity="char") for side in sides)
    for side in (source, target):
        write_dictionary(folder / side.dictionary_file, counts)
    TextCodec.save(folder, source, target, lengths)


def _sides(languages: tuple[str, str]) -> list[Rules]:
    source, target = (Rules(lang, "char") for lang in languages)
    if source.language.matches(target.language):
        raise InputError(f"the source and target languages are both {source.language.code}")
    same_code = source.language.code == target.language.code
    return [replace(side, script_in_names=same_code) for side in (source, target)]


def _copy_tokenizer(published: Path, name: str, folder: Path) -> tuple[Any, Path]:
    """Store the tokeniser as files that need no transformers. Returns it, and the source's file."""
    with loading_quietly(f"the tokeniser of {name}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(published, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
            raise ValueError("its files are missing")
        if hasattr(tokenizer, "backend_tokenizer"):
            tokenizer.backend_tokenizer.save(str(folder / JOINT_TOKENIZER), pretty=False)
            return tokenizer, folder / JOINT_TOKENIZER
        paths = getattr(tokenizer, "spm_files", None) or [tokenizer.spm_file] * 2
    for path, copy in zip(paths, SIDE_TOKENIZERS, strict=True):
        shutil.copyfile(path, folder / copy)
    return tokenizer, folder / SIDE_TOKENIZERS[0]
