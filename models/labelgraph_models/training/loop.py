"""The training loop. All its randomness follows from the seed and the step, so it can stop and resume anywhere."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.sparse import vstack
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.metrics.ranked import Ranked, mean_of_defined
from labelgraph.progress import track
from labelgraph_models.data.samples import Rows, Samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.loss import LayeredLoss
from labelgraph_models.networks.trunk import Dropout
from labelgraph_models.training.evaluation import node_targets, scored_columns
from labelgraph_models.training.hardware import Team, mixed_precision_pays
from labelgraph_models.training.optimisation import make_optimiser, set_rates
from labelgraph_models.training.prediction import TrueLabels, scored
from labelgraph_models.training.recipes import operations, units
from labelgraph_models.training.settings import Settings

History = list[dict[str, Any]]


@dataclass
class Progress:
    step: int = 0
    loss_sum: float = 0.0
    history: History = field(default_factory=list)
    best_weights: dict[str, Tensor] | None = None


class Loop:
    """Trains one model with complete settings. With validation rows it stops early, and keeps the best weights."""

    def __init__(self, model: LabelNetwork, samples: Samples, validation: Samples | None, settings: Settings) -> None:
        self.model, self.samples, self.validation, self.settings = model, samples, validation, settings
        self.device, self.team, self.progress = model.normaliser.mean.device, Team.current(), Progress()
        self._units = np.repeat(np.arange(len(samples)), units(settings, samples))
        self._lengths = samples.lengths
        self.steps_an_epoch = math.ceil(len(self._units) / int(settings.batch_size or 1))
        self.steps = settings.steps or self.steps_an_epoch * int(settings.epochs or 1)
        self._loss = LayeredLoss(
            model.graph, close_labels=bool(settings.close_labels), single_label=model.options["single_label"]
        )
        self._true_labels = TrueLabels(model, settings.observe, bool(settings.close_labels))
        self._columns = scored_columns(model.graph, settings.observe)
        self._optimiser = make_optimiser(model, settings)
        self._dropouts = [module for module in model.modules() if isinstance(module, Dropout)]
        pays = mixed_precision_pays(self.device, operations(settings, samples, model.graph) / self.steps_an_epoch)
        self._is_mixed = pays if settings.mixed_precision is None else settings.mixed_precision

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "progress": vars(self.progress),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.progress = Progress(**state["progress"])

    def run(self, after_step: Callable[["Loop"], None] = lambda _: None, title: str = "Training") -> History:
        """The caller's random state is left as it was."""
        model, progress = self.model, self.progress
        model.train()
        # A local: if this outlives the process group, its destructor can deadlock with gloo's threads.
        network = self.team.shared(model)
        model.input_dropout.p = float(self.settings.input_dropout or 0)
        with torch.random.fork_rng(devices=[self.device] if self.device.type == "cuda" else []):
            batches = self._batches()
            for places in track(batches, title, self.steps - progress.step) if self.team.leads else batches:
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
        size, progress, last = int(self.settings.batch_size or 1), self.progress, self.steps
        while progress.step < last and len(progress.history) - best_epoch(progress.history) < int(
            self.settings.patience or last
        ):
            epoch, done = divmod(progress.step, self.steps_an_epoch)
            order = np.random.default_rng([self.settings.seed, epoch]).permutation(self._units)
            for step in range(done, min(self.steps_an_epoch, last - epoch * self.steps_an_epoch)):
                yield order[step * size : (step + 1) * size]

    def _step(self, network: nn.Module, places: Rows) -> float:
        """Every process draws for the whole batch, and then takes its share, so any number of them match one."""
        settings, team, step = self.settings, self.team, self.progress.step
        rng = np.random.default_rng([settings.seed, step, 1])
        torch.manual_seed(int(rng.integers(1 << 62)) + team.rank * (self.device.type != "cpu"))
        lengths = self._lengths[places]
        time = min(int(lengths.max()), settings.window or 1 << 62)
        # A window is centred on a random frame and moved inside, so that both ends of a video are seen too.
        starts = (rng.integers(lengths) - time // 2).clip(0, (lengths - time).clip(0))
        is_hidden = rng.random(len(places)) < settings.observation_dropout
        counts = lengths.clip(max=time) if self.samples.is_per_frame else np.ones(len(places))
        share = np.array_split(np.arange(len(places)), team.size)[team.rank]
        weight = counts[share].sum() / counts.sum()
        share = share if len(share) else np.zeros(1, int)  # a process with nothing to do must still take part
        for dropout in self._dropouts:
            dropout.first_row = int(share[0])

        batch = self.samples.batch(places[share], starts[share], time).to(self.device)
        if (observed := self._true_labels(batch)) is not None:
            observed[torch.from_numpy(is_hidden[share])] = torch.nan
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_mixed):
            output = network(batch.features.to(self.model.normaliser.mean.dtype), batch.lengths, observed)
        loss = self._loss(output, batch.targets[..., self.model.graph.label_nodes.copy()]) * weight
        self._optimiser.zero_grad()
        (loss * team.size).backward()
        if not math.isfinite(value := team.total(loss.detach())):
            raise InputError(f"The loss is {value} at step {step}. Lower `lr`, or set `clip`.")
        if settings.clip:
            nn.utils.clip_grad_norm_(self.model.parameters(), settings.clip)
        set_rates(self._optimiser, settings, step, self.steps)
        self._optimiser.step()
        return value

    def _end_epoch(self) -> None:
        progress = self.progress
        steps = progress.step - len(progress.history) * self.steps_an_epoch
        record = {"epoch": len(progress.history) + 1, "step": progress.step, "loss": progress.loss_sum / steps}
        if self.validation is not None:
            record |= self.team.from_leader(self._validate(self.validation) if self.team.leads else {})
        progress.history.append(record)
        progress.loss_sum = 0.0
        if self.validation is not None and best_epoch(progress.history) == record["epoch"]:
            progress.best_weights = deepcopy(self.model.state_dict())

    def _validate(self, validation: Samples) -> dict[str, float]:
        graph = self.model.graph
        nodes, turns_on = graph.label_nodes[self._columns], graph.turns_on(bool(self.settings.close_labels))
        parts = scored(
            self.model,
            validation,
            true_labels=self._true_labels if self.settings.observe else None,
            show_progress=False,
        )
        targets, scores = zip(
            *((node_targets(validation, p, turns_on)[:, nodes], p.scores.take(nodes, axis=1)) for p in parts),
            strict=True,
        )
        ranked = Ranked.by_sample(vstack(targets), np.concatenate(scores))
        figures = {
            "val_map": mean_of_defined(ranked.by_label.average_precisions()),
            "val_micro_ap": ranked.micro_average_precision(),
        }
        return {name: float(np.nan_to_num(value)) for name, value in figures.items()}


def validation_score(record: dict[str, Any]) -> float:
    """mAP weighs less, since a few rare labels make it noisy."""
    return (record.get("val_map", 0) + 3 * record.get("val_micro_ap", 0)) / 4


def best_epoch(history: History, tolerance: float = 0.0) -> int:
    """The last epoch whose validation score is within `tolerance` of the best; without validation, the last."""
    best = max(map(validation_score, history), default=0)
    return max((record["epoch"] for record in history if validation_score(record) >= best - tolerance), default=0)
