"""Figures of training and of predictions, drawn from plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Patch, Rectangle

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.views.canvas import MUTED, NEGATIVE, POSITIVE, canvas, short

_MOST_BARS = 30
_MOST_NAMED = 100


def training_curves(stages: Sequence[Sequence[Mapping[str, Any]]], path: PathLike) -> None:
    """The loss and validation scores of each recipe that was tried, and of the final training."""
    titles = {"loss": "training loss", "val_map": "validation mAP", "val_micro_ap": "validation micro AP"}
    metrics = [metric for metric in titles if any(metric in history[0] for history in stages)]
    with canvas(path, 3.4 * len(metrics), 2.6) as figure:
        for axes, metric in zip(figure.subplots(1, len(metrics), squeeze=False).flat, metrics, strict=True):
            for number, history in enumerate(stages, 1):
                look: dict[str, Any] = (
                    {"label": "last", "color": "black"} if number == len(stages) else {"label": f"trial {number}"}
                )
                axes.plot(
                    range(1, len(history) + 1),
                    [record.get(metric, np.nan) for record in history],
                    ".-",
                    ms=3,
                    lw=1,
                    **look,
                )
            axes.set(title=titles[metric], xlabel="epoch")
        figure.axes[0].legend()


def per_label_gain(ours: Mapping[str, float], baseline: Mapping[str, float], path: PathLike) -> None:
    """Each label's AP beside the baseline's, in order of gain."""
    labels = sorted((label for label in ours if label in baseline), key=lambda label: baseline[label] - ours[label])
    if not labels:
        raise InputError("The two models have no scored label in common.")
    new, old = (100 * np.array([table[label] for label in labels]) for table in (ours, baseline))
    places, is_named = np.arange(len(labels)), len(labels) <= _MOST_NAMED
    with canvas(path, max(4, 0.12 * min(len(labels), _MOST_NAMED)), 4.5) as figure:
        top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=[3, 2])
        size = 14 if is_named else 2
        top.scatter(
            places, old, size, "none", edgecolors=MUTED, linewidths=0.7, label=f"baseline, mAP {old.mean():.1f}"
        )
        top.scatter(places, new, size, POSITIVE, marker="x", linewidths=0.8, label=f"this model, mAP {new.mean():.1f}")
        top.set(ylabel="AP (%)")
        top.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        bottom.vlines(places, 0, new - old, np.where(new >= old, POSITIVE, NEGATIVE), lw=4 if is_named else 0.6)
        bottom.axhline(0, color="black", lw=0.5)
        bottom.set(ylabel="gain (points)", xlabel="" if is_named else "labels, by gain")
        if is_named:
            bottom.set_xticks(places, list(map(short, labels)), rotation=90, size=6)


def message_bars(effects: Mapping[str, float], title: str, path: PathLike) -> None:
    """What each neighbour added to one logit."""
    shown = sorted(sorted(effects, key=lambda name: -abs(effects[name]))[:_MOST_BARS], key=effects.__getitem__)
    values = np.array([effects[name] for name in shown])
    with canvas(path, 4.5, 0.6 + 0.2 * len(shown)) as figure:
        axes = figure.subplots()
        axes.barh(range(len(shown)), values, color=list(np.where(values >= 0, POSITIVE, NEGATIVE)))
        axes.set_yticks(range(len(shown)), list(map(short, shown)))
        axes.axvline(0, color="black", lw=0.5)
        axes.set(title=title, xlabel="added to the logit" if shown else "no edge reaches this label")


def timeline(
    scores: np.ndarray, truth: np.ndarray | None, labels: Sequence[str], title: str, fps: float | None, path: PathLike
) -> None:
    """For the labels that are true or detected in a video: the score over time, and the true frames."""
    active = (scores >= min(0.5, scores.max())) | (False if truth is None else truth >= 0.5)
    busiest = np.argsort(-active.sum(axis=0), kind="stable")[: min(_MOST_BARS, active.any(axis=0).sum())]
    columns, times = (busiest[np.argsort(active[:, busiest].argmax(axis=0))], np.arange(len(scores) + 1) / (fps or 1))
    with canvas(path, 8, 0.8 + 0.3 * len(columns)) as figure:
        axes = figure.subplots()
        for row, column in enumerate(columns):
            axes.stairs(row + 0.2 - 0.6 * scores[:, column], times, baseline=row + 0.2, fill=True, color=POSITIVE)
            if truth is not None:
                axes.stairs(
                    row + 0.25 + 0.15 * (truth[:, column] >= 0.5), times, baseline=row + 0.25, fill=True, color="black"
                )
        axes.set_yticks(range(len(columns)), [short(labels[column]) for column in columns])
        axes.set(xlabel="seconds" if fps else "frame", xlim=(0, times[-1]), ylim=(len(columns) - 0.5, -0.5))
        axes.set_title(short(title), loc="left")
        keys = [Patch(color=POSITIVE, label="score"), Patch(color="black", label="true")][: 1 + (truth is not None)]
        axes.legend(handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)


def affinities(affinity: np.ndarray, segments: Sequence[tuple[int, int]], title: str, path: PathLike) -> None:
    """TDN's frames × frames before the cut, with its segments outlined, and after it."""
    segment = np.repeat(np.arange(len(segments)), [end - start for start, end in segments])
    with canvas(path, 8, 4) as figure:
        before, after = figure.subplots(1, 2)
        for axes, matrix, name in (
            (before, affinity, short(title)),
            (after, affinity * (segment == segment[:, None]), "after the cut"),
        ):
            axes.imshow(
                matrix,
                "gray",
                vmin=0,
                vmax=float(np.quantile(affinity, 0.99)) or 1,
                extent=(0, len(segment), len(segment), 0),
            )
            axes.set(title=name, xlabel="frame")
        for start, end in segments:
            before.add_patch(Rectangle((start, start), end - start, end - start, fill=False, color=NEGATIVE, lw=1.2))
