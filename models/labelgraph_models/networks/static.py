"""Networks that score each sample, frame or pooled sequence by itself. `LabelNetwork` lists their options."""

from labelgraph_models.networks.network import LabelNetwork


class Flat(LabelNetwork):
    """One independent score a node: the baseline. Without a trunk, it is logistic regression (Eq. 1)."""


Logistic = Flat
"""The papers' name for it."""


class BINN(LabelNetwork):
    """The bidirectional inference neural network (Eq. 1-5). It uses the graph's layers but not its edges."""

    message_kind = "dense"


class SINN(LabelNetwork):
    """The structured inference neural network. With `paper=True`, Eq. 1 and 6-8.

    >>> import torch, labelgraph as lg
    >>> model = SINN(lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car"]}), in_features=16)
    >>> model(torch.randn(5, 16)).logits.shape
    torch.Size([5, 3])
    """

    message_kind = "edges"
