"""`fit`: training a model that you made."""

from typing import Any

from torch import nn

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph_models.hardware import choose_device, moved_to
from labelgraph_models.inference.inputs import backbone_of, check_scale, take_reading
from labelgraph_models.networks.catalogue import model_class, model_name, network_in
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.training.borrowing import can_borrow, lean_on_relatives
from labelgraph_models.training.checkpoint import stored_arguments
from labelgraph_models.training.defaults import completed, for_data
from labelgraph_models.training.loop import History, Loop
from labelgraph_models.training.objective import Loss, with_reading_of
from labelgraph_models.training.preparation import prepare
from labelgraph_models.training.refining import fitted_refiner, will_refine
from labelgraph_models.training.run_folder import open_run
from labelgraph_models.training.settings import Config, NetworkSettings, Settings, read_settings
from labelgraph_models.training.splitting import open_training_data, split_rows

PLAIN = {"input_dropout": 0.0, "lr": 3e-3, "weight_decay": 0.03}
_WITH_TRUNK = {"input_dropout": 0.35, "lr": 5e-4, "prior": 2000}


def fit(
    model: nn.Module,
    train: Any,
    val: Any = None,
    *,
    loss: Loss | None = None,
    config: Config = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> History:
    """Train `model` in place, and return a record for each epoch. It ends with its best weights, in eval mode.

    Args:
        model: A network; also as a head, or compiled.
        train: A path, a frame, `(features, labels[, lengths])` or a torch `Dataset`. Test rows are left out.
        val: The same, for early stopping. Default: the rows marked for validation, or else a part of `train`.
        loss: A `LayeredLoss`; one of torch's losses, which gets the label logits; or a function of the model's
            `Output` and the targets over `graph.labels`, with NaN for unknown.
        config: A YAML file, a preset's name or a mapping.
        output: A run folder. An unfinished run in it is resumed.
        settings: Any of `Settings`; `annotations`, `fps`, `split` and the options for reading files.
    """
    network, split, allows_shift = network_in(model), settings.pop("split", None), settings.pop("allow_shift", False)
    graph, reading = network.graph, take_reading(settings)
    chosen = with_reading_of(loss, _agreeing(read_settings(config, **settings), network))
    reading |= {"backbone": backbone_of(network), "layout": network.record.get("layout")}
    samples, given = open_training_data(graph, train, val, split, reading)
    if not allows_shift:
        check_scale(network, samples)
    chosen = for_data(chosen, samples, graph)
    rows, validation, _ = split_rows(graph, samples, given, chosen)
    chosen = completed(chosen, _preset(network, samples.width), rows, type(network.encoder), graph)
    refines = will_refine(chosen, validation, graph, by_default=False)
    if output is not None:
        stored_arguments(network)  # refuses now what can't be saved later
    compiled = model if getattr(model, "_orig_mod", None) is network else None
    device = choose_device(chosen.device)
    stays = network.device.type != "cpu" and not chosen.device
    with (
        open_run(output, overwrite, device, graph, chosen, samples, given) as run,
        moved_to(network.device if stays else device, network),
    ):
        prepare(network, rows, chosen)
        history = run.train(Loop(network, rows, validation, chosen, loss, compiled), "Training")
        if can_borrow(network, chosen):
            lean_on_relatives(network, rows, chosen.borrow, validation)
        if refines and validation is not None:
            uses_edges = network.options["messages"] == "edges"
            network.refiner = fitted_refiner(network, network, rows, validation, rows, chosen, uses_edges)
        run.finish(network)
    model.eval()
    return history


def _agreeing(settings: Settings, model: LabelNetwork) -> Settings:
    """The settings with the model's own options. A model that exists can't obey any others."""
    if settings.model is not None and not isinstance(model, model_class(settings.model)):
        raise InputError(
            f"The settings ask for the model {settings.model}, but this is a {type(model).__name__}. "
            f"Pass model={model_name(type(model))!r} to train it with them, or let `train` make the model."
        )
    own = Settings().updated({name: model.options.get(name) for name in NetworkSettings.model_fields})
    for name in sorted(NetworkSettings.model_fields.keys() - {"model"}):
        asked, actual = getattr(settings, name), getattr(own, name)
        asked = tuple(filter(None, asked)) if isinstance(asked, tuple) else asked
        if asked is not None and (asked or None) != (actual or None):
            raise InputError(
                f"The settings ask for {name}={asked}, but the model has {name}={actual}. "
                "Make the model with that option, or let `train` make it."
            )
    if settings.distil or (settings.backbone and settings.backbone != backbone_of(model)):
        raise InputError("`distil` and `backbone` are settings of `train`. `fit` trains the model as it is.")
    inherited = {"observe": model.options["observes"] or None, "single_label": model.options["single_label"] or None}
    inherited["backbone"] = model.settings.get("backbone")
    return settings.filled(own.stated() | inherited).updated({"model": type(model)})


def _preset(model: LabelNetwork, width: int) -> dict[str, Any]:
    if model.backbone is not None:
        return PLAIN | {"most_epochs": 5, "batch_size": 16}
    if model.paper:
        return PLAIN
    if model.options["trunk"]:
        return _WITH_TRUNK
    # The fewer the features of a linear model, the farther each weight has to travel.
    most = 0.005 if model.encoder.needs_sequences else 0.03
    return PLAIN | {"input_dropout": 0.2, "lr": round(min(0.1 / width**0.5, most), 4)}
