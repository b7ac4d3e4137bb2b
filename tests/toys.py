"""Model-written toy data: a treebank, edited translations, and a tiny untrained encoder."""

import random

import sample
from helpers import write

NOUNS = {"cat": "แมว", "dog": "หมา", "child": "เด็ก", "teacher": "ครู", "fish": "ปลา", "bird": "นก"}
VERBS = {"sees": "เห็น", "likes": "ชอบ", "eats": "กิน"}
ADJECTIVES = {"big": "ใหญ่", "small": "เล็ก", "black": "ดำ"}
CHINESE = dict(zip([*NOUNS, *VERBS, *ADJECTIVES], "猫狗童师鱼鸟见爱吃大小黑", strict=True))


def sentences(count, lang, seed=1):
    """Rows of (word, tag, head, relation), and the sentence in Chinese."""
    rng = random.Random(seed)
    spell = (NOUNS | VERBS | ADJECTIVES).get if lang == "th" else str
    for _ in range(count):
        verb = rng.choice(list(VERBS))
        phrases = [
            [*rng.sample(list(ADJECTIVES), rng.randrange(3)), rng.choice(list(NOUNS))]
            for _ in range(2)
        ]
        chinese = "".join(CHINESE[word] for word in [*phrases[0], verb, *phrases[1]])
        root, rows = len(phrases[0]) + 1, []
        for phrase, relation in zip(phrases, ("nsubj", "obj"), strict=True):
            noun = len(rows) + (1 if lang == "th" else len(phrase))
            for word in reversed(phrase) if lang == "th" else phrase:
                role = ("NOUN", root, relation) if word in NOUNS else ("ADJ", noun, "amod")
                rows.append((spell(word), *role))
            rows.append((spell(verb), "VERB", 0, "root"))
        yield rows[:-1], chinese


def conllu(rows, misc="_"):
    for number, (word, tag, head, relation) in enumerate(rows, 1):
        yield f"{number}\t{word}\t{word}\t{tag}\t{tag}\t_\t{head}\t{relation}\t_\t{misc}"
    yield ""


def treebank(path, count, lang, seed=1):
    misc = "SpaceAfter=No" if lang == "th" else "_"
    found = sentences(count, lang, seed)
    return write(path, [line for rows, _ in found for line in conllu(rows, misc)])


def thai_chinese(path, count, seed=1):
    found = sentences(count, "th", seed)
    return write(path, ["".join(row[0] for row in rows) + f"\t{zh}" for rows, zh in found])


def edited_translations(prefix, count):
    """Chinese to English. Some words of each translation are `wrong`, and the post-edit has
    the right ones, so HTER is their share."""
    rng = random.Random(1)
    rows = []
    for english, chinese in sample.corpus(count):
        words = [*english[:-1].split(), english[-1]]
        wrong = rng.sample(range(len(words) - 1), rng.randrange(4))
        spoilt = ["wrong" if place in wrong else word for place, word in enumerate(words)]
        rows.append((chinese, " ".join(spoilt), " ".join(words), len(wrong) / len(words)))
    for suffix, column in zip(("src", "mt", "pe", "hter"), zip(*rows, strict=True), strict=True):
        write(prefix.with_suffix(f".{suffix}"), column)
    return prefix


def tiny_encoder(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, XLMRobertaConfig, XLMRobertaModel

    words = [*(NOUNS | VERBS | ADJECTIVES).items(), sample.PEOPLE, ["wrong"]]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted({word for some in words for word in some})]
    letters = [chr(code) for code in range(33, 127)]
    vocabulary = dict.fromkeys([*pieces, *letters, *(f"##{letter}" for letter in letters)])
    numbers = {piece: number for number, piece in enumerate(vocabulary)}
    tokenizer = Tokenizer(models.WordPiece(numbers, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(1)
    config = XLMRobertaConfig(
        vocab_size=len(numbers),
        hidden_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=130,
    )
    XLMRobertaModel(config).save_pretrained(folder)
    return folder
