"""How time and memory grow: each feature at a usual size, with ten times the rows, and with ten times the labels.

Usage: python benchmarks/growth.py [FEATURE...] [--sizes usual,rows,labels] [--ways command,python] [--keep FOLDER]
"""

import argparse
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import command_usage, python_usage, report

SIZES = {"usual": (5_000, 200), "rows": (50_000, 200), "labels": (5_000, 2_000)}

PROGRAM = """
import time, numpy as np, labelgraph as lg
{imports}
graph, start = lg.load("graph.npz"), time.perf_counter()
{call}
print(time.perf_counter() - start)"""


class Feature(NamedTuple):
    command: str | None
    call: str
    """The same in Python."""
    needs_run: bool = False


def training(*files, **settings):
    options = [*(f"--data {file}" for file in files), *(f"--set {name}={value}" for name, value in settings.items())]
    command = f"train --graph graph.npz {' '.join(options)} -o trained --overwrite"
    return Feature(command, f"models.train(graph, {list(files)}, **{settings})")


FEATURES = {
    "build-about": Feature("build --labels names.txt --about farming", "lg.build('names.txt', about='farming')"),
    "merge": Feature(
        "build --merge names.txt --merge other-names.txt -o both.npz", "lg.merge(['names.txt', 'other-names.txt'])"
    ),
    "partial-edges": Feature(
        "build --taxonomy graph.npz --annotations partial.npz -o edges.npz", "lg.learn_edges(graph, 'partial.npz')"
    ),
    "check": Feature(
        "check --graph exclusive.npz --data tags.npz", "lg.contradictions(lg.load('exclusive.npz'), 'tags.npz')"
    ),
    "decide": Feature(
        "decide --graph graph.npz --scores scores.npy --calibrate scores.npy --annotations tags.npz --precision 0.9",
        "lg.Decider(graph, precision=0.9).fit(scores := np.load('scores.npy'), 'tags.npz').predict(scores)",
    ),
    "node-scores": Feature(None, "lg.node_scores(graph, np.load('scores.npy'))"),
    "train": training("tags.npz"),
    "train-coarse-classes": training("classes-fine.npz", "classes-coarse.npz"),
    "train-coarse-tags": training("tags-fine.npz", "tags-coarse.npz"),
    "train-partial": training("partial.npz"),
    "train-positives": training("positives.npz"),
    "train-two-sources": training("source-0.npz", "source-1.npz"),
    "train-new-labels": training("classes-seen.npz"),
    "train-tcn": training("videos.npz", look_ahead=True),
    "train-lstm": training("videos.npz", look_ahead=True, model="lstm"),
    "classifier": Feature(
        None, "d = np.load('classes.npz'); models.LabelGraphClassifier(graph).fit(d['features'], d['label_indices'])"
    ),
    "predict-answers": Feature(
        "predict run --data tags.npz --answers --precision 0.9",
        "models.decider_of(model := models.load_model('run'), 0.9).predict(models.predict(model, 'tags.npz'))",
        needs_run=True,
    ),
    "evaluate": Feature(
        "evaluate run --data partial.npz", "models.evaluate(models.load_model('run'), 'partial.npz')", needs_run=True
    ),
}


def inputs(root, size):
    folder = root / size
    if not (folder / "other-names.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        python_usage(folder, Path(__file__).with_name("made_up.py").resolve(), ".", *SIZES[size])
    return folder


def usage(feature, way, folder):
    """The whole command; or the call alone, in a new process that has imported the packages."""
    if feature.needs_run and not (folder / "run").exists():
        command_usage(folder, "train", "--graph", "graph.npz", "--data", "tags.npz", "--epochs", 2, "-o", "run")
    if way == "command":
        return command_usage(folder, *shlex.split(feature.command))
    imports = "import labelgraph_models as models" if "models." in feature.call else ""
    whole = python_usage(folder, "-c", PROGRAM.format(imports=imports, call=feature.call))
    return whole._replace(seconds=float(whole.printed.split()[-1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("features", nargs="*", default=list(FEATURES), help=", ".join(FEATURES))
    parser.add_argument("--sizes", default=",".join(SIZES))
    parser.add_argument("--ways", default="command,python")
    parser.add_argument("--keep", type=Path, help="a folder in which the inputs stay for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: inputs(arguments.keep or Path(scratch), size) for size in arguments.sizes.split(",")}
        for name in arguments.features:
            for way in arguments.ways.split(","):
                if way == "python" or FEATURES[name].command:
                    found = {size: usage(FEATURES[name], way, folder) for size, folder in folders.items()}
                    cells = (f"{size} {own.seconds:.1f} s, {own.gigabytes:.2f} GB" for size, own in found.items())
                    report(f"{name}, {way}", "; ".join(cells))
