"""The stage that lets a trained model give answers."""

from labelgraph.reasoning.decider import Decider
from labelgraph_models.inference.answers import is_single_label, label_scores
from labelgraph_models.search.state import Search


def calibrate(search: Search) -> None:
    """Calibrate a decider on the validation rows, as scored by the model that has not seen them."""
    validation = search.split.validation
    if validation is None or not validation.rows.present.nnz:
        return
    if search.held_out_scores is None:  # nothing is observed: that would make sure answers, which later rows may lack
        scores = label_scores(search.best.model, validation.samples)
    else:
        scores = search.held_out_scores.take(search.graph.label_nodes, axis=1)
    decider = Decider(search.model.graph, single_label=is_single_label(search.model) or None)
    search.model.record["decider"] = decider.fit(scores, validation.samples.annotations()).state()
