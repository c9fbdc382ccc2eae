"""Networks whose encoder reads a sequence at once. `LabelNetwork` lists their options."""

from typing import Any

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.encoders.tcn import TCNEncoder
from labelgraph_models.networks.encoders.tdn import TDNEncoder
from labelgraph_models.networks.network import LabelNetwork


class TCN(LabelNetwork):
    """A dilated temporal convolution and a classifier. It also takes `hidden_size`, `depth` and `look_ahead`."""

    encoder_type = TCNEncoder


class TCNSINN(TCN):
    """SINN on the temporal convolution."""

    message_kind = "edges"


class TDN(LabelNetwork):
    """The temporal dependency network: `TDNEncoder` and a classifier. One row of logits a video."""

    encoder_type = TDNEncoder

    def __init__(self, graph: LabelGraph, in_features: int, *, pool: str | None = None, **options: Any) -> None:
        super().__init__(graph, in_features, pool=pool or TDNEncoder.default_pool, **options)


class TDNSINN(TDN):
    """SINN on the TDN encoder."""

    message_kind = "edges"
