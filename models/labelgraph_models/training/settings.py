"""Everything that can be set about a training run, and the files that hold such settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.files import PathLike
from labelgraph.readers.text.documents import read_document
from labelgraph_models.networks.catalogue import model_name
from labelgraph_models.networks.messages.kinds import MessageKind

PRESETS = Path(__file__).parent / "presets"
_SPELLINGS = {"optimizer": "optimiser", "normalize": "normalise", "learning_rate": "lr", "distill": "distil"}

_as_list = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
_lower_case = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_class_as_name = BeforeValidator(lambda value: model_name(value) if isinstance(value, type) else value)
Fraction = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class NetworkSettings(_Group):
    """Which network, and its options."""

    model: Annotated[str, _class_as_name] | None = None
    messages: MessageKind | None = None
    paper: bool | None = None
    trunk: Annotated[tuple[Annotated[int, Field(ge=0)], ...], _as_list] | None = None
    dropout: Fraction | None = None
    pool: str | None = None
    frame_scores: bool | None = None
    coherent: bool | None = None
    vetoes: bool | None = None
    hidden_size: PositiveInt | None = None
    look_ahead: bool | None = None


class DataSettings(_Group):
    """What the network is shown."""

    backbone: str | None = None
    normalise: Annotated[Literal["none", "z", "l2", "z+l2"], _lower_case] | None = None
    input_dropout: Fraction | None = None
    channel_dropout: Fraction | None = None
    interference: Amount | None = None
    window: PositiveInt | None = None
    observe: Annotated[tuple[str, ...], _as_list] | None = None
    observation_dropout: Fraction = 0.3


class TargetSettings(_Group):
    """What the annotations mean, and how much the graph may add to them."""

    close_labels: bool | None = None
    coarse_labels: bool | None = None
    single_label: bool | None = None
    positives_only: bool | None = None
    pos_weight: Amount | None = None
    use_graph: bool = True
    self_train: bool | None = None
    borrow: Amount | None = None


class OptimiserSettings(_Group):
    optimiser: Annotated[Literal["adamw", "adam", "sgd"], _lower_case] = "adamw"
    lr: Amount | None = None
    edge_lr: Amount | None = None
    backbone_lr: Amount | None = None
    momentum: Fraction = 0.9
    weight_decay: Amount | None = None
    clip: Amount | None = None
    schedule: Annotated[Literal["linear", "cosine", "step", "constant"], _lower_case] = "linear"
    decay_every: PositiveInt | None = None
    decay: Amount = 0.1
    batch_size: PositiveInt | None = None
    epochs: PositiveInt | None = None
    steps: PositiveInt | None = None
    patience: PositiveInt | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    device: Annotated[str, BeforeValidator(str)] | None = None
    mixed_precision: bool | None = None


class SearchSettings(_Group):
    """What is decided on validation rows."""

    validation: Fraction | None = None
    tune: bool = True
    use_edges: bool | None = None
    distil: bool | None = None
    refine: bool | None = None
    keep_rows: bool = False


class Settings(SearchSettings, OptimiserSettings, TargetSettings, DataSettings, NetworkSettings):
    """None leaves a choice to the data. docs/settings.md describes each setting."""

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """With these values, which may be text, in place of the present ones. None changes nothing."""
        given = {_spelled(name): value for name, value in changes.items() if value is not None}
        try:
            return self.model_validate(self.stated() | given)
        except ValidationError as error:
            [first, *_] = error.errors()
            name = str(first["loc"][0])
            if first["type"] == "extra_forbidden":
                raise InputError(f"There is no setting {name!r}.{did_you_mean(name, Settings.model_fields)}") from None
            raise InputError(f"The setting {name} can't be {given[name]!r}. {first['msg']}.") from None

    def filled(self, defaults: Mapping[str, Any]) -> Self:
        """With these values where there is none yet."""
        return self.updated({name: value for name, value in defaults.items() if getattr(self, name) is None})

    def stated(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


Config = PathLike | Mapping[str, Any] | Settings | None


def read_settings(config: Config = None, **changes: Any) -> Settings:
    """From a YAML file, a preset's name or a mapping; then `changes`."""
    if isinstance(config, Settings):
        return config.updated(changes)
    if not isinstance(config, str | os.PathLike):
        return Settings().updated(config or {}).updated(changes)
    presets = {file.stem: file for file in sorted(PRESETS.glob("*.yaml"))}
    if not Path(config).is_file() and str(config) not in presets:
        raise InputError(f"{config}: no such file. The presets are: {some(presets)}.")
    document = read_document(config if Path(config).is_file() else presets[str(config)])
    try:
        if not isinstance(document, Mapping):
            raise InputError("Settings are a mapping, such as `epochs: 20`.")
        from_file = Settings().updated(document)
    except InputError as error:
        raise InputError(f"{config}: {error}") from None
    return from_file.updated(changes)


def _spelled(name: str) -> str:
    plain = name.lower().replace("-", "_")
    return _SPELLINGS.get(plain, plain)
