"""Choosing among a plan's recipes on validation rows."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.factory import model_class
from labelgraph_models.networks.sinn import follows_edges
from labelgraph_models.training.loop import History, Loop, best_epoch, validation_score
from labelgraph_models.training.recipes import Plan
from labelgraph_models.training.run_folder import Journal
from labelgraph_models.training.settings import Settings

# A gain below this may be luck. A few videos say less than as many rows.
_CLEAR_GAIN, _CLEAR_GAIN_ON_VIDEOS = 0.003, 0.04


class Trial(NamedTuple):
    recipe: Settings
    history: History
    model: LabelNetwork | None

    @property
    def score(self) -> float:
        """An epoch's score is noisy, so the mean of the three best stands for the run."""
        return float(np.mean(sorted(map(validation_score, self.history))[-3:]))

    @property
    def shortened(self) -> Settings:
        """The recipe cut to its best epoch, and half as much again since the rate then falls sooner."""
        needed = math.ceil(1.5 * best_epoch(self.history, _CLEAR_GAIN))
        return replace(self.recipe, epochs=min(needed, self.recipe.epochs or needed))


def tuned(
    journal: Journal, plan: Plan, loop_for: Callable[[Settings], Loop], graph: LabelGraph, samples: Samples
) -> Trial:
    """The best recipe without edges; or that recipe with them, if they bring a clear gain."""
    count = itertools.count()

    def tried(recipe: Settings, title: str) -> Trial:
        if (stage := next(count)) < len(journal.finished):  # it ran before the run was resumed
            return Trial(recipe, journal.finished[stage], None)
        loop = loop_for(recipe)
        return Trial(recipe, journal.run(loop, title), loop.model)

    tests_edges = plan.tests_edges and follows_edges(model_class(str(plan.recipes[0].model)), graph)
    recipes = [replace(recipe, use_edges=False) for recipe in plan.recipes] if tests_edges else plan.recipes
    default, *others = (tried(recipe, f"Trying recipe {n} of {len(recipes)}") for n, recipe in enumerate(recipes, 1))
    margin = _CLEAR_GAIN_ON_VIDEOS if samples.is_per_frame else _CLEAR_GAIN
    best = max(
        (trial for trial in others if trial.score > default.score + margin), key=lambda t: t.score, default=default
    )
    if not tests_edges:
        return best
    with_edges = tried(replace(best.recipe, use_edges=True), "Trying the edges")
    gain = with_edges.score - best.score
    outcome = "so they are used" if gain > _CLEAR_GAIN else "which is no clear gain, so they stay off"
    log.info(f"The edges change the validation score by {100 * gain:+.2f} points, {outcome}.")
    return with_edges if gain > _CLEAR_GAIN else best
