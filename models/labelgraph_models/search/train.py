"""`train`: choosing a model and its settings for the data, and training it."""

from typing import Any

from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import load
from labelgraph.progress import log
from labelgraph_models.hardware import choose_device
from labelgraph_models.inference.inputs import check_scale, take_reading
from labelgraph_models.networks.catalogue import model_name
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.search.stages import STAGES, check_stages
from labelgraph_models.search.state import Search
from labelgraph_models.training.checkpoint import load_model
from labelgraph_models.training.defaults import for_data
from labelgraph_models.training.objective import Loss, with_reading_of
from labelgraph_models.training.run_folder import open_run
from labelgraph_models.training.settings import Config, NetworkSettings, Settings, read_settings
from labelgraph_models.training.splitting import open_training_data, split_rows


def train(
    graph: LabelGraph | PathLike,
    data: Any,
    val: Any = None,
    *,
    loss: Loss | None = None,
    config: Config = None,
    init: PathLike | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> LabelNetwork:
    """What `labelgraph train` does: each of `search.stages.STAGES` in turn. `model.record["summary"]` tells the result.

    Args:
        init: A run whose weights to start from. They carry over by node and edge if its graph differs.
        settings: As in `fit`. `model` is a name or a subclass of `LabelNetwork`.
        The others: as in `fit`.
    """
    graph = graph if isinstance(graph, LabelGraph) else load(graph)
    split, allows_shift, reading = (
        settings.pop("split", None),
        settings.pop("allow_shift", False),
        take_reading(settings),
    )
    stated = with_reading_of(loss, read_settings(config, **settings))
    start = None if init is None else load_model(init)
    if start is not None:
        stated = _continuing(stated, start)
        reading["layout"] = _layout_on(graph, start)
    samples, given = open_training_data(graph, data, val, split, reading | {"backbone": stated.backbone or False})
    if start is not None and not allows_shift and not stated.backbone:
        check_scale(start, samples)
    stated, device = for_data(stated, samples, graph), choose_device(stated.device)
    rows = split_rows(graph, samples, given, stated)
    with open_run(output, overwrite, device, graph, stated, samples, given, start) as run:
        search = Search(graph, stated, rows, run, device, start, loss)
        check_stages(search)
        for stage in STAGES:
            stage(search)
        search.model.record["summary"] = summary = _summary(search)
        log.info("\n".join(summary))
        run.finish(search.model)
    return search.model


def _continuing(settings: Settings, start: LabelNetwork) -> Settings:
    """The settings with the architecture of the model that the run starts from."""
    inherited = {name: start.settings.get(name) for name in ("normalise", "backbone")}
    inherited |= {name: start.options.get(name) for name in NetworkSettings.model_fields}
    if settings.model is not None:  # such as a SINN that starts from a flat model
        del inherited["messages"], inherited["vetoes"]
    return settings.filled(inherited | {"model": model_name(type(start)), "observe": start.options["observes"] or None})


def _layout_on(graph: LabelGraph, start: LabelNetwork) -> dict[str, Any] | None:
    """The features are read as before. The labels are too, unless they have changed."""
    layout = start.record.get("layout")
    if layout is None or graph.labels == start.graph.labels:
        return layout
    return layout | {"numbering": None}


def _summary(search: Search) -> list[str]:
    model = search.model
    has_messages = model.messages is not None and model.messages.is_on
    kind = {"edges": "passes messages along the graph's edges", "dense": "passes messages between all nodes"}
    what = kind[model.options["messages"]] if has_messages else "passes no messages between nodes"
    gifts = search.graph_notes or (
        ["its edges, untested"] if has_messages and model.options["messages"] == "edges" else []
    )
    if gifts:
        contribution = f"The graph contributed: {'; '.join(gifts)}."
    else:
        contribution = "The graph contributed no more than targets for its concepts."
    return [f"The model is {model_name(type(model))}. It {what}.", *search.notes, contribution]
