"""Beam search with one stack for each number of source words covered (Koehn, 2004).

Stacks are filled one at a time, each from those before it. Only one is open, so the score that a
hypothesis needs to stay in it is known all along, and most options are ruled out by an upper bound
before the language model is asked. The bounds never rule out a hypothesis that would have stayed.
"""

from typing import Any, NamedTuple

import numpy as np

from fairseq_ext.ngrams.model import END
from fairseq_ext.phrase_based.automaton import Automaton, advance, first_state
from fairseq_ext.phrase_based.compiled import Array, compiled, inner, widen
from fairseq_ext.phrase_based.options import Options
from fairseq_ext.phrase_based.orientations import (
    DISCONTINUOUS,
    MONOTONE,
    NEXT,
    PREVIOUS,
    RIGHT,
    SWAP,
)

HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),
        ("future", "f8"),  # estimate for the words left; -inf once it has lost to a rival
        ("window", "i8"),  # bit k is set if the word at gap + k is covered
        ("gap", "i4"),  # the first word not covered
        ("start", "i4"),  # the span of its last phrase
        ("stop", "i4"),
        ("option", "i4"),
        ("state", "i4"),  # of the language model
        ("previous", "i4"),
        ("rival", "i4"),  # the next of those merged with it, or EMPTY
    ],
    align=True,
)
#: The place of the empty hypothesis, which also ends every chain.
EMPTY = 0

_MEMO_SLOTS = 1 << 15
_MEMO = np.dtype([("key", "i8"), ("score", "f4"), ("state", "i4")])
_MIX = 0x2545F4914F6CDD1D


class Settings(NamedTuple):
    distortion_weight: float
    lm_weight: float
    distortion_limit: int
    stack: int
    beam: float  # how far below the best a hypothesis may be
    derivations: int  # wanted for each sentence
    room: int  # hypotheses that a stack may add before it needs more memory: a power of 2


class Order(NamedTuple):
    """What one sentence's own words add to the score of each order of translating them."""

    #: [stop, start]: for going from a phrase that stops there to one that starts there.
    jumps: Array
    #: [i, j]: for translating all the words up to i while word j is still to come.
    precedences: Array


NO_ORDER = Order(np.zeros((0, 0)), np.zeros((0, 0)))
#: Precedences are 0 between words that are further apart than this.
REACH = 12


class _Sentence(NamedTuple):
    chart: Array
    order: Order
    futures: Array  # [start, stop]: the estimate for translating that span
    memo: Array  # recent language-model scores, by state and word


class _Stack(NamedTuple):
    """The open stack. Its hypotheses are `pool[first:]`."""

    pool: Array
    first: int
    slots: Array  # a hash table of places in the pool; those below `first` count as vacant
    heap: Array  # the best totals, the least first
    used: Array  # one number: how far the pool is filled
    floor: Array  # one number: the total that a hypothesis needs


@compiled
def search(
    chart: Array, order: Order, options: Options, lm: Automaton, settings: Settings
) -> tuple[Array, Array]:
    """Search for one sentence. Return all hypotheses, and the places of the complete ones."""
    length = len(chart)
    memo = np.zeros(_MEMO_SLOTS, _MEMO)
    sentence = _Sentence(chart, order, _estimate_spans(chart, options.estimates), memo)
    room = settings.room
    pool, slots = np.zeros(1, HYPOTHESIS), np.zeros(2 * room, np.int32)
    pool[EMPTY].future, pool[EMPTY].state = sentence.futures[0, length], first_state(lm)
    stacks = [np.zeros(1, np.int64)]
    used = 1

    while len(stacks) <= length:
        covered = len(stacks)
        if used + room > len(pool):
            pool = _grow(pool, used, 2 * (used + room))
        size = min(settings.stack, settings.derivations) if covered == length else settings.stack
        stack = _Stack(
            pool[: used + room], used, slots, np.full(size, -np.inf), np.full(1, used),
            np.full(1, -np.inf),
        )  # fmt: skip
        for words in range(1, min(covered, chart.shape[1]) + 1):
            _extend_all(stacks[covered - words], words, stack, sentence, options, lm, settings)
        if stack.used[0] == len(stack.pool):  # Some may have been turned away, so try again.
            room *= 2
            slots = np.zeros(2 * room, np.int32)
        else:
            stacks.append(_survivors(stack))
            used = stack.used[0]
    return pool, stacks[-1]


@compiled
def _estimate_spans(chart: Array, estimates: Array) -> Array:
    length, longest = chart.shape
    futures = np.zeros((length + 1, length + 1))
    for start in range(length - 1, -1, -1):
        for stop in range(start + 1, length + 1):
            best = -np.inf
            for words in range(1, min(longest, stop - start) + 1):
                phrase = chart[start, words - 1]
                if phrase >= 0:
                    best = max(best, estimates[phrase] + futures[start + words, stop])
            futures[start, stop] = best
    return futures


@compiled
def _grow(pool: Array, used: int, size: int) -> Array:
    grown = np.empty(size, HYPOTHESIS)
    for place in range(used):
        grown[place] = pool[place]
    return grown


@compiled
def _survivors(stack: _Stack) -> Array:
    """Return the places of the hypotheses that stay in the stack, the best first."""
    places = np.empty(stack.used[0] - stack.first, np.int64)
    losses = np.empty(len(places))
    count = 0
    for place in range(stack.first, stack.used[0]):
        total = stack.pool[place].score + stack.pool[place].future
        if total >= stack.floor[0] and total > -np.inf:
            places[count], losses[count] = place, -total
            count += 1
    order = np.argsort(losses[:count])[: len(stack.heap)]
    for rank in range(len(order)):
        order[rank] = places[order[rank]]
    return order


@inner
def _extend_all(
    places: Array,
    words: int,
    stack: _Stack,
    sentence: _Sentence,
    options: Options,
    lm: Automaton,
    settings: Settings,
) -> None:
    """Extend each of these hypotheses by each span of `words` words that is free and in reach."""
    limit = settings.distortion_limit
    for place in places:
        old = stack.pool[place]
        last_start = min(old.gap + max(limit - words, 0), len(sentence.chart) - words)
        for start in range(max(old.gap, old.stop - limit), min(last_start, old.stop + limit) + 1):
            span = ((1 << words) - 1) << start - old.gap
            if sentence.chart[start, words - 1] >= 0 and not old.window & span:
                _extend(place, start, start + words, span, stack, sentence, options, lm, settings)


@inner
def _extend(
    place: int,
    start: int,
    stop: int,
    span: int,
    stack: _Stack,
    sentence: _Sentence,
    options: Options,
    lm: Automaton,
    settings: Settings,
) -> None:
    """Extend one hypothesis by each translation of one span."""
    old = stack.pool[place]
    future = _future_without(old, start, stop, sentence.futures)
    classes = options.costs.shape[2]
    label = orientation(old, start, stop, classes)
    shared = old.score - settings.distortion_weight * abs(start - old.stop)
    if classes and place != EMPTY:
        shared += options.costs[old.option, NEXT, label]
    if len(sentence.order.jumps):
        jump, precedence = order_scores(old, start, stop, sentence.order)
        shared += jump + precedence
    gap, window = widen(old.gap), old.window | span
    while window & 1:
        gap, window = gap + 1, window >> 1

    # A negative weight turns the language model's ceilings into floors, which rule nothing out.
    hope = future if settings.lm_weight >= 0 else np.inf
    phrase = sentence.chart[start, stop - start - 1]
    for option in range(options.firsts[phrase], options.firsts[phrase + 1]):
        if shared + options.bounds[option] + hope < stack.floor[0]:
            return
        score = shared + options.ceilings[option]
        if classes:
            score += options.costs[option, PREVIOUS, label]
        # The score falls to its true value word by word, unless it falls too far.
        state = widen(old.state)
        for word in range(options.word_starts[option], options.word_starts[option + 1]):
            if score + hope < stack.floor[0]:
                break
            fluency, state = _recall(lm, state, options.words[word], sentence.memo)
            score += settings.lm_weight * (fluency - options.word_ceilings[word])
        if gap == len(sentence.chart) and score + hope >= stack.floor[0]:
            score += settings.lm_weight * _recall(lm, state, np.int32(END), sentence.memo)[0]
        if score + future >= stack.floor[0] and stack.used[0] < len(stack.pool):
            new = stack.pool[stack.used[0]]
            new.score, new.future, new.window, new.gap = score, future, window, gap
            new.start, new.stop, new.option, new.state = start, stop, option, state
            new.previous, new.rival = place, EMPTY
            _admit(stack, options, settings)


@inner
def orientation(old: Any, start: int, stop: int, classes: int) -> int:
    """Orient a span against the last span of `old`. LEFT has DISCONTINUOUS's number."""
    if start == old.stop:
        return MONOTONE
    if stop == old.start:
        return SWAP
    return RIGHT if classes > RIGHT and start > old.stop else DISCONTINUOUS


@inner
def order_scores(old: Any, start: int, stop: int, order: Order) -> tuple[float, float]:
    """Score the jump from `old` to a span, and the span's coming before the words still left."""
    length = order.precedences.shape[1]
    precedence = 0.0
    for word in range(old.gap, min(stop + REACH, length)):
        if not (start <= word < stop or old.window >> word - old.gap & 1):
            precedence += order.precedences[stop, word] - order.precedences[start, word]
    return order.jumps[old.stop, start], precedence


@inner
def _future_without(old: Any, start: int, stop: int, futures: Array) -> float:
    """Update the future cost of `old` for covering a span, which splits a run of words in two."""
    left, right = start, stop
    while left > old.gap and not old.window >> left - 1 - old.gap & 1:
        left -= 1
    ahead = old.window >> stop - old.gap
    if not ahead:
        right = len(futures) - 1
    while ahead and not ahead & 1:
        right, ahead = right + 1, ahead >> 1
    return old.future - futures[left, right] + futures[left, start] + futures[stop, right]


@inner
def _recall(lm: Automaton, state: int, word: int, memo: Array) -> tuple[float, int]:
    """Call `advance` through a cache, since many hypotheses end in the same words."""
    key = (word + 1) << 32 | state
    entry = memo[key * _MIX >> 40 & len(memo) - 1]
    if entry.key != key:
        entry.key = key
        entry.score, entry.state = advance(lm, state, word)
    return entry.score, widen(entry.state)


@inner
def _admit(stack: _Stack, options: Options, settings: Settings) -> None:
    """Add the hypothesis just past the filled pool, or merge it with one of the same signature."""
    place = stack.used[0]
    new = stack.pool[place]
    total = new.score + new.future
    signature = _signature(new, options)
    mixed = 0
    for part in signature:
        mixed = (mixed + part) * _MIX
    slot = mixed >> 32 & len(stack.slots) - 1
    while stack.slots[slot] >= stack.first:
        if _signature(stack.pool[stack.slots[slot]], options) == signature:
            break
        slot = slot + 1 & len(stack.slots) - 1

    other = stack.slots[slot]
    if other < stack.first:
        stack.slots[slot] = place
        _replace_least(stack.heap, total)
    elif new.score > stack.pool[other].score:
        stack.slots[slot] = place
        new.rival, stack.pool[other].future = other, -np.inf
    elif settings.derivations > 1:
        new.rival, new.future = stack.pool[other].rival, -np.inf
        stack.pool[other].rival = place
    else:
        return
    stack.used[0] += 1
    stack.floor[0] = max(stack.floor[0], stack.heap[0], total - settings.beam)


@inner
def _signature(hypothesis: Any, options: Options) -> tuple[int, int, int, int]:
    """Return all that the scores of a hypothesis's continuations depend on."""
    start = hypothesis.start if options.costs.shape[2] else 0
    positions = hypothesis.gap << 32 | hypothesis.stop << 16 | start
    kind = options.next_kinds[hypothesis.option]
    return hypothesis.window, positions, widen(hypothesis.state), kind


@inner
def _replace_least(heap: Array, value: float) -> None:
    parent = 0
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[parent] = heap[child]
        parent = child
    heap[parent] = value
