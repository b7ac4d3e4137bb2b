"""Fine-tunes a translator with transformers' own `Seq2SeqTrainer`, in full or with LoRA.

It prints the target tokens a second, leaving out the first update. Products are in bf16 where
that is native.
"""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from fairseq_ext.formats.lines import read_lines
from fairseq_ext.modules.precision import has_native_bf16
from fairseq_ext.pretrained.hub import fetch


class Timer(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *unused: Any, **others: Any) -> None:
        self.ends.append(time.perf_counter())


def main(args: Namespace) -> None:
    folder = fetch(args.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    if args.lora:
        adapters = peft.LoraConfig(
            task_type="SEQ_2_SEQ_LM", r=32, lora_alpha=64, target_modules="all-linear"
        )
        model = peft.get_peft_model(model, adapters)
    pairs = [
        {"input_ids": tokenizer(args.prompt + a).input_ids, "labels": tokenizer(b).input_ids}
        for a, b in zip(read_lines(args.source), read_lines(args.target), strict=True)
    ]
    settings = transformers.Seq2SeqTrainingArguments(
        output_dir=args.out,
        per_device_train_batch_size=16,
        num_train_epochs=args.epochs,
        learning_rate=args.lr,
        warmup_steps=0.1,
        bf16=has_native_bf16(torch.device("cpu")),
        use_cpu=True,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    timer, collator = Timer(), transformers.DataCollatorForSeq2Seq(tokenizer, model)
    transformers.Seq2SeqTrainer(
        model, settings, data_collator=collator, train_dataset=pairs, callbacks=[timer]
    ).train()
    tokens = args.epochs * sum(len(pair["labels"]) for pair in pairs) / len(timer.ends)
    seconds = timer.ends[-1] - timer.ends[0]
    print(f"{tokens * (len(timer.ends) - 1) / seconds:.1f} tokens/s for {seconds:.0f} s")
    if args.save:
        (model.merge_and_unload() if args.lora else model).save_pretrained(args.out)
        tokenizer.save_pretrained(args.out)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model")
    for name in ("source", "target", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--prompt", default="")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--lr", type=float, default=3e-4)
    parser.add_argument("--lora", action="store_true")
    parser.add_argument("--save", action="store_true")
    main(parser.parse_args())
