"""All that a decider learns from held-out rows. One calibration serves every precision."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.graph.annotations import Annotations
from labelgraph.progress import log
from labelgraph.readers.samples.content.scores import Scores
from labelgraph.reasoning.candidates import Candidates, Correction, Doubles
from labelgraph.reasoning.guarantee import Guarantee
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.node_scores import NodeScorer
from labelgraph.reasoning.offers import Offers, offers, without_rivals
from labelgraph.reasoning.pairs import Numbers
from labelgraph.reasoning.probabilities import Floats, Scaling
from labelgraph.reasoning.truth import Truth

_SCALING_CELLS = 1 << 23
"""The scaling has two parameters, so a sample of the rows is enough."""
_LEAST_ANSWER = 0.05
_CANDIDATES_A_POSITIVE = 10


@dataclass(frozen=True)
class LabelSets:
    """The rule that gives the best F1 where samples have several labels."""

    floor: float
    """Labels with a lower scaled score are not considered."""
    correction: Correction
    threshold: float


@dataclass(frozen=True)
class Calibration:
    rows: int
    scaling: Scaling
    correction: Correction
    guarantee: Guarantee
    label_sets: LabelSets | None
    """None where each sample has one label: the best."""

    @classmethod
    def fit(
        cls, hierarchy: Hierarchy, scores: Scores, annotations: Annotations, single_label: bool | None
    ) -> "Calibration":
        truth = Truth(hierarchy, annotations)
        usable = np.flatnonzero(truth.is_usable)
        if not truth.has_positives:
            raise InputError("No calibration row has a label. Give held-out rows with their true labels.")
        if len(usable) < len(scores):
            log.info(f"Left out {len(scores) - len(usable):,} calibration rows that are coarse or not annotated.")
        if single_label is None:
            single_label = hierarchy.graph.is_single_label or truth.has_one_label_a_row
        if not (truth.has_absences or single_label):
            log.warning("The calibration rows mark no label as absent, so unknown labels are taken to be.")

        sample = usable[:: -(-len(usable) * scores.width // _SCALING_CELLS)]
        sample_scores, sample_targets = scores[sample], truth.label_matrix(sample)
        scaling = Scaling.fit(sample_scores, sample_targets, scores.are_logits, single_label)
        floor = None if single_label else _floor(scaling(sample_scores), sample_targets)
        nodes, labels = _candidates(hierarchy, scaling, scores, wants_nodes=True, label_floor=floor)

        # Without offsets, a single label that is answered is always the model's own best.
        holds = truth.holds(nodes.rows, nodes.nodes)
        correction, chances = Correction.fit(nodes, holds, hierarchy.information, has_offsets=not single_label)
        offered = offers(hierarchy, nodes.rows, nodes.nodes, chances, single_label)
        guarantee = Guarantee.fit(offered, truth.holds(offered.rows, offered.nodes))
        label_sets = None if floor is None else _label_sets(hierarchy, labels, truth, floor)
        return cls(len(usable), scaling, correction, guarantee, label_sets)

    def offers(self, hierarchy: Hierarchy, scores: Scores) -> Offers:
        """The answers at every precision."""
        self.scaling.check_kind(scores)
        nodes, _ = _candidates(hierarchy, self.scaling, scores, wants_nodes=True, label_floor=None)
        chances = self.correction(nodes, hierarchy.information)
        return offers(hierarchy, nodes.rows, nodes.nodes, chances, self.scaling.single_label)

    def best_labels(self, hierarchy: Hierarchy, scores: Scores) -> csr_array:
        """Samples × nodes: the chance of each label in the set with the best F1."""
        self.scaling.check_kind(scores)
        rule = self.label_sets
        _, labels = _candidates(hierarchy, self.scaling, scores, False, label_floor=rule.floor if rule else np.inf)
        chances = labels.probabilities.astype(float)
        if rule:
            chances = rule.correction(labels, hierarchy.information)
            labels, chances = labels[chances >= rule.threshold], chances[chances >= rule.threshold]
            stays = without_rivals(hierarchy, labels.rows, labels.nodes, -chances)
            labels, chances = labels[stays], chances[stays]
        return csr_array((chances, (labels.rows, labels.nodes)), shape=(len(scores), len(hierarchy.graph.names)))

    def state(self) -> dict[str, Any]:
        """As JSON data."""
        return asdict(self, dict_factory=lambda pairs: {k: v.tolist() if hasattr(v, "tolist") else v for k, v in pairs})

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Calibration":
        def arrays(fields: Mapping[str, Any]) -> dict[str, Doubles]:
            return {name: np.array(values, float) for name, values in fields.items()}

        sets = state["label_sets"]
        return cls(
            state["rows"],
            Scaling(**state["scaling"]),
            Correction(**arrays(state["correction"])),
            Guarantee(**arrays(state["guarantee"])),
            sets and LabelSets(sets["floor"], Correction(**arrays(sets["correction"])), sets["threshold"]),
        )


def _candidates(
    hierarchy: Hierarchy, scaling: Scaling, scores: Scores, wants_nodes: bool, label_floor: float | None
) -> tuple[Candidates, Candidates]:
    """The likely nodes and the likely labels, if wanted, in one pass. Both include each row's best label."""
    label_nodes, is_answer = hierarchy.graph.label_nodes, hierarchy.is_answer
    scorer = NodeScorer(hierarchy, scaling.single_label) if wants_nodes else None
    likely_nodes, likely_labels = [], []
    for rows, block in scores.blocks():
        labels = scaling(block)
        own, best = np.arange(len(labels)), labels.argmax(axis=1)
        context = labels[own, best], labels.sum(axis=1), rows.start
        if scorer:
            nodes = scorer(labels)
            node, row = _places(nodes > _LEAST_ANSWER, label_nodes[best], own)
            node, row = node[is_answer[node]], row[is_answer[node]]
            likely_nodes.append(Candidates.of_block(row, node, nodes[node, row], *context))
        if label_floor is not None:
            row, label = _places(labels > label_floor, own, best)
            likely_labels.append(Candidates.of_block(row, label_nodes[label], labels[row, label], *context))
    return Candidates.join(likely_nodes), Candidates.join(likely_labels)


def _places(is_likely: np.ndarray, *also: Numbers) -> tuple[Numbers, Numbers]:
    is_likely[also] = True
    return np.divmod(np.flatnonzero(is_likely), is_likely.shape[1])


def _floor(probabilities: Floats, targets: Floats) -> float:
    """The score above which few enough labels lie to keep them all, and many more than any threshold would pass."""
    kept = _CANDIDATES_A_POSITIVE * max(int((targets == 1).sum()), len(targets))
    if kept >= probabilities.size:
        return 0.0
    return min(float(np.partition(probabilities.ravel(), -kept)[-kept]), _LEAST_ANSWER)


def _label_sets(hierarchy: Hierarchy, labels: Candidates, truth: Truth, floor: float) -> LabelSets:
    holds = truth.annotated(labels.rows, labels.nodes)
    correction, chances = Correction.fit(labels, holds, hierarchy.information)
    order = np.argsort(-chances, kind="stable")
    order = order[~np.isnan(holds[order])]
    positives = truth.labels[np.flatnonzero(truth.is_usable)].nnz
    f1 = 2 * np.cumsum(holds[order], dtype=float) / (np.arange(1, len(order) + 1) + positives)
    # On calibrated chances the best threshold is half the best F1 (Lipton et al., 2014), a steadier estimate.
    return LabelSets(floor, correction, float(f1.max(initial=0)) / 2 or 0.5)
