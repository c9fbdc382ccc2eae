"""Labels that deny what others state."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from labelgraph.construction.meanings.scoring import Meaning
from labelgraph.construction.meanings.terms import Term, content, singular, wording
from labelgraph.construction.senses.phrases import entry
from labelgraph.graph.edges import Reason
from labelgraph.wordnet.database import WordNet

_LACK = re.compile(r"(?:lacking|without|having no|devoid of) (?:an? |any )?([a-z]+)\b(?! [a-z]+ (?:or|and)\b)")
_MOST_DENIED = 50

Pair = tuple[int, int, Reason]


class _Denial(NamedTuple):
    subject: list[Term]
    """What the denial is said of: "man" in "man without hat"."""
    denied: list[Term]
    is_by_name: bool
    """Whether the name says so, rather than its definition."""


def negations(nodes: Sequence[Meaning], wordnet: WordNet) -> tuple[list[Pair], list[Pair]]:
    """Labels that deny something, against each that states it: "No_Beard" and "Goatee", "Bald" and "Black_Hair".

    A definition is looser than a name, so the kinds of what it denies are left undecided: a bald man may have a beard.
    """
    # A concept is broader than its name: `hair` holds eyebrows too.
    labels = {row: node for row, node in enumerate(nodes) if node.label is not None}
    denials = {row: denial for row, node in labels.items() if (denial := _denial(node, wordnet))}
    stating, kinds = defaultdict(set), defaultdict(set)
    for row, node in labels.items() if denials else ():
        for term in wording(node, wordnet).forms[0]:
            stating[term.words].add(row)
            stating[term.words[-1:]].add(row)
        for synset in (*node.synsets[:1], *(wordnet.ancestors(node.synsets[0]) if node.synsets else ())):
            kinds[synset].add(row)

    def against(row: int, others: set[int]) -> list[Pair]:
        chosen = sorted(others, key=lambda other: nodes[other].name)[:_MOST_DENIED]
        return [(row, other, Reason.NEGATION) for other in chosen]

    negative, undecided = [], []
    for row, (subject, denied, is_by_name) in denials.items():
        of_subject = [stating[term.words] for term in subject]
        naming = set.intersection(*(stating[term.words] for term in denied), *of_subject)
        being = set.intersection(*(_kinds_of(term, kinds, wordnet) for term in denied), *of_subject)
        negative += against(row, naming | being if is_by_name else naming)
        undecided += [] if is_by_name else against(row, being - naming)
    return negative, undecided


def _denial(node: Meaning, wordnet: WordNet) -> _Denial | None:
    (terms, *_), denied = wording(node, wordnet)
    stated = content(terms)
    if denied:
        return _Denial(stated, denied, is_by_name=True)
    for term in stated:
        if term.synset is not None and (lack := _LACK.match(wordnet.definition(term.synset))):
            lacked = Term((singular(lack[1], wordnet),), None, entry((lack[1],), wordnet))
            return _Denial([other for other in stated if other is not term], [lacked], is_by_name=False)
    return None


def _kinds_of(term: Term, kinds: dict[int, set[int]], wordnet: WordNet) -> set[int]:
    """The nodes that are kinds of a denied word, in its usual senses."""
    senses = [sense for sense in term.phrase.senses if wordnet.sense_ranks[sense] == 0] if term.phrase else []
    return set().union(*(kinds[synset] for synset in wordnet.sense_synsets[senses].tolist()))
