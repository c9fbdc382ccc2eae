"""Edges can't be tested on the rows that they were learned from."""

from labelgraph.construction.cooccurrence import relearned_edges
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import Validation


def without_validation_edges(rows: Supervision, validation: Validation) -> LabelGraph:
    """The graph for a test on the validation rows: any learned edges are learned again, from `rows` alone."""
    graph, samples = rows.graph, rows.samples
    has_learned_edges = (graph.edges.reason == Reason.CO_OCCURRENCE).any()
    is_cut_from_training = validation.samples.files is samples.files
    if not has_learned_edges or not (is_cut_from_training or validation.samples.learned_from(graph)):
        return graph
    return relearned_edges(graph, samples.annotations(), samples.lengths if samples.is_per_frame else None)
