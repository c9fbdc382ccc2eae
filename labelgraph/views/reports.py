"""Evaluations and comparisons as text."""

from collections.abc import Mapping
from typing import Any

from labelgraph.views.text import aligned

_TITLES = {
    "map": "mAP", "micro_ap": "micro AP", "gap": "gAP", "hit_at_1": "Hit@1", "perr": "PERR", "iou": "IoU",
    "accuracy_by_video": "by video", "mistake_severity": "severity",
}  # fmt: skip


def evaluation_text(result: Mapping[str, Any]) -> str:
    metrics = [metric for metric in _TITLES if result.get(metric) is not None]
    layers = {f"  {name}": own for name, own in result["layers"].items() if own["labels"] != result["labels"]}
    rows = [
        [name, f"{own['labels_scored']:,}/{own['labels']:,}", *(_figure(own.get(metric)) for metric in metrics)]
        for name, own in ({"all labels": result} | layers).items()
    ]
    notes = [f"{result['samples']:,} rows. Means cover the labels that have a positive; --json has every metric."]
    notes += [f"Observed, and so not scored: {', '.join(result['observed'])}."] * bool(result["observed"])
    notes += ["mAP and micro AP are bucketed, as there are too many scores to keep."] * result["bucketed"]
    return "\n".join([aligned([["", "scored", *map(_TITLES.get, metrics)], *rows]), "", *notes])


def comparison_text(comparison: Mapping[str, Any]) -> str:
    results, models = comparison["results"], comparison["models"]
    metrics = [metric for metric in _TITLES if all(metric in own for own in results.values())]
    titles = {"frequency": "label frequency", "flat": f"{models['flat']} (flat)", "binn": models["binn"]}
    titles |= {
        kind: f"{models['graph']}, {word} graph"
        for kind, word in (("empty", "empty"), ("shuffled", "shuffled"), ("graph", "your"))
    }
    rows = [
        [titles[name], *(f"{own[m]['mean']:.4f} ± {own[m]['spread']:.4f}" for m in metrics)]
        for name, own in results.items()
    ]
    table = aligned([["", *map(_TITLES.get, metrics)], *rows])
    notes = [f"Mean ± standard deviation over {comparison['seeds']} seeds."]
    if used := results.get("graph", {}).get("used_edges"):
        notes.append(f"Validation kept your edges on in {sum(used)} of {len(used)} runs.")
    return "\n".join([table, "", *notes, comparison["verdict"]])


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
