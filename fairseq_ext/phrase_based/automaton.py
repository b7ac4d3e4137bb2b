"""An n-gram model as the decoder uses it: a state and a word give a score and the next state."""

import math
from typing import NamedTuple

import numpy as np

from fairseq_ext.ngrams.model import START, NgramModel
from fairseq_ext.phrase_based.compiled import Array, compiled, inner, widen

#: The empty history. The unigram of word w is node w + 1, and longer n-grams follow.
ROOT = 0


class Automaton(NamedTuple):
    """Holds an entry for each n-gram in each array. Scores are natural logarithms."""

    children: Array  # where the n-grams that extend it begin; they are sorted by `words`
    words: Array  # its last
    scores: Array
    backoffs: Array
    suffixes: Array  # the longest listed n-gram that it ends with
    states: Array  # the shortest suffix after which every word has the same score
    ceilings: Array  # the most that its last word can score, whatever comes before


def build_automaton(model: NgramModel) -> Automaton:
    keys, scores, backoffs = (
        np.concatenate([np.zeros(1, column[0].dtype), *column])
        for column in zip(*model.levels, strict=True)
    )
    sizes = [1, *(len(level.keys) for level in model.levels)]
    firsts = np.cumsum([0, *sizes])
    parents, words = divmod(keys, len(model.words))
    parents += np.repeat([ROOT, *firsts[:-2]], sizes)
    backoffs[firsts[-2] :] = 0
    children = np.append(0, np.cumsum(np.bincount(parents, minlength=len(keys))))
    automaton = Automaton(
        children.astype(np.int32),
        words.astype(np.int32),
        scores * math.log(10),
        backoffs * math.log(10),
        suffixes=np.zeros(len(keys), np.int32),
        states=np.zeros(len(keys), np.int32),
        # A positive backoff could lift a word above all its listed scores, though never above 0.
        ceilings=scores * math.log(10) if (backoffs <= 0).all() else np.zeros_like(scores),
    )
    _link(automaton, parents)
    return automaton


@inner
def _link(lm: Automaton, parents: Array) -> None:
    for node in range(1, len(parents)):
        if parents[node] != ROOT:
            lm.suffixes[node] = _find(lm, widen(lm.suffixes[parents[node]]), lm.words[node])[0]
        matters = lm.children[node] < lm.children[node + 1] or lm.backoffs[node] != 0
        lm.states[node] = node if matters else lm.states[lm.suffixes[node]]
    for node in range(len(parents) - 1, 0, -1):
        lm.ceilings[lm.suffixes[node]] = max(lm.ceilings[lm.suffixes[node]], lm.ceilings[node])


@inner
def _find(lm: Automaton, state: int, word: int) -> tuple[int, float]:
    """Return the longest listed n-gram that ends in `word`, and the backoffs paid to reach it."""
    paid = 0.0
    while state != ROOT:
        node = widen(lm.children[state])
        count = lm.children[state + 1] - node
        while count > 1:  # A binary search with no branch to mispredict.
            half = count >> 1
            node += half * (lm.words[node + half] <= word)
            count -= half
        if count and lm.words[node] == word:
            return node, paid
        paid += lm.backoffs[state]
        state = lm.suffixes[state]
    return word + 1, paid


@inner
def first_state(lm: Automaton) -> int:
    return widen(lm.states[START + 1])


@inner
def advance(lm: Automaton, state: int, word: int) -> tuple[float, int]:
    node, paid = _find(lm, state, word)
    return paid + lm.scores[node], widen(lm.states[node])


@compiled
def score_alone(lm: Automaton, starts: Array, words: Array) -> tuple[Array, Array]:
    """Score each word of some phrases with no context, and bound its score in any context."""
    scores, ceilings = np.empty(len(words)), np.empty(len(words))
    for phrase in range(len(starts) - 1):
        state = widen(ROOT)
        for place in range(starts[phrase], starts[phrase + 1]):
            node, paid = _find(lm, state, words[place])
            scores[place], ceilings[place] = paid + lm.scores[node], lm.ceilings[node]
            state = lm.states[node]
    return scores, ceilings
