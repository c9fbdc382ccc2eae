"""Nodes whose names say that they can't hold at once: opposites, rival values of one attribute, and negations."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from labelgraph.construction.meanings.scoring import Meaning
from labelgraph.construction.meanings.terms import Term, content, wording
from labelgraph.construction.senses.phrases import Phrase
from labelgraph.construction.signs.exclusion import MOST_NEGATIVES_A_NODE
from labelgraph.construction.signs.negation import Pair, negations
from labelgraph.graph.edges import Edges, Reason
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.database import WordNet

# The kinds of each of these are values of one attribute, of which a thing has one at a time.
_SCALES = (
    "color%1:07:00::",
    "shape%1:03:00::",
    "season%1:28:00::",
    "calendar_month%1:28:00::",
    "day_of_the_week%1:28:00::",
)
_PLACE = re.compile(r"\b(located|situated|side|position)\b")


class _Statement(NamedTuple):
    """One term of a node, said of the node's other words."""

    node: int
    synset: int
    phrase: Phrase | None


def opposed_pairs(nodes: Sequence[Meaning], wordnet: WordNet) -> tuple[Edges, Edges]:
    """Negative edges; and the pairs that are rivals but may still hold at once, such as two bare colours."""
    pairs, undecided = negations(nodes, wordnet)
    for subject, statements in _statements(nodes, wordnet).items():
        if len(statements) > 1:
            (pairs if subject else undecided).extend(_rivals_on_scales(statements, wordnet))
            pairs += _opposites(statements, wordnet)
            pairs += _rival_qualities(statements, wordnet)
    negative, neither = _edges(pairs), _edges(undecided)
    negative = negative[~np.isin(negative.pair_codes, neither.pair_codes)]
    return negative, Edges.join(neither, _edges(list(_possible_opposites(nodes, wordnet))))


def _edges(pairs: list[Pair]) -> Edges:
    return Edges.join(Edges.from_rows((a, b, -1, 1.0, reason) for a, b, reason in pairs if a != b))


def _statements(nodes: Sequence[Meaning], wordnet: WordNet) -> dict[frozenset[Hashable], list[_Statement]]:
    """The actions and qualities that are said of each subject. Things aren't: a man and a woman share a picture."""
    said_of = defaultdict(list)
    for row, node in enumerate(nodes):
        (terms, *_, hints), denied = wording(node, wordnet)
        if denied or not node.synsets:
            continue
        if all(term.synset is None for term in terms):  # an id, or a sense that the user gave
            terms = [Term((str(synset),), synset, None) for synset in node.synsets]
        terms = [term for term in content(terms + hints) if not _is_adverb(term, wordnet)]
        is_thing = wordnet.lexfiles.item(node.synsets[0]) in lexfiles.TANGIBLE
        for term in terms:
            if term.synset is None or (term.synset == node.synsets[0] and is_thing):
                continue
            if not (is_thing and _PLACE.search(wordnet.definition(term.synset))):  # a left arm comes with a right one
                subject: frozenset[Hashable] = frozenset(other.words for other in terms if other is not term)
                said_of[subject].append(_Statement(row, term.synset, term.phrase))
    return said_of


def _is_adverb(term: Term, wordnet: WordNet) -> bool:
    return bool(term.phrase and all(wordnet.sense_pos[sense] == "r" for sense in term.phrase.senses))


def _opposites(statements: list[_Statement], wordnet: WordNet) -> Iterator[Pair]:
    by_synset, by_any_sense = defaultdict(list), defaultdict(list)
    for statement in statements:
        for synset in _with_core(statement.synset, wordnet):
            by_synset[synset].append(statement.node)
        for synset in _any_sense(statement, wordnet):
            by_any_sense[synset].append(statement.node)
    for statement in statements:
        # Two words that are opposites in any sense are meant that way in one list, whichever senses we chose.
        direct = (by_any_sense.get(o, ()) for s in _any_sense(statement, wordnet) for o in _direct(s, wordnet))
        indirect = (by_synset.get(opposite, ()) for opposite in _indirect(statement.synset, wordnet))
        others = (other for nodes in (*direct, *indirect) for other in nodes)
        yield from ((statement.node, other, Reason.ANTONYM) for other in islice(others, MOST_NEGATIVES_A_NODE))


def _any_sense(statement: _Statement, wordnet: WordNet) -> list[int]:
    """The statement's synset, and its words' senses as an adjective, a verb or its own part of speech."""
    allowed = "av" + wordnet.pos[statement.synset]
    phrase = statement.phrase
    senses = [s for s in phrase.senses if wordnet.sense_pos[s] in allowed] if phrase else []
    own = (s for s in senses if wordnet.written(s) == wordnet.words(wordnet.sense_synsets[s])[0])
    return list(dict.fromkeys([statement.synset, *wordnet.sense_synsets[list(own)].tolist()]))


def _direct(synset: int, wordnet: WordNet) -> list[int]:
    return [] if wordnet.lexfiles.item(synset) in lexfiles.TANGIBLE else wordnet.targets(synset, "!")


def _with_core(synset: int, wordnet: WordNet) -> list[int]:
    """A synset and, for a shade such as "wavy", the adjective that it is a shade of."""
    return [synset, *wordnet.targets(synset, "&")] if wordnet.is_satellite(synset) else [synset]


def _indirect(synset: int, wordnet: WordNet) -> list[int]:
    """The opposites of a shade's core, their near synonyms, and the opposites by way of a derived word."""
    found = [opposite for core in _with_core(synset, wordnet) for opposite in _direct(core, wordnet)]
    if wordnet.pos[synset] == "a":
        return found + [
            near for opposite in found for near in wordnet.targets(opposite, "^") if _are_apart(synset, near, wordnet)
        ]
    derived = [opposite for form in wordnet.targets(synset, "+") for opposite in _direct(form, wordnet)]
    forms = (form for opposite in found + derived for form in wordnet.targets(opposite, "+"))
    return found + derived + [form for form in forms if wordnet.lexfiles.item(form) not in lexfiles.TANGIBLE]


def _are_apart(synset: int, other: int, wordnet: WordNet) -> bool:
    """Whether the opposite of `other` is in turn a near synonym of `synset`, as with "happy" and "sad"."""
    near = {n for core in _with_core(synset, wordnet) for n in wordnet.targets(core, "^")}
    return not near.isdisjoint(_direct(other, wordnet))


def _rival_qualities(statements: list[_Statement], wordnet: WordNet) -> Iterator[Pair]:
    """Adjectives that WordNet gives as values of one attribute: "warm" and "cold" for temperature."""
    values = defaultdict(list)
    for node, synset, _ in statements:
        if wordnet.pos[synset] == "a":
            core = _with_core(synset, wordnet)[-1]
            for attribute in wordnet.targets(core, "="):
                values[attribute].append((node, core))
    for rivals in values.values():
        for (node, value), (other, rival) in _near_pairs(rivals):
            # "hot" and "warm" lie on the same side of the scale.
            if value != rival and rival not in wordnet.targets(value, "^"):
                yield node, other, Reason.RIVAL_VALUE


def _rivals_on_scales(statements: list[_Statement], wordnet: WordNet) -> Iterator[Pair]:
    values = defaultdict(list)
    for node, synset, phrase in statements:
        if phrase and (found := _scale_value(synset, phrase, wordnet)):
            values[found[0]].append((node, found[1]))
    for rivals in values.values():
        for (node, value), (other, rival) in _near_pairs(rivals):
            if not (wordnet.lineage[value, rival] or wordnet.lineage[rival, value]):  # crimson is a red
                yield node, other, Reason.RIVAL_VALUE


def _scale_value(synset: int, phrase: Phrase, wordnet: WordNet) -> tuple[int, int] | None:
    """The scale that a word is a value on, and its noun. An adjective such as "brown" goes by its namesake."""
    senses = [sense for sense in phrase.senses if wordnet.sense_pos[sense] == "n"]
    for noun in wordnet.sense_synsets[senses].tolist() if wordnet.pos[synset] == "a" else [synset]:
        for scale in _scales(wordnet).intersection(wordnet.ancestors(noun)):
            return scale, noun
    return None


@cache
def _scales(wordnet: WordNet) -> frozenset[int]:
    return frozenset(wordnet.with_keys(_SCALES))


def _near_pairs(items: list[tuple[int, int]]) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """All pairs of a few (node, value) items. Among many, each has only its next few by value."""
    items = sorted(items, key=lambda item: item[1])
    return ((item, other) for n, item in enumerate(items) for other in items[n + 1 : n + 1 + MOST_NEGATIVES_A_NODE])


def _possible_opposites(nodes: Sequence[Meaning], wordnet: WordNet) -> Iterator[Pair]:
    """Names that differ in one word only, where some senses of those are opposed: "long sleeve", "short sleeve"."""
    in_place = defaultdict(list)
    for row, node in enumerate(nodes):
        words = [word for term in wording(node, wordnet).forms[0] for word in term.words]
        for place, word in enumerate(words):
            for core in _cores(word, wordnet):
                in_place[(*words[:place], *words[place + 1 :]), core].append(row)
    for (rest, core), rows in in_place.items():
        for opposite in wordnet.targets(core, "!"):
            others = in_place.get((rest, opposite), [])[:MOST_NEGATIVES_A_NODE]
            yield from ((row, other, Reason.ANTONYM) for row in rows for other in others)


@lru_cache(1 << 16)
def _cores(word: str, wordnet: WordNet) -> set[int]:
    return {_with_core(synset, wordnet)[-1] for synset in wordnet.sense_synsets[wordnet.senses(word, "a")].tolist()}
