"""The networks and settings that `train` considers for some data."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from labelgraph.graph import LabelGraph
from labelgraph_models.data.samples import Samples
from labelgraph_models.hardware import CPU, own_random_state, seed_random_state
from labelgraph_models.networks.catalogue import model_class
from labelgraph_models.networks.encoders.encoder import Encoder
from labelgraph_models.networks.messages.kinds import MessageKind
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.training.defaults import MANY_ROWS, completed, reads_every_frame
from labelgraph_models.training.settings import NetworkSettings, Settings
from labelgraph_models.training.supervision import Supervision

_CANDIDATES = Path(__file__).with_name("candidates.yaml")
_FOR_ROWS = {"none": "flat", "dense": "binn", "edges": "sinn"}
_FOR_FRAMES = {"none": "lstm", "dense": "bilstm", "edges": "silstm"}
_FOR_WHOLE_VIDEOS = {"none": "tcn", "dense": "bilstm", "edges": "tcn-sinn"}


class Candidate(NamedTuple):
    about: str
    settings: Settings
    """Complete."""


def default_model(samples: Samples, settings: Settings, messages: MessageKind) -> str:
    """The network that suits the data. An LSTM can stream, but a convolution makes more of the frames ahead."""
    if not samples.is_per_frame:
        return _FOR_ROWS[messages]
    return (_FOR_WHOLE_VIDEOS if settings.look_ahead and not settings.paper else _FOR_FRAMES)[messages]


def candidates(settings: Settings, rows: Supervision) -> list[Candidate]:
    """The presets for this model and data, the default first. Those that the user's settings make alike count once."""
    samples = rows.samples
    encoder = model_class(str(settings.model)).encoder_type_for(settings.pool)
    if samples.is_sequence and not samples.is_per_frame:
        settings = settings.filled({"pool": encoder.default_pool})
    found: dict[Settings, Candidate] = {}
    for entry in yaml.safe_load(_CANDIDATES.read_text("utf-8"))[_kind(settings, rows, encoder)]:
        if samples.width >= entry.get("least_width", 0):
            preset = entry["settings"] | ({"most_epochs": 5} if settings.backbone else {})
            complete = completed(settings, preset, rows, encoder, rows.graph)
            found.setdefault(complete, Candidate(entry["about"], complete))
    return list(found.values())


def _kind(settings: Settings, rows: Supervision, encoder: type[Encoder]) -> str:
    samples = rows.samples
    if settings.paper or settings.backbone:
        return "plain"
    if samples.is_per_frame:
        return encoder.frame_presets
    if reads_every_frame(settings, samples, encoder):
        return encoder.presets
    if len(samples) >= MANY_ROWS:
        return "many-rows"
    has_classes = settings.single_label or rows.graph.is_single_label
    return "coarse-classes" if has_classes and rows.is_mostly_coarse else "rows"


def new_model(graph: LabelGraph, settings: Settings, width: int) -> LabelNetwork:
    """The same weights for the same seed."""
    options: dict[str, Any] = {
        name: getattr(settings, name) for name in NetworkSettings.model_fields if name != "model"
    }
    options |= {"observes": settings.observe}
    if settings.backbone:
        from labelgraph_models.vision.backbone import Backbone

        options["backbone"] = Backbone(settings.backbone)
        width = options["backbone"].width
    given = {name: value for name, value in options.items() if value is not None}
    with own_random_state(CPU):
        seed_random_state(CPU, settings.seed)
        return model_class(str(settings.model))(graph, width, **given)
