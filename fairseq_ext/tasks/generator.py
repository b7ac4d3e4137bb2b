"""fairseq's beam search, with the same results from less work.

A sentence's hypotheses share one copy of its source, and the first step scores only one of them.
Attention is not recorded, and the best continuations are found without sorting the vocabulary.
"""

import math
from typing import Any

import torch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from fairseq_ext.hardware import keep_freed_memory
from fairseq_ext.modules.products import fast_products
from fairseq_ext.tasks.search import OwnLengthBeamSearch

Hypothesis = dict[str, Tensor]

_BLOCK = 64  # words


class SharedSourceGenerator(SequenceGenerator):
    """Searches with one of our models, and leaves every other kind of search to its parent."""

    def _generate(self, sample: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        model, *others = self.model.models
        extras = (
            *(*args, *kwargs.values(), *others),
            *(self.lm_model, self.repeat_ngram_blocker, self.token_indices_to_suppress),
        )
        if (
            any(extra is not None for extra in extras)
            or type(self.search) is not OwnLengthBeamSearch
            or not hasattr(model.decoder, "keep_hypotheses")
            or self.vocab_size < 4 * self.beam_size
        ):
            return super()._generate(sample, *args, **kwargs)
        keep_freed_memory()
        with fast_products(next(model.parameters())), torch.inference_mode():
            found = self._search(model, sample["net_input"])
        return [sorted(own, key=lambda hypothesis: -hypothesis["score"].item()) for own in found]

    def _search(self, model: Any, inputs: dict[str, Tensor]) -> list[list[Hypothesis]]:
        beam, source = self.beam_size, inputs["src_tokens"]
        encoded = model.encoder.forward_torchscript(inputs)
        last_steps = self.search.last_steps((source != self.pad).sum(1) - 1)
        last_steps.clamp_(max=int(self.max_len) - 1)
        found: list[list[Hypothesis]] = [[] for _ in source]
        numbers = list(range(len(source)))  # of the unfinished sentences
        memory: dict[str, Any] = {}
        # A row for each hypothesis: its tokens so far, and its score after each.
        tokens = source.new_full((len(source), 1), self.eos)
        scores = torch.zeros(len(source), 1, device=source.device)

        for step in range(int(last_steps.max()) + 1):
            logits = model.decoder(tokens, encoder_out=encoded, incremental_state=memory)[0]
            lprobs = self._allowed(logits[:, -1], step, last_steps)
            # Twice the beam, because half may end here. Each is `sentences × 2·beam`.
            totals, rows, words = _best_continuations(lprobs, scores[:, -1], 2 * beam)
            ends = (words == self.eos) & (totals > -math.inf)

            ended = ends[:, :beam].nonzero(as_tuple=True)
            complete = _extend(tokens, scores, rows[ended], words[ended], totals[ended])
            hypotheses = self._hand_over(*complete)
            for sentence, hypothesis in zip(ended[0].tolist(), hypotheses, strict=True):
                if len(own := found[numbers[sentence]]) < beam:
                    own.append(hypothesis)

            going = [
                sentence
                for sentence, last in enumerate(last_steps.tolist())
                if len(found[numbers[sentence]]) < beam and step < last
            ]
            if not going:
                break
            kept = source.new_tensor(going)
            if len(going) < len(numbers):
                model.decoder.keep_sentences(memory, kept)
                numbers, last_steps = [numbers[sentence] for sentence in going], last_steps[kept]
            chosen = kept[:, None], ends[kept].byte().argsort(dim=1, stable=True)[:, :beam]
            rows, words, totals = (part[chosen].flatten() for part in (rows, words, totals))
            model.decoder.keep_hypotheses(memory, rows)
            tokens, scores = _extend(tokens, scores, rows, words, totals)
        return found

    def _allowed(self, logits: Tensor, step: int, last_steps: Tensor) -> Tensor:
        """Return log-probabilities, `sentences × hypotheses × vocabulary`, with -∞ where barred."""
        logits = logits if self.temperature == 1 else logits / self.temperature
        lprobs = logits.log_softmax(1, torch.float32).view(len(last_steps), -1, self.vocab_size)
        if step < self.min_len:
            lprobs[:, :, self.eos] = -math.inf
        return self.search.restrict(lprobs, step, last_steps)

    @torch.inference_mode(False)  # fairseq-generate changes the scores in place.
    def _hand_over(self, tokens: Tensor, scores: Tensor) -> list[Hypothesis]:
        """Convert complete hypotheses of one length to fairseq's form."""
        length = tokens.size(1) - 1
        final = scores[:, -1] / (length**self.len_penalty if self.normalize_scores else 1)
        unrecorded = dict.fromkeys(["attention", "alignment"], torch.empty(0))
        return [
            {"tokens": own, "score": score, "positional_scores": steps} | unrecorded
            for own, score, steps in zip(
                tokens[:, 1:].clone().unbind(), final.unbind(), scores.diff().unbind(), strict=True
            )
        ]


def _extend(
    tokens: Tensor, scores: Tensor, rows: Tensor, words: Tensor, totals: Tensor
) -> tuple[Tensor, Tensor]:
    return (
        torch.cat([tokens.index_select(0, rows), words[:, None]], 1),
        torch.cat([scores.index_select(0, rows), totals[:, None]], 1),
    )


def _best_continuations(lprobs: Tensor, scores: Tensor, count: int) -> tuple[Tensor, ...]:
    """Find each sentence's `count` best next words. Return their totals, rows and words.

    They lie in the `count` blocks of words with the highest maxima, so only those are sorted.
    """
    sentences, width, vocabulary = lprobs.shape
    size = min(_BLOCK, vocabulary // count)
    whole = vocabulary // size * size
    maxima = lprobs[:, :, :whole].unflatten(2, (-1, size)).amax(3)
    if whole < vocabulary:
        maxima = torch.cat([maxima, lprobs[:, :, whole:].amax(2, keepdim=True)], 2)
    scores = scores.view(sentences, width)
    blocks = (maxima + scores[..., None]).flatten(1).topk(count).indices

    hypotheses = blocks // maxima.size(2)
    words = (blocks % maxima.size(2) * size)[..., None] + torch.arange(size, device=blocks.device)
    places = hypotheses[..., None] * vocabulary + words.clamp(max=vocabulary - 1)
    totals = lprobs.flatten(1).gather(1, places.flatten(1)).view_as(words)
    totals += scores.gather(1, hypotheses)[..., None]
    totals, best = totals.masked_fill_(words >= vocabulary, -math.inf).flatten(1).topk(count)
    places = places.flatten(1).gather(1, best)
    first_rows = torch.arange(sentences, device=best.device)[:, None] * width
    return totals, first_rows + places // vocabulary, places % vocabulary
