"""What the graph adds to a plain model's answers, over repeated splits into calibration and test rows.

Usage: python benchmarks/answers.py [ROW...] [--part validation] [--splits 20]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA, command_usage, report
from plain_scores import FEATURES, scores_and_targets
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.metrics import f1_scores, trade_off

GRAPHS = {
    "cifar": lambda: lg.build(np.load(FEATURES / "cifar100-subset/test.npz")["classes"]),
    "corel": lambda: lg.build(FEATURES / "corel5k/Corel5k.xml"),
    "audioset": lambda: lg.from_taxonomy(
        FEATURES / "audioset/ontology.json", FEATURES / "audioset/class_labels_indices.csv"
    ),
    "youtube": lambda: lg.from_taxonomy(FEATURES / "yt8m/vocabulary.csv"),
}
PRECISIONS = {
    "cifar": (0.9, 0.95, 0.99),
    "corel": (0.5, 0.7),
    "audioset": (0.8, 0.9, 0.95),
    "youtube": (0.8, 0.9, 0.95),
}


def answers(name, graph, scores, targets, splits):
    """Each split's halves take turns at calibrating. Splits in which nothing is answered have no precision."""
    runs = [trade_off(targets, scores, graph, PRECISIONS[name], seed=seed) for seed in range(splits // 2)]
    for asked in PRECISIONS[name]:
        for contender in ("labels only", "graph"):
            table = np.array([run[contender][asked] for run in runs])
            _, answered, right, information = table.mean(axis=0)
            reached = np.mean(table[table[:, 1] > 0, 0]) if answered else np.nan
            figures = (
                f"precision {reached:.4f}, answered {answered:.1%}, right {right:.1%}, information {information:.3f}"
            )
            report(f"{name} at {asked}, {contender}", figures)


def label_sets(name, graph, scores, targets, splits):
    """The decider's F1 against one threshold, tuned on the same rows for the very measure that is compared."""
    figures = []
    for seed in range(splits):
        calibrating, tested = np.array_split(np.random.default_rng(seed).permutation(len(scores)), 2)
        truth = csr_array(targets[tested])
        ours = lg.Decider(graph).fit(scores[calibrating], targets[calibrating]).predict(scores[tested])
        for_micro, for_samples = (
            f1_scores(truth, as_nodes(scores[tested] >= threshold, graph), graph)
            for threshold in tuned_thresholds(scores[calibrating], targets[calibrating])
        )
        figures.append([*f1_scores(truth, ours, graph), *for_micro, for_samples.by_sample])
    micro, by_sample, their_micro, their_by_sample, their_best_by_sample = np.mean(figures, axis=0)
    report(f"{name}, micro F1: one tuned threshold, decider", f"{their_micro:.4f}, {micro:.4f}")
    report(f"{name}, F1 by sample: that threshold, decider", f"{their_by_sample:.4f}, {by_sample:.4f}")
    report(f"{name}, F1 by sample: a threshold tuned for it", f"{their_best_by_sample:.4f}")


def tuned_thresholds(logits, targets):
    """Those with the best micro F1 and the best F1 by sample."""
    rows, labels = np.nonzero(logits > -5)
    values, hits, true = logits[rows, labels], targets[rows, labels], targets.sum(axis=1)
    thresholds, figures = np.linspace(-5, 2, 141), []
    for threshold in thresholds:
        chosen = values >= threshold
        shared, sizes = np.bincount(rows, chosen & hits, len(true)), np.bincount(rows, chosen, len(true)) + true
        figures.append([2 * shared.sum() / sizes.sum(), np.mean(2 * shared / sizes.clip(1))])
    return thresholds[np.argmax(figures, axis=0)]


def as_nodes(chosen, graph):
    rows, labels = np.nonzero(chosen)
    return csr_array((np.ones(len(rows), bool), (rows, graph.label_nodes[labels])), (len(chosen), len(graph.names)))


def large(rows=20_000, held_out=5_000):
    """`labelgraph decide` on made-up logits for ImageNet-21k's labels, against one pass of a softmax over the file."""
    graph = lg.build(DATA / "labels/imagenet/imagenet21k_goog_synsets.txt", levels=3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lg.save(graph, folder / "graph.npz")
        for labels_a_row in (1, 3):
            made_up_scores(folder / "new.npy", rows, graph, labels_a_row, seed=0)
            true = made_up_scores(folder / "val.npy", held_out, graph, labels_a_row, seed=1)
            np.savez(
                folder / "true.npz", label_indices=true.ravel(), label_indptr=np.arange(held_out + 1) * labels_a_row
            )
            for extra in (["--precision", "0.9"], []):
                arguments = ["--graph=graph.npz", "--scores=new.npy", "--calibrate=val.npy", "--annotations=true.npz"]
                what = f"{rows:,} × {len(graph.labels):,}, {labels_a_row} a row, {' '.join(extra) or 'best F1'}"
                report(what, command_usage(folder, "decide", *arguments, *extra))
        report("one softmax over the same file", f"{softmax_seconds(folder / 'new.npy'):.1f} s of CPU")


def made_up_scores(path, rows, graph, labels_a_row, seed):
    """Noise, with the true labels and a few of their neighbours in the list raised. Returns the true labels."""
    rng, count = np.random.default_rng(seed), len(graph.labels)
    true = np.sort(rng.integers(count // labels_a_row, size=(rows, labels_a_row)) * labels_a_row + range(labels_a_row))
    noise = rng.standard_normal(count + rows, np.float32) - 10
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (rows, count)})
        for row, labels in enumerate(true):
            logits = noise[row : row + count].copy()
            logits[(labels[:, None] + [-2, -1, 1, 2]) % count] += 7 + 2 * rng.standard_normal((labels_a_row, 4))
            logits[labels] = 1 + 2 * rng.standard_normal(labels_a_row)
            file.write(logits.data)
    return true


def softmax_seconds(path):
    from scipy.special import softmax

    scores, start = np.load(path, mmap_mode="r"), time.process_time()
    for first in range(0, len(scores), 48):
        softmax(scores[first : first + 48], axis=1)
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(GRAPHS)} and large [default: all]")
    parser.add_argument("--part", choices=("validation", "test"), default="test")
    parser.add_argument("--splits", type=int, default=20)
    arguments = parser.parse_args()
    for row in arguments.rows or [*GRAPHS, "large"]:
        if row == "large":
            large()
            continue
        inputs = row, GRAPHS[row](), *scores_and_targets(row, arguments.part), arguments.splits
        answers(*inputs)
        if row != "cifar":
            label_sets(*inputs)
