"""What the stages of a search share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.search.candidates import Candidate, new_model
from labelgraph_models.training.loop import History, Loop, cost_of
from labelgraph_models.training.objective import Loss
from labelgraph_models.training.preparation import Moments, feature_moments, prepare
from labelgraph_models.training.run_folder import Run
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.splitting import Split
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import validation_score

BUDGET = 2.5e12
"""Trials are added while the whole search costs less: under a minute on two cores. See `training_cost`."""


class Trial(NamedTuple):
    """A model that has not seen the validation rows."""

    candidate: Candidate
    model: LabelNetwork
    history: History

    @property
    def score(self) -> float:
        """An epoch's score is noisy, so the mean of the three best stands for the run."""
        return float(np.mean(sorted(map(validation_score, self.history))[-3:]))


@dataclass
class Search:
    graph: LabelGraph
    settings: Settings
    """The user's, with what the data decides."""
    split: Split
    run: Run
    device: torch.device
    start: LabelNetwork | None = None
    loss: Loss | None = None
    spent: float = 0.0
    was_refitted: bool = False
    notes: list[str] = field(default_factory=list)
    """What was chosen, in plain words."""
    graph_notes: list[str] = field(default_factory=list)
    """What the graph contributed."""
    held_out_scores: np.ndarray | None = None
    """Validation rows × nodes, where these stand for the result better than the best trial's own scores do."""
    best: Trial = field(init=False)
    model: LabelNetwork = field(init=False)
    """The result so far: the best trial's model, or one like it that was trained on all rows."""

    @property
    def tunes(self) -> bool:
        """A stated length is trained once, as it is."""
        settings = self.settings
        is_fixed = settings.epochs or settings.steps or settings.backbone
        return settings.tune and not is_fixed and self.split.validation is not None

    @property
    def has_held_out_rows(self) -> bool:
        return len(self.split.everything) > len(self.split.train)

    @property
    def rows_of_model(self) -> Supervision:
        return self.split.everything if self.was_refitted else self.split.train

    @cached_property
    def _moments(self) -> Moments | None:
        """A search may end by training on the validation rows too."""
        rows = self.split.everything if self.tunes else self.split.train
        return None if self.settings.backbone else feature_moments(rows.samples)

    def cost(self, settings: Settings) -> float:
        rows = self.split.train
        return cost_of(new_model(self.graph, settings, rows.samples.width), rows, settings)

    def trained(
        self, settings: Settings, title: str, graph: LabelGraph | None = None, on_all_rows: bool = False
    ) -> tuple[LabelNetwork, History]:
        rows, validation = (self.split.everything, None) if on_all_rows else self.split[:2]
        model = new_model(graph or self.graph, settings, rows.samples.width)
        if self.start is not None:
            model.carry_over(self.start)
        prepare(model.to(self.device), rows, settings, self._moments)
        self.spent += cost_of(model, rows, settings)
        return model, self.run.train(Loop(model, rows, validation, settings, self.loss), title)

    def trial(self, candidate: Candidate, title: str, graph: LabelGraph | None = None) -> Trial:
        return Trial(candidate, *self.trained(candidate.settings, title, graph))
