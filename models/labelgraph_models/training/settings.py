"""Everything that can be set about a training run, and the files that hold such settings."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.files import PathLike
from labelgraph.readers.text.documents import boolean, read_document

PRESETS = Path(__file__).parent / "presets"

_FRACTIONS = ("dropout", "input_dropout", "validation", "observation_dropout", "momentum")
_POSITIVE = ("epochs", "steps", "batch_size", "window", "hidden_size", "patience", "decay_every")


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the data: see `recipes`. docs/training.md describes each setting."""

    model: str | None = None
    paper: bool = False
    trunk: tuple[int, ...] | None = None
    dropout: float | None = None
    hidden_size: int | None = None
    look_ahead: bool | None = None
    pool: str | None = None
    frame_scores: bool | None = None
    coherent: bool = False
    backbone: str | None = None

    observe: tuple[str, ...] = ()
    observation_dropout: float = 0.3
    close_labels: bool | None = None
    single_label: bool | None = None
    normalise: Literal["none", "z", "l2", "z+l2"] | None = None
    input_dropout: float | None = None
    window: int | None = None

    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    lr: float | None = None
    edge_lr: float | None = None
    use_edges: bool | None = None
    backbone_lr: float | None = None
    momentum: float = 0.9
    weight_decay: float | None = None
    clip: float | None = None
    schedule: Literal["linear", "cosine", "step", "constant"] = "linear"
    decay_every: int | None = None
    decay: float = 0.1
    batch_size: int | None = None
    epochs: int | None = None
    steps: int | None = None

    validation: float | None = None
    patience: int | None = None
    tune: bool = True
    refine: bool | None = None
    keep_rows: bool = True
    seed: int = 0
    device: str | None = None
    mixed_precision: bool | None = None

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """With these values, which may be text, in place of the present ones. None changes nothing."""
        hints = get_type_hints(Settings)
        named = {_ALIASES.get(key := name.lower().replace("-", "_"), key): value for name, value in changes.items()}
        for name in named.keys() - hints.keys():
            raise InputError(f"There is no setting {name!r}.{did_you_mean(name, hints)}")
        return replace(
            self, **{name: _typed(name, value, hints[name]) for name, value in named.items() if value is not None}
        )

    def filled(self, defaults: Mapping[str, Any]) -> "Settings":
        """With these values where there is none yet."""
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})

    def stated(self) -> dict[str, Any]:
        return {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(self).items() if v is not None}


_ALIASES = {"optimizer": "optimiser", "normalize": "normalise", "learning_rate": "lr"}


def read_settings(config: PathLike | Mapping[str, Any] | Settings | None = None, **changes: Any) -> Settings:
    """From a YAML file, a preset's name or a mapping; then `changes`."""
    if not isinstance(config, str | os.PathLike):
        return (config if isinstance(config, Settings) else Settings().updated(config or {})).updated(changes)
    presets = {file.stem: file for file in sorted(PRESETS.glob("*.yaml"))}
    if not Path(config).is_file() and str(config) not in presets:
        raise InputError(f"{config}: no such file. The presets are: {some(presets)}.")
    document = read_document(config if Path(config).is_file() else presets[str(config)])
    try:
        if not isinstance(document, Mapping):
            raise InputError("Settings are a mapping, such as `epochs: 20`.")
        return Settings().updated(document).updated(changes)
    except InputError as error:
        raise InputError(f"{config}: {error}") from None


def _typed(name: str, value: Any, hint: Any) -> Any:
    kind = next(part for part in get_args(hint) if part is not NoneType) if NoneType in get_args(hint) else hint
    try:
        if get_origin(kind) is Literal:
            return {choice: choice for choice in get_args(kind)}[str(value).lower()]
        if get_origin(kind) is tuple:
            return tuple(map(get_args(kind)[0], value if isinstance(value, list | tuple) else [value]))
        typed = boolean(value) if kind is bool else kind(str(value))
    except (KeyError, ValueError, TypeError):
        wanted = some(get_args(kind)) if get_origin(kind) is Literal else f"a {kind.__name__}"
        raise InputError(f"{name} takes {wanted}, not {value!r}.") from None
    least, most = name in _POSITIVE, 1 if name in _FRACTIONS else float("inf")
    if kind in (int, float) and not least <= typed < most:
        raise InputError(f"{name} must be at least {int(least)} and below {most}, not {value}.")
    return typed
