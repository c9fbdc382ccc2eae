"""The model file: weights, graph, normalisation and settings, as tensors and plain data."""

import pickle
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import torch
from torch import nn

from labelgraph.errors import InputError
from labelgraph.files import PathLike, written_whole
from labelgraph_models.networks.base import LabelNetwork, graph_in
from labelgraph_models.networks.factory import create_model, model_name
from labelgraph_models.training.hardware import choose_device

FORMAT_VERSION = 1
MODEL_FILE = "model.pt"


def save_model(model: LabelNetwork, path: PathLike) -> None:
    """Write a file that `load_model` reads, whole or not at all."""
    content = {
        "model": model_name(model),
        "in_features": model.in_features,
        "options": model.options,
        "settings": model.settings,
    }
    content |= {
        "has_backbone": model.backbone is not None,
        "weights": {k: v.cpu() for k, v in model.state_dict().items()},
    }
    write_checkpoint(content, path)


def load_model(path: PathLike, *, device: str | None = "cpu", backbone: nn.Module | None = None) -> LabelNetwork:
    """The model of a run folder or a model file, ready to predict.

    Args:
        device: None chooses the fastest.
        backbone: For a model trained with your own backbone, one like it. Its weights are replaced.
    """
    file = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise InputError(f"{path} holds no trained model. If a run stopped early, repeat its command to finish it.")
    content = read_checkpoint(file)
    if "weights" not in content:
        raise InputError(f"{file} is a run's progress, not its model. Repeat the run's command to finish it.")
    if content["has_backbone"] and backbone is None:
        if "backbone" not in content["settings"]:
            raise InputError(
                f"{file} was trained with your own backbone. Pass one like it: load_model(path, backbone=...)."
            )
        from labelgraph_models.vision.backbone import Backbone

        backbone = Backbone(content["settings"]["backbone"])
    graph = graph_in(content["weights"]["_extra_state"])
    model = create_model(content["model"], graph, content["in_features"], backbone=backbone, **content["options"])
    model.load_state_dict(content["weights"])
    model.settings = content["settings"]
    return model.to(choose_device(device)).eval()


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
