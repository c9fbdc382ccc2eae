"""Networks by name."""

from typing import Any

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.binn import BINN
from labelgraph_models.networks.recurrent import LSTM, BiLSTM, SiLSTM
from labelgraph_models.networks.sinn import SINN
from labelgraph_models.networks.static import TDN, Logistic


class TDNSINN(TDN):
    """SINN on the TDN encoder."""

    messages = staticmethod(SINN.messages)


MODELS: dict[str, type[LabelNetwork]] = {
    "logistic": Logistic,
    "binn": BINN,
    "sinn": SINN,
    "lstm": LSTM,
    "bilstm": BiLSTM,
    "silstm": SiLSTM,
    "tdn": TDN,
    "tdn-sinn": TDNSINN,
}


def model_class(name: str) -> type[LabelNetwork]:
    if name.lower() not in MODELS:
        raise InputError(f"There is no model {name!r}. Use one of: {', '.join(MODELS)}.")
    return MODELS[name.lower()]


def model_name(model: LabelNetwork) -> str:
    return next(name for kind in type(model).__mro__ for name, known in MODELS.items() if known is kind)


def create_model(name: str, graph: LabelGraph, in_features: int, **options: Any) -> LabelNetwork:
    """One of `MODELS`. `LabelNetwork` lists the options."""
    return model_class(name)(graph, in_features, **options)
