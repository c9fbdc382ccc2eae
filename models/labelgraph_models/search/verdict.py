"""What a comparison shows, in a sentence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

BASELINES = ("flat", "self-trained", "fine-only")
_TITLES = {"accuracy": "accuracy", "map": "mAP", "gap": "gAP"}


def strongest_baseline(results: Mapping[str, Any], metric: str) -> str:
    return max((name for name in BASELINES if name in results), key=lambda name: results[name][metric]["mean"])


def verdict(results: Mapping[str, Any], seeds: int) -> str:
    """Each metric is set against the baseline that is best at it."""
    if "graph" not in results or results.keys().isdisjoint(BASELINES) or seeds < 2:
        return "A verdict needs flat and graph, and two seeds or more."
    metrics = ("accuracy", "map") if "accuracy" in results["graph"] else ("map", "gap")
    gains = {metric: _gain(results, strongest_baseline(results, metric), metric, seeds) for metric in metrics}
    told = " and ".join(f"{100 * gain:+.1f} points of {_TITLES[metric]}" for metric, gain in gains.items() if gain)
    baseline = "flat" if sum(name in results for name in BASELINES) == 1 else "the best model without it"
    if not told:
        return f"The graph makes no clear difference: it is within the seeds' spread of {baseline}."
    if min(gains.values()) < 0:
        return f"The graph {'hurts' if max(gains.values()) <= 0 else 'has mixed effects'}: {told} against {baseline}."
    if "shuffled" not in results:
        return f"The graph helps: {told} over {baseline}."
    if not any(_gain(results, "shuffled", metric, seeds) > 0 for metric in metrics):
        return f"The model gains {told} over {baseline}, but a shuffled graph does as well: the graph is not the cause."
    return f"The graph helps: {told} over {baseline}, and it beats a shuffled graph."


def _gain(results: Mapping[str, Any], over: str, metric: str, seeds: int) -> float:
    """A difference counts if it is over twice its standard error, and a tenth of a point."""
    ours, theirs = results["graph"][metric], results[over][metric]
    difference = ours["mean"] - theirs["mean"]
    error = np.hypot(ours["spread"], theirs["spread"]) / np.sqrt(seeds)
    return difference if abs(difference) > max(2 * error, 0.001) else 0.0
