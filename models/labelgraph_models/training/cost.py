"""What training costs, counted so that the choices that depend on it are the same on every machine."""

from torch import nn

from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.network import LabelNetwork

# The rest of a step, in multiplications that take as long on a CPU.
_EACH_STEP, _EACH_WEIGHT, _EACH_SCORE = 7e7, 50, 250


def multiplications(model: LabelNetwork, samples: Samples) -> float:
    """In one pass forward and back over all samples. Each weight is used once for each row that it sees."""
    frames = float(samples.lengths.sum())
    encoded = len(samples) if model.pools_features_first else frames
    return 3 * (
        encoded * _weights(model.trunk, model.encoder) + _scored_rows(model, samples) * _weights(model.projection)
    )


def training_cost(model: LabelNetwork, samples: Samples, passes: float, steps: int) -> float:
    """In multiplications or their equal. Two cores do about 5e10 a second."""
    scores = _scored_rows(model, samples) * len(model.graph.names)
    each_pass = multiplications(model, samples) + _EACH_SCORE * scores
    return passes * each_pass + steps * (_EACH_STEP + _EACH_WEIGHT * _weights(model))


def _scored_rows(model: LabelNetwork, samples: Samples) -> float:
    is_by_frame = model.options["pool"] is None or model.options["frame_scores"]
    return float(samples.lengths.sum()) if is_by_frame else len(samples)


def _weights(*modules: nn.Module | None) -> int:
    return sum(parameter.numel() for module in modules if module is not None for parameter in module.parameters())
