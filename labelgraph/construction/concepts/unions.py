"""Concepts of two or three parts, for the groups that people make and WordNet has no word for.

A caterpillar is no insect in WordNet. Calling the group "insect or caterpillar" keeps its name true of every member.
"""

import numpy as np
from scipy.sparse import csr_array

from labelgraph.blocks import blocks
from labelgraph.construction.concepts.groups import GroupRating, Groups
from labelgraph.graph.edges import best_of_each
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.measure import pairs_over, unit

MOST_PARTS = 3

_PARTNERS = 4
_PARTNER_COSINE = 0.3
_APTNESS_A_PART = 0.9


def unions(classes: Groups, loners: Groups, rating: GroupRating, wordnet: WordNet) -> Groups:
    """The best unions, grown a part at a time from the best `classes`. A part may also be one of the `loners`."""
    grown = rating.best(classes, 3 * rating.most)
    parts, found = grown.joined(loners), grown.at([])
    for _ in range(MOST_PARTS - 1):
        larger = _with_one_more(grown, parts, rating, wordnet)
        grown = rating.best(larger.where(larger.sizes <= rating.largest), 2 * rating.most)
        found = found.joined(grown)
    return found


def _with_one_more(groups: Groups, parts: Groups, rating: GroupRating, wordnet: WordNet) -> Groups:
    """Each group, joined with each of the few parts that are most like it."""
    pairs = [
        (group, part)
        for group, part in _partners(groups, parts, rating)
        if wordnet.common_ancestor(groups.concepts[group] + parts.concepts[part]) is not None
    ]
    first, second = groups.at([group for group, _ in pairs]), parts.at([part for _, part in pairs])
    concepts = [own + other for own, other in zip(first.concepts, second.concepts, strict=True)]
    aptness = (first.aptness * first.sizes + second.aptness * second.sizes) / (first.sizes + second.sizes)
    # One true word is better than a list of several.
    return Groups(concepts, csr_array(first.members + second.members), _APTNESS_A_PART * aptness)


def _partners(groups: Groups, parts: Groups, rating: GroupRating) -> list[tuple[int, int]]:
    centres, part_centres = unit(groups.members @ rating.vectors), unit(parts.members @ rating.vectors)
    pairs: list[tuple[int, int]] = []
    for block in blocks(len(centres), 4 * len(part_centres)):
        cosines = centres[block] @ part_centres.T
        shared = (groups.members[block].astype(np.int32) @ parts.members.T).tocoo()
        adds_little = 2 * shared.data > np.minimum(groups.sizes[block][shared.row], parts.sizes[shared.col])
        cosines[shared.row[adds_little], shared.col[adds_little]] = 0
        rows, columns, scores = pairs_over(cosines, _PARTNER_COSINE, block.start)
        best = best_of_each(rows, scores.round(3), _PARTNERS)
        pairs += zip(rows[best].tolist(), columns[best].tolist(), strict=True)
    return pairs
