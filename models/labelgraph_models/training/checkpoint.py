"""The model file: weights, graph, normalisation and settings, as tensors and plain data."""

import json
import pickle
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import torch
from torch import nn

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike, written_whole
from labelgraph_models.hardware import choose_device
from labelgraph_models.networks.catalogue import model_class, model_name, network_in
from labelgraph_models.networks.graph_state import graph_in
from labelgraph_models.networks.network import LabelNetwork

FORMAT_VERSION = 2
MODEL_FILE = "model.pt"

_THE_GRAPH, _NOT_STORED = "<the graph>", "<not stored>"


def save_model(model: nn.Module, path: PathLike) -> None:
    """Write a file that `load_model` reads, whole or not at all."""
    network = network_in(model)
    content = {
        "model": model_name(type(network)),
        "arguments": stored_arguments(network),
        "single_label": network.options["single_label"],
        "settings": network.settings,
        "record": network.record,
        "weights": {name: values.cpu() for name, values in network.state_dict().items()},
    }
    write_checkpoint(content, path)


def stored_arguments(network: LabelNetwork) -> dict[str, Any]:
    """What the network's class was called with, as plain data."""

    def plain(value: Any) -> Any:
        if value is network.graph:
            return _THE_GRAPH
        try:
            return json.loads(json.dumps(value, default=lambda array: array.tolist()))
        except (AttributeError, TypeError):
            return _NOT_STORED

    args, kwargs = network.arguments
    positional = list(map(plain, args))
    if _NOT_STORED in positional:
        raise InputError(f"To save a {type(network).__name__}, pass it anything but numbers and text by keyword.")
    return {"positional": positional, "named": {name: plain(value) for name, value in kwargs.items()}}


def load_model(path: PathLike, *, device: str | None = "cpu", **parts: Any) -> LabelNetwork:
    """The model of a run folder or a model file, ready to predict. A class of your own must be imported first.

    Args:
        device: None chooses the fastest.
        parts: The arguments that a file can't hold, such as your own `backbone`. Their weights are replaced.
    """
    file = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise InputError(f"{path} holds no trained model. If a run stopped early, repeat its command to finish it.")
    content = read_checkpoint(file)
    if "weights" not in content:
        raise InputError(f"{file} is a run's progress, not its model. Repeat the run's command to finish it.")
    graph = graph_in(content["weights"]["_extra_state"])
    if content["labelgraph_format"] == 1:
        content |= _from_version_1(content, graph.is_single_label)
    parts = {name: part for name, part in parts.items() if part is not None}
    if "backbone" in content["settings"] and "backbone" not in parts:
        from labelgraph_models.vision.backbone import Backbone

        parts["backbone"] = Backbone(content["settings"]["backbone"])
    positional, named = content["arguments"]["positional"], content["arguments"]["named"]
    if missing := [name for name, value in named.items() if value == _NOT_STORED and name not in parts]:
        raise InputError(
            f"{file} was made with your own {some(missing)}. Pass one like it: load_model(path, {missing[0]}=...)."
        )
    args: list[Any] = [graph if value == _THE_GRAPH else value for value in positional]
    kwargs: dict[str, Any] = {name: graph if value == _THE_GRAPH else value for name, value in named.items()}
    model = model_class(content["model"])(*args, **kwargs | parts)
    model.load_state_dict(content["weights"])
    model.options["single_label"] = content["single_label"]
    model.settings, model.record = content["settings"], content["record"]
    return model.to(choose_device(device)).eval()


def _from_version_1(content: dict[str, Any], is_exclusive: bool) -> dict[str, Any]:
    options, settings = content["options"], dict(content["settings"])
    layout: dict[str, Any] = {}
    if titles := settings.pop("feature_names", None):
        layout["columns"] = [[title, 1] for title in titles]
    if content["weights"]["normaliser._extra_state"][2]:
        layout["bytes"] = "quantised"
    named = options | ({"backbone": _NOT_STORED} if content["has_backbone"] else {})
    return {
        "arguments": {"positional": [_THE_GRAPH, content["in_features"]], "named": named},
        "single_label": options["single_label"] or is_exclusive,  # that version had a softmax with paper=True too
        "settings": settings,
        "record": {"layout": layout} if layout else {},
    }


def write_checkpoint(content: dict[str, Any], path: PathLike) -> None:
    with written_whole(path) as draft, draft.open("wb") as file:
        try:
            torch.save({"labelgraph_format": FORMAT_VERSION} | content, file)
        except RuntimeError as error:  # torch hides a full disk behind its own complaint
            raise error.__context__ if isinstance(error.__context__, OSError) else error from None


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        with ZipFile(path) as archive:
            if archive.testzip():  # torch.load doesn't check
                raise BadZipFile
        content = torch.load(path, map_location="cpu", weights_only=True)
        version = content["labelgraph_format"]
    except (BadZipFile, pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError):
        raise InputError(f"{path} is damaged, or is no labelgraph model. Copy or train it again.") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, newer than this release's {FORMAT_VERSION}. Upgrade labelgraph."
        )
    return content
