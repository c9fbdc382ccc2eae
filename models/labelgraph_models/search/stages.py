"""The stages of `train`, in order. Each may change the model, and says what it did."""

import math
from collections.abc import Callable

import numpy as np

from labelgraph.errors import InputError
from labelgraph_models.networks.catalogue import model_class
from labelgraph_models.search.calibration import calibrate
from labelgraph_models.search.candidates import Candidate, candidates, default_model
from labelgraph_models.search.state import BUDGET, Search
from labelgraph_models.training import distilling
from labelgraph_models.training.borrowing import can_borrow, lean_on_relatives
from labelgraph_models.training.defaults import MANY_LABELS, reads_every_frame
from labelgraph_models.training.held_out_edges import without_validation_edges
from labelgraph_models.training.loop import best_epoch
from labelgraph_models.training.refining import fitted_refiner, will_refine
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.validation import CLEAR_GAIN

_CLEAR_GAIN_ON_VIDEOS = 0.04
"""A few videos say less than as many rows."""


def try_candidates(search: Search) -> None:
    """Train the default candidate, and others as the budget allows. Another wins only by a clear gain."""
    first, *others = _candidates(search)
    if not search.tunes:
        others = []
    default = search.best = search.trial(first, "Trying the default settings" if others else "Training")
    margin = _CLEAR_GAIN_ON_VIDEOS if search.split.train.samples.is_per_frame else CLEAR_GAIN
    count = 1
    for candidate in others:
        is_cheap_pool = candidate.settings.frame_scores is False and first.settings.frame_scores and count == 1
        if is_cheap_pool or _can_afford(search, candidate.settings):
            count += 1
            trial = search.trial(candidate, f"Trying settings {count}")
            if trial.score > max(default.score + margin, search.best.score):
                search.best = trial
    search.model = search.best.model
    if count > 1:
        search.notes.append(
            f"Of {count} settings, these did best on the validation rows: {search.best.candidate.about}."
        )


def _candidates(search: Search) -> list[Candidate]:
    """Sequences with one set of labels are scored frame by frame, unless that costs too much."""
    settings, rows = _with_model(search), search.split.train
    samples = rows.samples
    may_score_frames = samples.is_sequence and not samples.is_per_frame and not settings.paper
    if settings.frame_scores is not None or not may_score_frames or settings.pool in ("mean", "max", "last"):
        return candidates(settings, rows)
    by_frame, *_ = candidates(settings.updated({"frame_scores": True}), rows)
    pooled = candidates(settings.updated({"frame_scores": False}), rows)
    if search.cost(by_frame.settings) >= max(2 * BUDGET, 3 * search.cost(pooled[0].settings)):
        return pooled
    encoder = model_class(str(settings.model)).encoder_type_for(settings.pool)
    # Which is better depends on the labels, and a mean of features is quickly tried.
    return [by_frame, *([] if reads_every_frame(pooled[0].settings, samples, encoder) else pooled)]


def _with_model(search: Search) -> Settings:
    """A model asked for by name is that model. A search starts without messages, and a single run has them."""
    settings = search.settings
    if settings.model is not None:
        return settings
    flat, with_messages = (default_model(search.split.train.samples, settings, kind) for kind in ("none", "edges"))
    if not settings.use_graph:
        return settings.updated({"model": flat})
    if settings.use_edges or (settings.use_edges is None and (settings.paper or not search.tunes)):
        return settings.updated({"model": with_messages})
    return settings.updated({"model": flat}).filled({"vetoes": True})


def _can_afford(search: Search, settings: Settings) -> bool:
    """With enough left to train the winner again."""
    cost = search.cost(settings)
    return len(search.graph.labels) < MANY_LABELS and search.spent + 2 * cost < BUDGET


def try_messages(search: Search) -> None:
    """Where `train` chooses the model, keep messages only if they bring a clear gain."""
    settings, (rows, validation, _) = search.settings, search.split
    is_open = settings.model is None and settings.use_edges is None and settings.use_graph and not settings.paper
    if not (is_open and search.tunes and len(search.graph.edges) and validation and validation.judges_labels):
        return
    flat = search.best
    chosen = flat.candidate.settings.updated({"model": default_model(rows.samples, settings, "edges")})
    if _refines(search) and not _can_afford(search, chosen):  # the refiner tests the edges at a small part of the cost
        return
    graph = without_validation_edges(rows, validation)
    trial = search.trial(flat.candidate._replace(settings=chosen), "Trying messages", graph)
    scores, before = validation.node_scores(trial.model), validation.node_scores(flat.model)
    change = f"{100 * (validation.score(scores) - validation.score(before)):+.1f} points on the validation rows"
    if not validation.is_clear_gain(scores, before):
        search.notes.append(f"Messages along the edges were tried and left out: {change} is no clear gain.")
        return
    search.graph_notes.append(f"messages along its edges, which gained {change}")
    search.best, search.model = trial, trial.model


def train_on_all_rows(search: Search) -> None:
    """Where that is cheap, train the winner again with the validation rows too."""
    settings, history = search.best.candidate.settings, search.best.history
    validation = search.split.validation
    if search.tunes and search.has_held_out_rows and validation and 2 * search.cost(settings) < BUDGET:
        if validation.judges_labels:  # its best epoch, and half as much again since the rate then falls sooner
            needed = math.ceil(1.5 * best_epoch(history, CLEAR_GAIN))
            settings = settings.updated({"epochs": min(needed, settings.epochs or needed)})
        search.model, _ = search.trained(settings, "Training on all rows", on_all_rows=True)
        search.was_refitted = True
    elif search.model.graph is not search.graph:  # its trial had only the edges of the training rows
        search.model, _ = search.trained(settings, "Training")


def borrow(search: Search) -> None:
    """New and rare labels lean on their relatives."""
    rows, validation, _ = search.split
    if not can_borrow(search.model, search.settings):
        return
    worth, new = lean_on_relatives(search.best.model, rows, search.settings.borrow, validation)
    if search.model is not search.best.model:
        new = lean_on_relatives(search.model, search.rows_of_model, worth).new_labels
    if new:
        search.graph_notes.append(f"classifiers for {new:,} labels with no samples, from their relatives")
    if worth:
        search.graph_notes.append("support for rare labels from their relatives")


def refine(search: Search) -> None:
    """Correct the scores with a small second stage, fitted on the validation rows."""
    (rows, validation, everything), model = search.split, search.model
    if not _refines(search) or validation is None:
        if search.settings.keep_rows:
            search.notes.append("It keeps no rows, since it has no second stage to use them.")
        return
    may_use_edges = search.settings.model is None or model.options["messages"] == "edges"
    refiner = fitted_refiner(model, search.best.model, rows, validation, everything, search.settings, may_use_edges)
    model.refiner = refiner
    if refiner is None:
        return
    search.notes.append("A second stage, fitted on the validation rows, corrects the scores.")
    if refiner.edges:
        search.graph_notes.append("evidence from each node's neighbours, in the second stage")
    if refiner.neighbours:
        search.notes.append("As keep_rows asks, the model holds the training features and labels.")


def _refines(search: Search) -> bool:
    by_default = search.tunes and not search.settings.paper
    return will_refine(search.settings, search.split.validation, search.graph, by_default)


def distil(search: Search) -> None:
    """Teach the network what a regression on the training rows adds to it, so that it needs no rows."""
    (rows, validation, everything), settings = search.split, search.settings
    holds_rows = search.model.refiner is not None and search.model.refiner.neighbours is not None
    is_usual = search.tunes and not holds_rows and search.loss is None and settings.pos_weight is None
    if not (is_usual if settings.distil is None else settings.distil) or validation is None:
        return
    if not settings.distil and not (_can_distil(search) and distilling.is_affordable(search.model, everything)):
        return
    if mixture := distilling.chosen_mixture(search.best.model, rows, validation, forced=bool(settings.distil)):
        had_refiner = search.model.refiner is not None
        search.held_out_scores = distilling.teacher_scores(search.best.model, rows, validation, mixture)
        distilling.distil(search.model, everything, mixture, search.best.candidate.settings)
        taken_over = " and from that second stage, which it replaces" if had_refiner else ""
        search.notes.append(f"The network then learned from kernel regression on the training rows{taken_over}.")


def _can_distil(search: Search) -> bool:
    _, validation, everything = search.split
    return validation is not None and distilling.can_distil(everything, search.settings)


def note_supervision(search: Search) -> None:
    """What the graph added to the annotations."""
    rows = search.split.everything
    if not search.settings.use_graph:
        return
    if coarse := np.count_nonzero(rows.coarse_shares):
        search.graph_notes.insert(0, f"labels for {coarse:,} coarse samples")
    elif rows.implied_count:
        search.graph_notes.insert(0, f"{rows.implied_count:,} labels that the annotations left unknown")


def check_stages(search: Search) -> None:
    """Refuse, before any training, a stage that was asked for and can't run."""
    settings = search.settings
    _refines(search)
    if settings.distil and not _can_distil(search):
        raise InputError(f"distil needs validation rows, and at most {distilling.MOST_ROWS:,} fully annotated rows.")
    messages = settings.messages or (settings.model and model_class(settings.model).message_kind)
    if settings.use_edges and messages not in (None, "edges"):
        raise InputError("This model uses no edges. Leave out use_edges, or choose one such as sinn.")
    if not settings.use_graph and (settings.use_edges or settings.borrow):
        raise InputError("use_edges and borrow need the graph, which use_graph=no leaves out.")


STAGES: list[Callable[[Search], None]] = [
    try_candidates,
    try_messages,
    train_on_all_rows,
    borrow,
    refine,
    distil,
    calibrate,
    note_supervision,
]
