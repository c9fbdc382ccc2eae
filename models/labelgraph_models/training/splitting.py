"""From the user's data to the rows that train and the rows that validate."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph.reasoning.contradictions import warn_of_contradictions
from labelgraph_models.data.samples import Samples
from labelgraph_models.data.sources import is_given, open_samples
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import Validation


class Split(NamedTuple):
    train: Supervision
    validation: Validation | None
    everything: Supervision
    """`train`, with the validation rows if they were cut from the training data."""


def open_training_data(
    graph: LabelGraph, data: Any, val: Any, split: str | None, reading: Mapping[str, Any]
) -> tuple[Samples, Samples | None]:
    """The training rows, and those that the user gave or marked for validation."""
    reading = {**reading, "options": ReadOptions.of(reading.get("options"))}
    is_chosen = isinstance(data, Samples)
    samples, validation = (data, None) if is_chosen else open_samples(data, graph, **reading).for_training(split)
    if not samples.annotations().present().nnz:
        raise InputError(f"{samples.source} has no positive label to learn from.")
    if val is not None:
        validation = open_beside(val, samples, graph, reading).for_validation()
    return samples, validation


def open_beside(data: Any, training: Samples, graph: LabelGraph, reading: Mapping[str, Any]) -> Samples:
    """Validation or test data, read as the training data was. Labels of its own come before the annotations."""
    alone = {"options": reading.get("options"), "backbone": reading.get("backbone", False), "layout": training.layout}
    samples = open_samples(data, graph, **alone)
    if samples.targets is not None or not is_given(reading.get("annotations")):
        return samples
    samples = open_samples(data, graph, annotations=reading["annotations"], fps=reading.get("fps"), **alone)
    is_alike = 2 * len(set(samples.names).intersection(training.names)) > len(samples)
    if any(file.is_paired_by_position for file in samples.files) or (is_alike and samples.source != training.source):
        raise InputError(
            f"{samples.source} would get the labels of the training rows. Put its labels into the file itself, or "
            "give the samples of all files ids that differ."
        )
    return samples


def split_rows(graph: LabelGraph, samples: Samples, given: Samples | None, settings: Settings) -> Split:
    everything = Supervision.of(graph, samples, settings)
    _state(everything, settings)
    warn_of_contradictions(graph, samples.annotations(), bool(settings.close_labels or settings.coarse_labels))
    if given is not None:
        given.annotations()  # refuses rows without labels
        return Split(everything, Validation(Supervision.of(graph, given, settings), settings), everything)
    # Where most rows are coarse, the fine ones are too precious to hold out.
    spare = samples[everything.coarse_shares == 1] if everything.is_mostly_coarse else samples
    held_out = spare.split(settings.validation, settings.seed)[1] if len(spare) else None
    if held_out is None:
        return Split(everything, None, everything)
    train = everything.on(samples[~np.isin(samples.rows, held_out.rows)])
    return Split(train, Validation(everything.on(held_out), settings), everything)


def _state(rows: Supervision, settings: Settings) -> None:
    """Say how the annotations are understood."""
    if coarse := int(np.count_nonzero(rows.coarse_shares)):
        use = "Each teaches that one of its members holds." if settings.use_graph else "The graph is not used for them."
        log.info(f"{coarse:,} of {len(rows):,} samples name a node and leave labels below it unknown. {use}")
    if unverified := int(rows.is_unverified[rows.graph.label_nodes].sum()):
        log.info(f"Only positives are known of {unverified:,} labels. Their other rows count as probably absent.")
