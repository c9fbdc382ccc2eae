"""The paper's own rule for concepts, which rests on relatedness alone."""

from collections.abc import Sequence

import numpy as np

from labelgraph.blocks import blocks
from labelgraph.construction.concepts.links import Links
from labelgraph.construction.meanings.scoring import Meaning, Scorer
from labelgraph.graph.edges import Reason
from labelgraph.progress import track

LITERAL_CAP = 1000


def every_synset_over(nodes: Sequence[Meaning], scorer: Scorer, threshold: float, most: int) -> Links:
    """All synsets that pass the threshold for any node, best first, up to `most`."""
    best = np.full(len(scorer.wordnet), -np.inf, np.float32)
    for block in track(list(blocks(len(nodes), len(best))), "Scoring all WordNet"):
        np.maximum(best, scorer.between(nodes[block], None).max(axis=0), out=best)
    best[[synset for node in nodes for synset in node.synsets]] = -np.inf
    synsets = np.argsort(-best, kind="stable")[:most]
    synsets = synsets[best[synsets] >= threshold]
    columns, parts = scorer.as_meanings(synsets.tolist()), []
    for block in blocks(len(nodes) if columns else 0, len(columns)):
        scores = scorer.between(nodes[block], columns)
        row, column = np.nonzero((scores >= threshold) & (scores > 0))
        parts.append(Links.of(block.start + row, synsets[column], scores[row, column], Reason.RELATEDNESS))
    return Links.none().joined(*parts)
