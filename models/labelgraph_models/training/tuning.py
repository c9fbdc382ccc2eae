"""Choosing among a plan's recipes on validation rows."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.factory import model_class
from labelgraph_models.networks.sinn import graph_messages
from labelgraph_models.training.loop import Loop, best_epoch, validation_score
from labelgraph_models.training.recipes import Plan
from labelgraph_models.training.run_folder import Journal
from labelgraph_models.training.settings import Settings

# A gain below this may be luck. A few videos say less than as many rows.
_CLEAR_GAIN, _CLEAR_GAIN_ON_VIDEOS = 0.003, 0.04


def tuned(journal: Journal, plan: Plan, loop_for: Callable[[Settings], Loop], graph: LabelGraph, samples: Samples) -> Settings:
    """The best recipe, with its schedule cut to the length that it needs."""
    tried: list[Settings] = []

    def score(recipe: Settings, title: str) -> float:
        if len(tried) == len(journal.finished):  # otherwise it ran before the run was resumed
            journal.run(loop_for(recipe), title)
        tried.append(recipe)
        # An epoch's score is noisy, so the mean of the three best stands for the run.
        return float(np.mean(sorted(map(validation_score, journal.finished[len(tried) - 1]))[-3:]))

    # Edge weights start near 0. Held there, a SINN trains as the flat model does, so they must earn their place.
    has_edges = len(graph.edges) and model_class(str(plan.recipes[0].model)).messages is graph_messages
    tests_edges = plan.tests_edges and has_edges and not plan.recipes[0].paper
    recipes = [replace(recipe, edge_lr=0.0) for recipe in plan.recipes] if tests_edges else plan.recipes
    scores = [score(recipe, f"Trying recipe {n} of {len(recipes)}") for n, recipe in enumerate(recipes, 1)]
    best = int(np.argmax(scores))
    if scores[best] < scores[0] + (_CLEAR_GAIN_ON_VIDEOS if samples.is_per_frame else _CLEAR_GAIN):
        best = 0
    log.info(f"Recipe {best + 1} of {len(scores)} suits the validation rows.")
    if tests_edges and score(plan.recipes[best], "Trying learned edge weights") > scores[best] + _CLEAR_GAIN:
        best = len(tried) - 1
    elif tests_edges:
        log.info("Learning the edge weights gains nothing there, so they keep their first values.")
    recipe = tried[best]
    # A shorter schedule lowers the rate sooner, and so needs some more epochs to get as far.
    needed = math.ceil(1.5 * best_epoch(journal.finished[best], _CLEAR_GAIN))
    return replace(recipe, epochs=min(needed, recipe.epochs or needed))
