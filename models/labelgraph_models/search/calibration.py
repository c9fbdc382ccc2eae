"""The stage that lets a trained model give answers."""

from labelgraph.reasoning.decider import Decider
from labelgraph_models.inference.answers import is_single_label, label_scores
from labelgraph_models.search.state import Search


def calibrate(search: Search) -> None:
    """Calibrate a decider on the validation rows, as scored by the model that has not seen them."""
    validation = search.split.validation
    if validation is None or not validation.rows.present.nnz:
        return
    # Nothing is observed here: observed nodes would be sure answers, which later samples may not have.
    scores = label_scores(search.best.model, validation.samples)
    decider = Decider(search.model.graph, single_label=is_single_label(search.model) or None)
    search.model.record["decider"] = decider.fit(scores, validation.samples.annotations()).state()
