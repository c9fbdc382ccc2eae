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
