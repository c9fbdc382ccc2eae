"""The training loop. All its randomness follows from the seed and the step, so it can stop and resume anywhere."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.progress import track
from labelgraph_models.data.samples import Batch, Rows
from labelgraph_models.hardware import Team, mixed_precision_pays, moved_to, own_random_state, seed_random_state
from labelgraph_models.inference.prediction import true_values
from labelgraph_models.losses.targets import Implied
from labelgraph_models.networks.dropout import Dropout
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.observation import all_nodes_called
from labelgraph_models.training.augmentation import window_starts, with_lasting_noise
from labelgraph_models.training.cost import multiplications, training_cost
from labelgraph_models.training.defaults import visits
from labelgraph_models.training.objective import Loss, batch_loss, default_loss
from labelgraph_models.training.optimisation import make_optimiser, set_rates
from labelgraph_models.training.self_training import SelfTraining
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import Validation, validation_score

History = list[dict[str, Any]]


@dataclass
class Progress:
    step: int = 0
    loss_sum: float = 0.0
    history: History = field(default_factory=list)
    best_weights: dict[str, Tensor] | None = None


class Loop:
    """Trains one model with complete settings. With validation labels it stops early, and keeps the best weights.

    `compiled` is the model behind `torch.compile`, to run in its place.
    """

    def __init__(
        self,
        model: LabelNetwork,
        rows: Supervision,
        validation: Validation | None,
        settings: Settings,
        loss: Loss | None = None,
        compiled: nn.Module | None = None,
    ) -> None:
        self.model, self.samples, self.validation, self.settings = model, rows.samples, validation, settings
        self.team, self.progress = Team.current(), Progress()
        self._forward = model if compiled is None else compiled
        self._visits = np.repeat(np.arange(len(rows)), visits(settings, rows))
        self._batch_size = settings.batch_size or 1
        self.steps_an_epoch = math.ceil(len(self._visits) / self._batch_size)
        self.steps = settings.steps or self.steps_an_epoch * (settings.epochs or 1)
        self._loss = loss or default_loss(rows, settings)
        self._self_training = SelfTraining(model, rows, settings.use_graph) if settings.self_train else None
        self._observed = all_nodes_called(model.graph, settings.observe or ())
        self._optimiser = make_optimiser(model, settings)
        self._dropouts = [module for module in model.modules() if isinstance(module, Dropout)]
        self._stops_early = validation is not None and validation.judges_labels
        self._lengths, self._mean = self.samples.lengths, model.normaliser.mean.cpu()
        self._is_mixed = settings.mixed_precision
        if self._is_mixed is None:
            each_step = multiplications(model, self.samples) / self.steps_an_epoch
            self._is_mixed = mixed_precision_pays(model.device, each_step)

    def _parts(self) -> dict[str, Any]:
        parts = {"model": self.model, "optimiser": self._optimiser, "self_training": self._self_training}
        return {name: part for name, part in parts.items() if part is not None}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()} | {"progress": vars(self.progress)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.progress = Progress(**state["progress"])

    def run(self, after_step: Callable[["Loop"], None] = lambda _: None, title: str = "Training") -> History:
        """The caller's random state is left as it was."""
        model, progress = self.model, self.progress
        model.train()
        # A local: if this outlives the process group, its destructor can deadlock with gloo's threads.
        network = self.team.shared(self._forward)
        model.input_dropout.p = self.settings.input_dropout or 0.0
        with own_random_state(model.device), moved_to(model.device, self._loss):
            batches = self._batches()
            for places in track(batches, title, self.steps - progress.step) if self.team.leads else batches:
                if self._self_training and progress.step % self.steps_an_epoch == 0:
                    with self._precision():
                        self._self_training.refresh(model, progress.step / self.steps)
                progress.loss_sum += self._step(network, places)
                progress.step += 1
                if progress.step % self.steps_an_epoch == 0 or progress.step == self.steps:
                    self._end_epoch()
                after_step(self)
        if progress.best_weights is not None:
            model.load_state_dict(progress.best_weights)
        model.input_dropout.p = 0.0
        model.eval()
        return progress.history

    def _batches(self) -> Iterator[Rows]:
        size = self._batch_size
        while self.progress.step < self.steps and not self._has_stalled():
            epoch, done = divmod(self.progress.step, self.steps_an_epoch)
            order = np.random.default_rng([self.settings.seed, epoch]).permutation(self._visits)
            for step in range(done, min(self.steps_an_epoch, self.steps - epoch * self.steps_an_epoch)):
                yield order[step * size : (step + 1) * size]

    def _has_stalled(self) -> bool:
        history = self.progress.history
        return self._stops_early and len(history) - best_epoch(history) >= (self.settings.patience or self.steps)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=bool(self._is_mixed))

    def _step(self, network: nn.Module, places: Rows) -> float:
        settings, team, step = self.settings, self.team, self.progress.step
        batch, observed, share_of_batch = self._own_batch(places)
        assert batch.targets is not None
        with self._precision():
            targets = self._self_training(batch) if self._self_training else Implied(batch.targets)
            output = network(batch.features.to(self.model.normaliser.mean.dtype), batch.lengths, observed)
        loss = batch_loss(self._loss, self.model.graph, output, targets) * share_of_batch
        self._optimiser.zero_grad()
        (loss * team.size).backward()
        if not math.isfinite(value := team.total(loss.detach())):
            has_unknown = batch.targets.isnan().any() and self._loss.__module__.startswith("torch")
            remedy = (
                "Some targets are unknown, which this loss can't take." if has_unknown else "Lower `lr`, or set `clip`."
            )
            raise InputError(f"The loss is {value} at step {step}. {remedy}")
        if settings.clip:
            nn.utils.clip_grad_norm_(self.model.parameters(), settings.clip)
        set_rates(self._optimiser, settings, step, self.steps)
        self._optimiser.step()
        return value

    def _own_batch(self, places: Rows) -> tuple[Batch, Tensor | None, float]:
        """Every process draws for the whole batch, and then takes its share, so any number of them match one."""
        settings, team, device = self.settings, self.team, self.model.device
        rng = np.random.default_rng([settings.seed, self.progress.step, 1])
        seed_random_state(device, int(rng.integers(1 << 62)) + (0 if device.type == "cpu" else team.rank))
        lengths = self._lengths[places]
        time = int(min(lengths.max(), settings.window or math.inf))
        starts = window_starts(lengths, time, rng)
        is_hidden = rng.random(len(places)) < settings.observation_dropout
        rows_each = lengths.clip(max=time) if self.samples.is_per_frame else np.ones(len(places))
        own = np.array_split(np.arange(len(places)), team.size)[team.rank]
        share_of_batch = rows_each[own].sum() / rows_each.sum()
        own = own if len(own) else np.zeros(1, int)  # a process with nothing to do must still take part
        for dropout in self._dropouts:
            dropout.first_row = int(own[0])
        batch = self.samples.batch(places[own], starts[own], time)
        batch = with_lasting_noise(batch, self.samples, self._mean, settings, rng, own, len(places)).to(device)
        if (observed := true_values(batch, self._observed)) is not None:
            observed[torch.from_numpy(is_hidden[own])] = torch.nan
        return batch, observed, share_of_batch

    def _end_epoch(self) -> None:
        progress, validation = self.progress, self.validation
        steps = progress.step - len(progress.history) * self.steps_an_epoch
        record = {"epoch": len(progress.history) + 1, "step": progress.step, "loss": progress.loss_sum / steps}
        if validation is not None:
            figures = validation.figures(validation.node_scores(self.model)) if self.team.leads else {}
            record |= self.team.from_leader(figures)
        progress.history.append(record)
        progress.loss_sum = 0.0
        if self._stops_early and best_epoch(progress.history) == record["epoch"]:
            progress.best_weights = deepcopy(self.model.state_dict())


def cost_of(model: LabelNetwork, rows: Supervision, settings: Settings) -> float:
    """That of a whole `Loop`, as `training_cost` counts it."""
    epochs = settings.epochs or 1
    steps = math.ceil(visits(settings, rows).sum() / (settings.batch_size or 1)) * epochs
    return training_cost(model, rows.samples, epochs * rows.repeats().mean(), steps)


def best_epoch(history: History, tolerance: float = 0.0) -> int:
    """The last epoch whose validation score is within `tolerance` of the best; without validation, the last."""
    best = max(map(validation_score, history), default=0)
    return max((record["epoch"] for record in history if validation_score(record) >= best - tolerance), default=0)
