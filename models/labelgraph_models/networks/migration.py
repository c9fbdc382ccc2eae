"""Bringing the `state_dict` of an earlier release up to date."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor

_RENAMED_SINCE_VERSION_1 = {
    r"^inference\.": "messages.",
    r"^lstms\.": "encoder.lstms.",
    r"^refiner\.neighbours\.nodes$": "refiner.neighbours._extra_state",
}


def upgrade_weights(state: dict[str, Tensor], prefix: str, expected: Mapping[str, Tensor]) -> None:
    """Change the entries under `prefix` in place. `expected` is the `state_dict` of the network that loads them."""
    flags = state.get(f"{prefix}normaliser._extra_state")
    if flags is not None and len(flags) == 4:
        _from_version_1(state, prefix)
    name = "messages.strength"
    if name in expected and prefix + name in state:  # it has a place for each kind of edge, and releases add kinds
        known = state[prefix + name]
        state[prefix + name] = torch.cat([known, expected[name][len(known) :].to(known)])


def _from_version_1(state: dict[str, Tensor], prefix: str) -> None:
    for key in [key for key in state if key.startswith(prefix)]:
        name = key.removeprefix(prefix)
        for old, new in _RENAMED_SINCE_VERSION_1.items():
            name = re.sub(old, new, name)
        state[prefix + name] = state.pop(key)
    flags = f"{prefix}normaliser._extra_state"
    state[flags] = state[flags][[0, 1, 3]]
    # Version 1 switched messages off by holding their weights at 0.
    if messages := [values for key, values in state.items() if key.startswith(f"{prefix}messages.")]:
        state[f"{prefix}messages._extra_state"] = torch.tensor(any(values.any() for values in messages))
