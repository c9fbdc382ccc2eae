"""What follows from rows that know only the few labels that were verified, as in Open Images, without dense rows."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import mask
from labelgraph.reasoning.implied import implied


def implied_sparsely(graph: LabelGraph, annotations: Annotations, close_labels: bool = False) -> Annotations:
    """`implied`, in time that follows the stated values where the rows state only labels and have no vocabulary.

    Only hard values then imply anything.
    """
    values = annotations.values
    has_vocabulary = annotations.vocabularies[np.unique(annotations.vocabulary_of)].any()
    if has_vocabulary or graph.exclusive or not graph.is_label[values.indices].all():
        return implied(graph, annotations, close_labels=close_labels)
    labels, nodes = graph.membership.nonzero()
    above = mask(graph.label_nodes[labels], nodes, (len(graph.names),) * 2).astype(np.float32)
    is_concept = ~graph.is_label

    # Each stated value is kept as itself plus 1, so that sparse sums can tell absent from unknown.
    stated = _with(values, np.nan_to_num(values.data + 1))
    raised = (_with(values, values.data == 1) @ above).sign()
    known = _over(2 * raised, stated) if close_labels else _over(stated, 2 * raised)
    known = _over(known, (_with(known, known.data == 1) @ above.T).sign())
    denials = csr_array(_with(known, known.data == 1) @ above @ diags_array(is_concept, dtype=np.float32))
    known = _over(known, _with(denials, denials.data == above.sum(axis=0)[denials.indices]))
    known.data -= 1
    return Annotations.of(known, vocabulary=[])


def _with(matrix: csr_array, data: np.ndarray) -> csr_array:
    """The matrix with other values, and without those that are 0."""
    result = csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape, dtype=np.float32, copy=True)
    result.eliminate_zeros()
    return result


def _over(upper: csr_array, lower: csr_array) -> csr_array:
    """The values of `upper`, and those of `lower` where it has none."""
    return csr_array(upper + (lower - lower.multiply(upper.sign())))
