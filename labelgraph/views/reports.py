"""Evaluations and comparisons as text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from labelgraph.metrics.legends import LEGENDS
from labelgraph.views.text import aligned, printable

_EVALUATED = ("map", "micro_ap", "gap", "hit_at_1", "perr", "iou", "accuracy_by_video", "mistake_severity")
_OF_SEGMENTS = ("edit_score", "segmental_f1_at_10", "segmental_f1_at_25", "segmental_f1_at_50")
_OF_ANSWERS = ("precision", "answered", "information", "f1")
_CONTENDERS = {
    "frequency": "label frequency",
    "fine-only": "flat, fine rows only",
    "flat": "flat",
    "self-trained": "flat, self-trained",
    "binn": "binn",
    "shuffled": "shuffled graph",
    "graph": "your graph",
    "all-fine": "your graph, all rows fine",
}


def evaluation_text(result: Mapping[str, Any]) -> str:
    metrics = [metric for metric in (*_EVALUATED, *_OF_SEGMENTS) if result.get(metric) is not None]
    layers = {f"  {name}": own for name, own in result["layers"].items() if own["labels"] != result["labels"]}
    parts = {"all labels": result} | layers | result.get("data_sets", {})
    rows = [
        [printable(name), f"{own['labels_scored']:,}/{own['labels']:,}", *(_figure(own.get(m)) for m in metrics)]
        for name, own in parts.items()
    ]
    notes = [f"{result['samples']:,} rows. Means cover the labels that have a positive; --json has every metric."]
    if "data_sets" in result:
        notes.append("Each file is also scored over its own labels alone.")
    if result["observed"]:
        notes.append(f"Observed, and so not scored: {', '.join(result['observed'])}.")
    if result["bucketed"]:
        notes.append("mAP and micro AP are bucketed, as there are too many scores to keep.")
    if result["training_rows"]:
        notes.append("These are the model's training rows, so the figures are too high.")
    tables = [aligned([["", "scored", *_titles(metrics)], *rows]), ""]
    if answers := result.get("answers"):
        tables += [_answers_table(answers), ""]
        metrics += _OF_ANSWERS
        notes += filter(None, [answers["shortfall"]])
    return "\n".join([*tables, *_legend(metrics), "", *notes])


def _answers_table(answers: Mapping[str, Any]) -> str:
    *at_precision, f1 = (_figure(answers[metric]) for metric in _OF_ANSWERS)
    rows = [f"answers at {answers['precision_asked']:g}", *at_precision, ""], ["label sets", "", "", "", f1]
    return aligned([["", *_titles(_OF_ANSWERS)], *rows])


def comparison_text(comparison: Mapping[str, Any]) -> str:
    results = comparison["results"]
    metrics = [metric for metric in LEGENDS if any(metric in own for own in results.values())]
    rows = [[_CONTENDERS[name], *(_spread(own.get(metric)) for metric in metrics)] for name, own in results.items()]
    notes = [f"Mean ± standard deviation over {comparison['seeds']} seeds."]
    if "graph" in results:
        runs = Counter(line for summary in results["graph"]["summaries"] for line in (summary[0], summary[-1]))
        notes += [f"With your graph, in {count} of the runs: {line}" for line, count in runs.items()]
    table = aligned([["", *_titles(metrics)], *rows])
    return "\n".join([table, "", *_legend(metrics), "", *notes, comparison["verdict"]])


def _titles(metrics: Sequence[str]) -> list[str]:
    return [LEGENDS[metric].title for metric in metrics]


def _legend(metrics: Sequence[str]) -> list[str]:
    return [f"{LEGENDS[metric].title}: {LEGENDS[metric].meaning}" for metric in metrics]


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"


def _spread(summary: Mapping[str, float] | None) -> str:
    return "" if summary is None else f"{summary['mean']:.4f} ± {summary['spread']:.4f}"
