"""Training from start to end: `fit` for a model that you made, `train` to have one chosen and tuned."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import load
from labelgraph_models.data.samples import Samples
from labelgraph_models.data.sources import open_samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.factory import model_class, model_name
from labelgraph_models.networks.recurrent import LSTM
from labelgraph_models.training.checkpoint import load_model
from labelgraph_models.training.hardware import choose_device
from labelgraph_models.training.loop import History, Loop
from labelgraph_models.training.preparation import backbone_of, feature_moments, prepare
from labelgraph_models.training.recipes import for_own_model, plan, settled, will_refine
from labelgraph_models.training.refining import fitted_refiner
from labelgraph_models.training.run_folder import open_journal
from labelgraph_models.training.settings import Settings, read_settings
from labelgraph_models.training.tuning import Trial, tuned

Config = PathLike | Mapping[str, Any] | Settings | None

_READING = ("annotations", "fps", "split")
_MEMORY = ("hidden_size", "look_ahead")
_ARCHITECTURE = ("paper", "trunk", "dropout", "pool", "frame_scores", "coherent")


def fit(
    model: LabelNetwork,
    train: Any,
    val: Any = None,
    *,
    config: Config = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> History:
    """Train `model` in place, and return a record for each epoch. It ends with its best weights, in eval mode.

    Args:
        train: A path, `(features, labels[, lengths])` or a torch `Dataset`. Rows marked as test are left out.
        val: The same, for early stopping. Default: a part of `train`.
        config: A YAML file, a preset's name or a mapping.
        output: A run folder. An unfinished run in it is resumed.
        settings: Any of `Settings`, and `annotations`, `fps` or `split` as in `open_samples`.
    """
    reading = {name: settings.pop(name, None) for name in _READING} | {"backbone": backbone_of(model)}
    samples, validation = _opened(model.graph, train, val, reading)
    options = {name: model.options[name] for name in _ARCHITECTURE}
    chosen = read_settings(config, **settings).updated(
        options | {"observe": settings.get("observe") or model.options["observes"] or None}
    )
    chosen = replace(settled(replace(chosen, model=model_name(model)), samples), pool=model.pool)
    samples, validation = (samples, validation) if validation else samples.split(chosen.validation, chosen.seed)
    chosen = for_own_model(chosen, samples, model.backbone is not None)
    refines = will_refine(chosen, validation, model.graph)
    home, device = model.normaliser.mean.device, choose_device(chosen.device)
    try:
        with open_journal(output, overwrite, device, model.graph, chosen, samples, validation) as journal:
            prepare(model.to(device if home.type == "cpu" or chosen.device else home), samples, chosen)
            history = journal.run(Loop(model, samples, validation, chosen), "Training")
            if refines and validation is not None:
                model.refiner = fitted_refiner(model, samples, validation, samples, chosen)
            journal.close(model)
    finally:
        model.to(home)
    return history


def train(
    graph: LabelGraph | PathLike,
    data: Any,
    val: Any = None,
    *,
    config: Config = None,
    init: PathLike | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> LabelNetwork:
    """What `labelgraph train` does: choose a model and recipe for the data, tune on validation rows, and train.

    Where training is cheap and `val` is not given, the best recipe is trained again on all rows. Last comes the
    model's `refiner`, where one helps.

    Args:
        init: A run whose weights to start from. They carry over by node and edge if its graph differs.
        The others: as in `fit`.
    """
    graph = graph if isinstance(graph, LabelGraph) else load(graph)
    reading = {name: settings.pop(name, None) for name in _READING}
    stated, start = read_settings(config, **settings), None if init is None else load_model(init)
    stated = stated if start is None else _continuing(stated, start)
    everything, given = _opened(graph, data, val, reading | {"backbone": stated.backbone or False})
    stated, device = settled(stated, everything), choose_device(stated.device)
    samples, validation = (everything, given) if given else everything.split(stated.validation, stated.seed)
    steps = plan(stated, samples, validation, graph)
    refits = steps.refits and given is None

    with open_journal(output, overwrite, device, graph, stated, everything, given, start) as journal:
        # Where the model is trained again on all rows, the validation rows are training rows too.
        moments = None if stated.backbone else feature_moments(everything if refits else samples)

        def loop_for(chosen: Settings, rows: Samples, held_out: Samples | None) -> Loop:
            model = _new_model(graph, chosen, rows, start).to(device)
            prepare(model, rows, chosen, moments)
            return Loop(model, rows, held_out, chosen)

        best = Trial(steps.recipes[0], [], None)
        if refits or steps.tests_edges or len(steps.recipes) > 1:
            best = tuned(journal, steps, lambda recipe: loop_for(recipe, samples, validation), graph, samples)
        model = None if refits else best.model
        if model is None:
            loop = loop_for(best.shortened, everything, None) if refits else loop_for(best.recipe, samples, validation)
            journal.run(loop, "Training")
            model = loop.model
        if steps.refines and validation is not None:
            judged = best.model if refits else model
            if judged is None:  # its trial ran before the run was resumed
                (loop := loop_for(best.recipe, samples, validation)).run(title="Repeating the best recipe")
                judged = loop.model
            model.refiner = fitted_refiner(judged, samples, validation, everything, stated)
            model.settings["refine"] = model.refiner is not None
        journal.close(model)
    return model


def _opened(graph: LabelGraph, data: Any, val: Any, reading: Mapping[str, Any]) -> tuple[Samples, Samples | None]:
    options = {name: value for name, value in reading.items() if name != "split"}
    samples = open_samples(data, graph, **options)
    samples, validation = (samples, None) if samples is data else samples.for_training(reading.get("split"))
    if val is not None:
        validation = open_samples(val, graph, layout=samples.layout, **options).for_validation()
    if not samples.label_matrix().nnz:
        raise InputError(f"{samples.source} has no positive label to learn from.")
    return samples, validation


def _continuing(settings: Settings, start: LabelNetwork) -> Settings:
    """The settings with the architecture of the model that the run starts from."""
    inherited = {name: start.settings.get(name) for name in ("normalise", "backbone")}
    inherited |= {name: start.options.get(name) for name in ("dropout", "pool", "frame_scores", *_MEMORY)}
    inherited |= {"model": model_name(start), "trunk": tuple(start.options["trunk"])}
    return replace(settings.filled(inherited), paper=start.paper)


def _new_model(graph: LabelGraph, settings: Settings, samples: Samples, start: LabelNetwork | None) -> LabelNetwork:
    kind, width, backbone = model_class(str(settings.model)), samples.width, None
    if settings.backbone:
        from labelgraph_models.vision.backbone import Backbone

        backbone = Backbone(settings.backbone)
        width = backbone.width
    options = {name: getattr(settings, name) for name in _ARCHITECTURE}
    options |= {name: getattr(settings, name) for name in _MEMORY if issubclass(kind, LSTM) and getattr(settings, name)}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        model = kind(graph, width, backbone=backbone, observes=settings.observe, **options)
    if start is not None:
        model.carry_over(start)
    return model
