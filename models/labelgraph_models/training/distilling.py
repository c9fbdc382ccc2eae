"""Teaching a network what kernel ridge regression on the training rows knows, so that it needs no rows itself.

The network sees only made-up inputs near the rows, and learns its teacher's answers to them.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from labelgraph.progress import track
from labelgraph_models.data.samples import Samples
from labelgraph_models.hardware import mixed_precision_pays, own_random_state, seed_random_state
from labelgraph_models.losses.targets import Implied
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.training.cost import multiplications, training_cost
from labelgraph_models.training.objective import default_loss
from labelgraph_models.training.optimisation import make_optimiser, set_rates
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import CLEAR_GAIN, Validation

MOST_ROWS = 6000
"""The kernel's memory grows with the square of the rows."""

_SHARPNESSES, _SHARES = (2.0, 5.0, 10.0), (0.25, 0.5)
_NOISE = 1.0
_LEAST_COUNT = 5
_NEAREST, _DRIFT = 30, 0.4
_BATCH, _LEAST_STEPS, _MOST_STEPS = 256, 200, 600
_RATE, _PRIOR = 4e-3, 100
_BUDGET = 1.2e12


class Mixture(NamedTuple):
    sharpness: float
    """The kernel is exp(sharpness (cos − 1))."""
    share: float
    """The regression's part of the teacher's probabilities. The rest is the network's."""


def can_distil(rows: Supervision, settings: Settings) -> bool:
    is_plain = not (rows.samples.is_sequence or settings.observe or settings.backbone or settings.paper)
    return is_plain and len(rows) <= MOST_ROWS and (rows.samples.annotations().known_counts() == len(rows)).all()


def is_affordable(model: LabelNetwork, rows: Supervision) -> bool:
    """A network without a trunk could not follow the regression at any price."""
    return bool(model.options["trunk"]) and _affordable_steps(model, rows) >= _LEAST_STEPS


@torch.no_grad()
def chosen_mixture(model: LabelNetwork, rows: Supervision, validation: Validation, forced: bool) -> Mixture | None:
    """The best on the validation rows, if it gains over the model alone."""
    own, x = torch.from_numpy(validation.node_scores(model)).to(model.device), _standardised(model, validation.samples)
    gains = {}
    for sharpness in _SHARPNESSES:
        regression = _regression(model, rows, sharpness)
        for share in _SHARES:
            gains[Mixture(sharpness, share)] = validation.score(regression(x, own, share).cpu().numpy())
    best = max(gains, key=gains.__getitem__)
    return best if forced or gains[best] > validation.score(own.cpu().numpy()) + CLEAR_GAIN / 3 else None


@torch.no_grad()
def teacher_scores(model: LabelNetwork, rows: Supervision, validation: Validation, mixture: Mixture) -> np.ndarray:
    """The validation rows' probabilities for all nodes, as a distilled model would give them had it not seen them."""
    own, x = torch.from_numpy(validation.node_scores(model)).to(model.device), _standardised(model, validation.samples)
    return _regression(model, rows, mixture.sharpness)(x, own, mixture.share).cpu().numpy()


def distil(model: LabelNetwork, rows: Supervision, mixture: Mixture, settings: Settings) -> None:
    """Train `model` in place. It takes over what its refiner did, too."""
    teacher, normaliser = deepcopy(model).eval(), model.normaliser
    model.refiner = None
    regression, x = _regression(model, rows, mixture.sharpness), _standardised(model, rows.samples)
    nearest = (normalize(x) @ normalize(x).T).topk(min(_NEAREST, len(x))).indices
    steps = int(np.clip(_affordable_steps(model, rows), _LEAST_STEPS, _MOST_STEPS))
    settings = settings.updated(
        {"optimiser": "adamw", "schedule": "linear", "lr": _RATE, "weight_decay": _PRIOR / len(x)}
    )
    optimiser, loss = make_optimiser(model, settings), default_loss(rows, settings.updated({"pos_weight": 1}))
    is_mixed = settings.mixed_precision
    if is_mixed is None:
        is_mixed = mixed_precision_pays(model.device, multiplications(model, rows.samples) * _BATCH / len(x))
    with own_random_state(model.device):
        seed_random_state(model.device, settings.seed)
        for step in track(range(steps), "Distilling"):
            made_up = _near_rows(x, nearest)
            features = made_up * normaliser.deviation + normaliser.mean
            with torch.autocast(model.device.type, torch.bfloat16, enabled=is_mixed):
                with torch.no_grad():
                    wanted = regression(made_up, teacher.probabilities(teacher(features)), mixture.share)
                output = model(features)  # in eval mode: the inputs are noisy enough without dropout
            optimiser.zero_grad()
            loss(output, Implied(wanted)).backward()
            set_rates(optimiser, settings, step, steps)
            optimiser.step()


def _near_rows(x: Tensor, nearest: Tensor) -> Tensor:
    """Each feature from a row or from one of its neighbours, plus a random multiple of another row."""
    rows, others = torch.randint(len(x), (2, _BATCH), device=x.device)
    neighbours = nearest[rows, torch.randint(nearest.shape[1], (_BATCH,), device=x.device)]
    mixed = torch.where(torch.rand_like(x[rows]) < 0.5, x[rows], x[neighbours])
    return mixed + _DRIFT * torch.randn(_BATCH, 1, device=x.device) * x[others]


def _regression(model: LabelNetwork, rows: Supervision, sharpness: float) -> Callable[[Tensor, Tensor, float], Tensor]:
    """From inputs, the network's probabilities and a share, to the mixed probabilities. Rare nodes keep their own."""
    directions, groups = normalize(_standardised(model, rows.samples)), model.softmax_groups
    nodes = np.flatnonzero(rows.counts >= _LEAST_COUNT)
    y = torch.from_numpy(rows.present[:, nodes].toarray()).to(directions)
    columns, mean = torch.from_numpy(nodes).to(model.device), y.mean(dim=0)
    offsets = directions.new_full((len(directions),), -sharpness)

    def kernel(x: Tensor) -> Tensor:
        # In one product, so that mixed precision rounds the exponent and not the cosine.
        return torch.addmm(offsets, sharpness * normalize(x), directions.T).exp_()

    gram = kernel(directions)
    gram.diagonal().add_(_NOISE)
    coefficients = torch.cholesky_solve((y - mean).cpu(), torch.linalg.cholesky(gram.cpu())).to(directions)

    def mixed(x: Tensor, own: Tensor, share: float) -> Tensor:
        votes = (kernel(x) @ coefficients + mean).clamp(0, 1)
        probabilities = own.index_add(1, columns, share * (votes - own[:, columns]))
        for group in groups:
            probabilities[:, group.tolist()] = normalize(probabilities[:, group.tolist()], p=1)
        return probabilities

    return mixed


def _standardised(model: LabelNetwork, samples: Samples) -> Tensor:
    x = samples.batch(np.arange(len(samples)), labelled=False).features.to(model.device)
    return ((x - model.normaliser.mean) / model.normaliser.deviation).nan_to_num()


def _affordable_steps(model: LabelNetwork, rows: Supervision) -> float:
    """A step runs the network a third more than in training, and the regression."""
    regression = _BATCH * len(rows) * (rows.samples.width + np.count_nonzero(rows.counts >= _LEAST_COUNT))
    return _BUDGET / (training_cost(model, rows.samples, 4 / 3 * _BATCH / len(rows), 1) + regression)
