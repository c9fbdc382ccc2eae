"""Networks built on a `LabelGraph`, and their training."""

from typing import TYPE_CHECKING, Any

from labelgraph.errors import needs_extra

if TYPE_CHECKING:
    from labelgraph_models.estimator.classifier import LabelGraphClassifier as LabelGraphClassifier

with needs_extra("models"):
    from labelgraph_models.inference.answers import decider_of
    from labelgraph_models.inference.evaluation import evaluate
    from labelgraph_models.inference.prediction import predict
    from labelgraph_models.losses.layered import LayeredLoss
    from labelgraph_models.networks.catalogue import MODELS, create_model
    from labelgraph_models.networks.encoders.encoder import Encoder
    from labelgraph_models.networks.encoders.tcn import TCNEncoder
    from labelgraph_models.networks.encoders.tdn import TDNEncoder
    from labelgraph_models.networks.introspection import edge_weights, messages_into, weighted_networkx
    from labelgraph_models.networks.network import LabelNetwork
    from labelgraph_models.networks.output import Output
    from labelgraph_models.networks.recurrent import LSTM, BiLSTM, SiLSTM
    from labelgraph_models.networks.static import BINN, SINN, Flat, Logistic
    from labelgraph_models.networks.temporal import TCN, TCNSINN, TDN, TDNSINN
    from labelgraph_models.search.comparison import compare
    from labelgraph_models.search.train import train
    from labelgraph_models.training.checkpoint import load_model, save_model
    from labelgraph_models.training.fitting import fit
    from labelgraph_models.training.settings import Settings

__all__ = [
    "BINN", "LSTM", "MODELS", "SINN", "TCN", "TCNSINN", "TDN", "TDNSINN", "BiLSTM", "Encoder", "Flat", "LabelNetwork",
    "LayeredLoss", "Logistic", "Output", "Settings", "SiLSTM", "TCNEncoder", "TDNEncoder", "compare", "create_model",
    "decider_of", "edge_weights", "evaluate", "fit", "load_model", "messages_into", "predict", "save_model", "train",
    "weighted_networkx",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Only the classifier needs scikit-learn, which is optional and slow to import."""
    if name != "LabelGraphClassifier":
        raise AttributeError(f"module 'labelgraph_models' has no attribute {name!r}")
    with needs_extra("sklearn"):
        from labelgraph_models.estimator.classifier import LabelGraphClassifier
    return LabelGraphClassifier
