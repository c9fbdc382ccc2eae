"""Networks built on a `LabelGraph`, and their training."""

from labelgraph.errors import needs_extra

with needs_extra("models"):
    from labelgraph_models.networks.base import LabelNetwork, Output
    from labelgraph_models.networks.binn import BINN
    from labelgraph_models.networks.factory import MODELS, create_model
    from labelgraph_models.networks.introspection import edge_weights, messages_into, weighted_networkx
    from labelgraph_models.networks.loss import LayeredLoss
    from labelgraph_models.networks.recurrent import LSTM, BiLSTM, SiLSTM
    from labelgraph_models.networks.sinn import SINN
    from labelgraph_models.networks.static import TDN, Logistic
    from labelgraph_models.networks.tdn import TDNEncoder
    from labelgraph_models.training.checkpoint import load_model, save_model
    from labelgraph_models.training.comparison import compare
    from labelgraph_models.training.evaluation import evaluate
    from labelgraph_models.training.fitting import fit, train
    from labelgraph_models.training.prediction import predict
    from labelgraph_models.training.settings import Settings

__all__ = [
    "BINN", "LSTM", "MODELS", "SINN", "TDN", "BiLSTM", "LabelNetwork", "LayeredLoss", "Logistic", "Output",
    "Settings", "SiLSTM", "TDNEncoder", "compare", "create_model", "edge_weights", "evaluate", "fit",
    "load_model", "messages_into", "predict", "save_model", "train", "weighted_networkx",
]  # fmt: skip
