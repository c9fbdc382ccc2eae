"""Does the graph pay? Each row runs `compare` with the defaults of `labelgraph train`, on a test set.

Usage: python benchmarks/results.py ROW... [--seeds 3] [--only flat,graph]
"""

import argparse
import time
from functools import partial

import numpy as np
from common import DATA
from platformdirs import user_cache_path
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.views.reports import comparison_text
from labelgraph_models import compare
from labelgraph_models.training.comparison import METRICS, summarised, verdict

FEATURES = DATA / "features"


def youtube(**settings):
    train, test = (FEATURES / f"yt8m/video_{part}.npz" for part in ("train", "test"))
    return [(lg.learn_edges(lg.from_taxonomy(FEATURES / "yt8m/vocabulary.csv"), train), train, test, settings)]


def audioset(joined=False, **settings):
    folder = FEATURES / "audioset"
    graph = lg.from_taxonomy(folder / "ontology.json", folder / "class_labels_indices.csv")
    train, test = folder / "bal_train.npz", folder / "eval.npz"
    return [(lg.learn_edges(graph, train), *(map(joined_clips, (train, test)) if joined else (train, test)), settings)]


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
    return [(lg.from_taxonomy(test), [file for file in files if file != test], test, {})]


def salads(**settings):
    graph = lg.from_taxonomy(FEATURES / "50salads/classes.csv")
    return [(graph, FEATURES / f"50salads/split{n}.npz", None, settings) for n in range(1, 6)]


def cifar(shots=5):
    from labelgraph_models.vision.extraction import extract

    files = {part: user_cache_path("labelgraph") / f"benchmarks/cifar100-{part}.npz" for part in ("train", "test")}
    for part, file in files.items():
        if not file.exists():
            extract(FEATURES / f"cifar100-subset/{part}.npz", file)
    data = np.load(files["train"])
    rows = np.concatenate([np.flatnonzero(data["labels"] == label)[:shots] for label in range(100)])
    return [(lg.build(data["classes"]), (data["features"][rows], data["labels"][rows]), files["test"], {})]


def corel():
    train, test = (FEATURES / f"corel5k/Corel5k-{part}-sparse.arff.gz" for part in ("train", "test"))
    return [(lg.learn_edges(lg.build(FEATURES / "corel5k/Corel5k.xml"), train), train, test, {})]


ROWS = {
    "youtube": youtube,
    "youtube-observed": partial(youtube, observe="Vertical"),
    "audioset-mean": partial(audioset, model="sinn", pool="mean"),
    "audioset-tdn": partial(audioset, model="tdn-sinn"),
    "audioset-silstm": partial(audioset, model="silstm"),
    "joined": partial(audioset, joined=True, model="sinn"),
    "joined-mean": partial(audioset, joined=True, model="sinn", pool="mean"),
    "joined-tdn": partial(audioset, joined=True, model="tdn"),
    "joined-uncut": partial(audioset, joined=True, model="tdn", pool="tdn-uncut"),
    "salads": salads,
    "salads-look-ahead": partial(salads, look_ahead=True),
    "cifar": cifar,
    "corel": corel,
}
ROWS |= {
    name: partial(hierarchical, name)
    for name in ("ImCLEF07A", "ImCLEF07D", "Enron", "cellcycle_FUN", "derisi_FUN", "cellcycle_GO")
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="flat,graph", help="contenders of `labelgraph compare`")
    arguments = parser.parse_args()
    for row in arguments.rows:
        start, comparisons = time.perf_counter(), []
        for graph, train, test, settings in ROWS[row]():
            comparisons.append(
                compare(graph, train, test, seeds=arguments.seeds, contenders=arguments.only.split(","), **settings)
            )
        whole = comparisons[0]
        if len(comparisons) > 1:  # each seed's figure is its mean over the splits
            for name, result in whole["results"].items():
                for metric in result.keys() & set(METRICS):
                    values = np.mean([part["results"][name][metric]["values"] for part in comparisons], axis=0)
                    result[metric] = summarised(values)
            whole["results"]["graph"]["used_edges"] = [
                u for part in comparisons for u in part["results"]["graph"]["used_edges"]
            ]
            whole["verdict"] = verdict(whole["results"], arguments.seeds)
        print(f"\n{row} ({time.perf_counter() - start:.0f} s)\n{comparison_text(whole)}", flush=True)
