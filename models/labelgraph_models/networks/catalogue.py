"""Networks by name."""

from collections.abc import Iterator
from typing import Any

from torch import nn
from torch.optim.swa_utils import AveragedModel

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.head import Head
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.recurrent import LSTM, BiLSTM, SiLSTM
from labelgraph_models.networks.static import BINN, SINN, Flat
from labelgraph_models.networks.temporal import TCN, TCNSINN, TDN, TDNSINN

MODELS: dict[str, type[LabelNetwork]] = {
    "flat": Flat,
    "logistic": Flat,
    "binn": BINN,
    "sinn": SINN,
    "lstm": LSTM,
    "bilstm": BiLSTM,
    "silstm": SiLSTM,
    "tcn": TCN,
    "tcn-sinn": TCNSINN,
    "tdn": TDN,
    "tdn-sinn": TDNSINN,
}


def create_model(name: str, graph: LabelGraph, in_features: int, **options: Any) -> LabelNetwork:
    """One of `MODELS`. `LabelNetwork` lists the options."""
    return model_class(name)(graph, in_features, **options)


def model_name(kind: type[LabelNetwork]) -> str:
    """Its name in `MODELS`, or else `module:Class`."""
    listed = (name for name, known in MODELS.items() if known is kind)
    return next(listed, f"{kind.__module__}:{kind.__qualname__}")


def model_class(name: str) -> type[LabelNetwork]:
    """The reverse of `model_name`. A name in a file never imports anything: the class must be defined already."""
    if ":" not in name:
        if name.lower() not in MODELS:
            raise InputError(f"There is no model {name!r}. Use one of: {', '.join(MODELS)}.")
        return MODELS[name.lower()]
    defined = list(_subclasses(LabelNetwork))
    class_name = name.partition(":")[2]
    exact = [kind for kind in defined if model_name(kind) == name]
    # A script's classes belong to `__main__` while it runs, and to its own name when it is imported.
    moved = [kind for kind in defined if kind.__qualname__ == class_name and kind not in MODELS.values()]
    if not exact and len(moved) != 1:
        raise InputError(f"The model is a {name}. Import or define that class first, in Python.")
    return (exact or moved)[-1]


def network_in(model: nn.Module) -> LabelNetwork:
    """The network itself, from behind `as_head()`, `torch.compile`, weight averaging or a distributed wrapper."""
    inner: Any = model
    while not isinstance(inner, LabelNetwork):
        wrapped = inner.model if isinstance(inner, Head) else getattr(inner, "_orig_mod", None)
        if isinstance(inner, nn.parallel.DistributedDataParallel | AveragedModel) and wrapped is None:
            wrapped = inner.module
        if wrapped is None:
            raise InputError(
                f"A {type(model).__name__} is no labelgraph network. Subclass LabelNetwork, or pass your module to "
                "one as its `backbone`."
            )
        inner = wrapped
    return inner


def _subclasses(kind: type[LabelNetwork]) -> Iterator[type[LabelNetwork]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
