"""What does the graph gain? Each row runs `compare` with the defaults of `labelgraph train`, on a test set.

Usage: python benchmarks/results.py ROW... [--seeds 3] [--only flat,graph] [--set NAME=VALUE]...
"""

import argparse
import time
from functools import partial
from typing import NamedTuple

import numpy as np
from common import DATA
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.views.reports import comparison_text
from labelgraph_models import compare
from labelgraph_models.data.sources import open_samples
from labelgraph_models.search.comparison import METRICS, summarised
from labelgraph_models.search.verdict import verdict

FEATURES = DATA / "features"
HIERARCHICAL_SETS = ("ImCLEF07A", "ImCLEF07D", "Enron", "cellcycle_FUN", "derisi_FUN", "cellcycle_GO")
WITH_COARSE_ROWS = ("fine-only", "flat", "self-trained", "shuffled", "graph")


class Task(NamedTuple):
    graph: lg.LabelGraph
    train: object
    test: object
    settings: dict


def youtube(half_observed=False, **settings):
    """Edges are learned from the training rows, unless most of those are to lose their labels."""
    train, test = (FEATURES / f"yt8m/video_{part}.npz" for part in ("train", "test"))
    graph = lg.from_recipe({"taxonomy": str(FEATURES / "yt8m/vocabulary.csv"), "node_vectors": True})
    graph = graph if "coarse" in settings else lg.learn_edges(graph, train)
    if half_observed:
        half = np.random.default_rng(0).permutation(graph.label_nodes)[: len(graph.labels) // 2]
        settings["observe"] = [graph.keys[node] for node in half]
    return [Task(graph, train, test, settings)]


def audioset(joined=False, **settings):
    folder = FEATURES / "audioset"
    files = {"taxonomy": folder / "ontology.json", "labels": folder / "class_labels_indices.csv"}
    graph = lg.from_recipe({key: str(file) for key, file in files.items()} | {"node_vectors": True})
    train, test = folder / "bal_train.npz", folder / "eval.npz"
    graph = graph if "coarse" in settings else lg.learn_edges(graph, train)
    return [Task(graph, *(map(joined_clips, (train, test)) if joined else (train, test)), settings)]


def joined_clips(path, clips=7):
    """Random full clips end to end: 70 frames, with the labels of all seven."""
    data = np.load(path)
    labels = csr_array((np.ones(len(data["label_indices"])), data["label_indices"], data["label_indptr"]))
    rows = np.random.default_rng(0).permutation(np.flatnonzero(data["lengths"] == 10))
    rows = rows[: len(rows) // clips * clips].reshape(-1, clips)
    return data["features"][rows].reshape(len(rows), 10 * clips, -1), sum(labels[column] for column in rows.T) > 0


def hierarchical(name):
    files = sorted(FEATURES.glob(f"hmc/{name}*"))
    test = next(file for file in files if "test" in file.name.lower())
    return [Task(lg.from_taxonomy(test), [file for file in files if file != test], test, {})]


def imclef_leaves(**settings):
    """The 63 leaves as classes, which are very uneven."""
    [(tree, train, test, _)] = hierarchical("ImCLEF07A")
    leaves = np.arange(len(tree.names))[tree.span(-1)]

    def rows(source):
        samples = open_samples(source, tree)
        batch = samples.batch(np.arange(len(samples)))
        return batch.features.numpy(), batch.targets[:, leaves].argmax(dim=1).numpy()

    return [Task(tree.replace(label_nodes=leaves, membership=None), rows(train), rows(test), settings)]


def salads(**settings):
    graph = lg.from_taxonomy(FEATURES / "50salads/classes.csv")
    return [Task(graph, FEATURES / f"50salads/split{n}.npz", None, settings) for n in range(1, 6)]


def cifar(**settings):
    folder = FEATURES / "cifar100-subset"
    train, test = (folder / f"dinov2_{part}.npz" for part in ("train", "test"))
    return [Task(lg.from_taxonomy(folder / "classes.csv"), train, test, settings)]


def cifar_new_labels(draws=5):
    """Each draw takes all the images of 20 classes out of the training data. The graph is built from bare names."""
    [(_, train, test, _)] = cifar()
    data, tasks = np.load(train), []
    graph = lg.build(data["classes"])
    for draw in range(draws):
        is_seen = np.random.default_rng(100 + draw).permutation(100)[data["labels"]] >= 20
        tasks.append(Task(graph, (data["features"][is_seen], data["labels"][is_seen]), test, {}))
    return tasks


def corel():
    train, test = (FEATURES / f"corel5k/Corel5k-{part}-sparse.arff.gz" for part in ("train", "test"))
    return [Task(lg.learn_edges(lg.build(FEATURES / "corel5k/Corel5k.xml"), train), train, test, {})]


ROWS = {
    "cifar-1-fine": partial(cifar, coarse="coarse", fine=1),
    "cifar-3-fine": partial(cifar, coarse="coarse", fine=3),
    "audioset-coarse": partial(audioset, coarse="level2", fine=0.1),
    "youtube-coarse": partial(youtube, coarse="Vertical", fine=0.1),
    "imclef-coarse": partial(imclef_leaves, coarse="level2", fine=0.05),
    "cifar-new-labels": cifar_new_labels,
    "youtube": youtube,
    "youtube-observed": partial(youtube, observe="Vertical"),
    "youtube-half-observed": partial(youtube, half_observed=True),
    "cifar": cifar,
    "corel": corel,
    "audioset": audioset,
    "audioset-mean": partial(audioset, pool="mean"),
    "audioset-tdn": partial(audioset, model="tdn-sinn"),
    "audioset-silstm": partial(audioset, model="silstm"),
    "joined": partial(audioset, joined=True),
    "joined-mean": partial(audioset, joined=True, pool="mean"),
    "joined-tdn": partial(audioset, joined=True, model="tdn"),
    "salads": salads,
    "salads-look-ahead": partial(salads, look_ahead=True),
}
ROWS |= {name: partial(hierarchical, name) for name in HIERARCHICAL_SETS}


def averaged(comparisons):
    """Each seed's figure is its mean over the tasks."""
    whole = comparisons[0]
    for name, result in whole["results"].items():
        parts = [comparison["results"][name] for comparison in comparisons]
        for metric in result.keys() & set(METRICS):
            result[metric] = summarised(np.mean([part[metric]["values"] for part in parts], axis=0))
        result["summaries"] = [summary for part in parts for summary in part.get("summaries", [])]
    return whole | {"verdict": verdict(whole["results"], whole["seeds"])}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", help="contenders of `labelgraph compare`")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="such as model=sinn")
    arguments = parser.parse_args()
    changes = dict(assignment.split("=") for assignment in arguments.set)
    for row in arguments.rows:
        start, comparisons = time.perf_counter(), []
        for graph, train, test, settings in ROWS[row]():
            usual = WITH_COARSE_ROWS if "coarse" in settings else ("flat", "shuffled", "graph")
            contenders = arguments.only.split(",") if arguments.only else usual
            comparisons.append(
                compare(graph, train, test, seeds=arguments.seeds, contenders=contenders, **settings | changes)
            )
        print(f"\n{row} ({time.perf_counter() - start:.0f} s)\n{comparison_text(averaged(comparisons))}", flush=True)
