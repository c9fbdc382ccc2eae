"""The words and number formats that `inspect` and the page share."""

from labelgraph.graph.edges import Reason

ABOVE, BESIDE, BELOW = DIRECTIONS = ("above", "same layer", "below")
"""Where a neighbour lies, as seen from the node that is explained."""

INDIRECT_MEMBERSHIP = "implied, with no edge between them"

_EITHER_WAY = {
    Reason.HYPERNYM: "one is a kind of the other, in WordNet",
    Reason.RELATEDNESS: "close in meaning",
    Reason.TAXONOMY: "linked in the taxonomy",
    Reason.ATTRIBUTE: "the label has this attribute",
    Reason.SIBLING: "rivals of one kind, which exclude each other",
    Reason.ANTONYM: "opposite in meaning",
    Reason.CO_OCCURRENCE: "often annotated together",
    Reason.USER: "stated by you",
    Reason.PART: "one is a part of the other",
    Reason.OVERLAP: "they share members",
    Reason.WORD: "their names share a word",
    Reason.DERIVATION: "one word derives from the other",
    Reason.TOPIC: "one is the other's topic, in WordNet",
    Reason.RIVAL_VALUE: "two values of one attribute",
    Reason.NEGATION: "one denies the other",
}
_IF_NEGATIVE = {
    Reason.RELATEDNESS: "far apart in meaning",
    Reason.TAXONOMY: "kept apart by the taxonomy",
    Reason.ATTRIBUTE: "the label lacks this attribute",
    Reason.CO_OCCURRENCE: "seldom annotated together",
}
_IF_POSITIVE = {
    (Reason.HYPERNYM, ABOVE): "a broader term in WordNet",
    (Reason.HYPERNYM, BELOW): "a narrower term in WordNet",
    (Reason.TAXONOMY, ABOVE): "its parent in the taxonomy",
    (Reason.TAXONOMY, BELOW): "its child in the taxonomy",
}


def reason_text(reason: Reason, sign: int, direction: str) -> str:
    """Why a neighbour is linked: the reason's name, and what it means.

    >>> reason_text(Reason.CO_OCCURRENCE, -1, BESIDE)
    'co-occurrence: seldom annotated together'
    """
    special = _IF_POSITIVE.get((reason, direction)) if sign > 0 else _IF_NEGATIVE.get(reason)
    return f"{reason}: {special or _EITHER_WAY[reason]}"


def group_title(direction: str, sign: int) -> str:
    return f"{'Positive' if sign > 0 else 'Negative'} edges, {direction}"


def number_text(value: float) -> str:
    """A score, a confidence or a weight: two decimals, or two digits where it is very small or large, as by `jcn`.

    >>> [number_text(value) for value in (0.5, 0.0534, 0.09, 1e6)]
    ['0.50', '0.053', '0.090', '1.0e+06']
    """
    return f"{value:.2f}" if value == 0 or 0.0995 <= abs(value) < 10_000 else f"{value:#.2g}"
