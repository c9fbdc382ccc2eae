"""`LabelGraphClassifier` beside HiClass, on the leaves of three hierarchies: test accuracy, and the time to fit.

Usage: python benchmarks/classifier.py [SET]... [--seeds 3] [--efforts 0.3,1,3,search]
"""

import argparse
import time
from functools import partial

import numpy as np
from common import DATA, report
from hiclass import LocalClassifierPerParentNode
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import labelgraph as lg
from labelgraph_models import LabelGraphClassifier
from labelgraph_models.data.sources import open_samples


def leaves_task(taxonomy, *files):
    """The graph with its last layer as the labels, and each file's features and class numbers."""
    tree = lg.from_taxonomy(taxonomy)
    leaves, parts = np.arange(len(tree.names))[tree.span(-1)], []
    for file in files:
        samples = open_samples(file, tree)
        batch = samples.batch(np.arange(len(samples)))
        parts.append((batch.features.numpy(), batch.targets[:, leaves].argmax(dim=1).numpy()))
    return tree.replace(label_nodes=leaves, membership=None), *parts


def imclef(name):
    train, test = (DATA / f"features/hmc/{name}_{part}.arff.gz" for part in ("Train", "Test"))
    return leaves_task(train, train, test)


def cifar():
    folder = DATA / "features/cifar100-subset"
    return leaves_task(folder / "classes.csv", folder / "dinov2_train.npz", folder / "dinov2_test.npz")


SETS = {"ImCLEF07A": partial(imclef, "ImCLEF07A"), "ImCLEF07D": partial(imclef, "ImCLEF07D"), "CIFAR-100": cifar}


def contenders(graph, efforts, seed):
    """`{name: (estimator, the target for each class number)}`. HiClass takes each label's path from the top."""
    paths = np.array(graph.keys)[graph.turns_on().sorted_indices().indices].reshape(len(graph.labels), -1)
    forests = LocalClassifierPerParentNode(RandomForestClassifier(random_state=seed))
    logistic = make_pipeline(StandardScaler(), LocalClassifierPerParentNode(LogisticRegression(max_iter=1000)))
    entries = {"HiClass, forests": (forests, paths), "HiClass, logistic": (logistic, paths)}
    for effort in efforts:
        entries[f"effort={effort}"] = LabelGraphClassifier(graph, effort=effort, random_state=seed), paths[:, -1]
    return entries


def measure(title, graph, train, test, efforts, seeds):
    """The contenders take turns. Processor time counts every thread, so none gains from more of them."""
    LabelGraphClassifier(graph, effort=0.01).fit(*train)  # torch imports much of itself at the first step
    results = {}
    for seed in range(seeds):
        for name, (estimator, targets) in contenders(graph, efforts, seed).items():
            start = time.process_time()
            estimator.fit(train[0], targets[train[1]])
            seconds = time.process_time() - start
            is_right = (estimator.predict(test[0]) == targets[test[1]]).reshape(len(test[1]), -1).all(axis=1)
            results.setdefault(name, []).append((is_right.mean(), seconds))
    for name, runs in results.items():
        accuracies, seconds = np.transpose(runs)
        report(f"{title}, {name}", f"{accuracies.mean():.3f} ± {accuracies.std():.3f} in {np.median(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--efforts", default="0.3,1,3,search")
    arguments = parser.parse_args()
    efforts = [effort if effort == "search" else float(effort) for effort in arguments.efforts.split(",")]
    for title in arguments.sets:
        measure(title, *SETS[title](), efforts, arguments.seeds)
