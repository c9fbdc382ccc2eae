"""What the usual words for a relation say about a link from a first node to a second."""

import re
from functools import lru_cache
from typing import NamedTuple

from labelgraph.graph.edges import Reason

RELATION_TITLES = ("relation", "relationship", "reason", "predicate", "pred", "rel", "type", "kind")


class Relation(NamedTuple):
    reason: Reason
    points_up: bool | None
    """Whether the second node is the parent. None where tools use the word both ways."""


_UPWARD = r"isa|(is)?a?(subclass|child|kind|type|subtype|subcategory|instance|hyponym)of|(has)?broader|hasparent"
_DOWNWARD = r"(is)?(superclass|parent|hypernym)of|(has)?narrower|has(child|subclass|subtype|subcategory)"
_WORDS = {
    _UPWARD: Relation(Reason.TAXONOMY, True),
    _DOWNWARD: Relation(Reason.TAXONOMY, False),
    r"taxonomy|hypernym|hyponym|parent|child|subclass|subcategory|": Relation(Reason.TAXONOMY, None),
    r"(is)?partof|bfo0000050": Relation(Reason.PART, True),
    r"haspart": Relation(Reason.PART, False),
    r"parts?": Relation(Reason.PART, None),
}


@lru_cache(1024)
def relation_of(word: str) -> Relation | None:
    """None for a relation that is no hierarchy.

    >>> relation_of("rdfs:subClassOf").points_up, relation_of("regulates")
    (True, None)
    """
    local = re.split(r"[#/]|:(?!\d)", word)[-1]
    letters = re.sub(r"[\W_]", "", local.lower())
    return next((relation for pattern, relation in _WORDS.items() if re.fullmatch(pattern, letters)), None)


def relations_of(words: set[str]) -> dict[str, Relation]:
    """The words that stand for a link of the hierarchy. If none is known, they say something else, and all do."""
    known = {word: relation for word in words if (relation := relation_of(word))}
    return known if any(known) else dict.fromkeys(words, Relation(Reason.TAXONOMY, None))
