"""Fit `FITTED_WEIGHTS` of the sense chooser, on THINGS alone, and print them.

Besides the whole list, it trains on random parts of it and on mixes of a few of its raters' categories,
because real lists come in all sizes and are often about one topic.
"""

import csv
from collections import defaultdict

import numpy as np
from common import DATA, gold_senses
from scipy.optimize import minimize

from labelgraph.construction.senses.candidates import Grammar, slots_of
from labelgraph.construction.senses.disambiguation import FITTED_WEIGHTS, SET_WEIGHTS, weigh
from labelgraph.construction.senses.evidence import Evidence
from labelgraph.construction.senses.names import read_name
from labelgraph.wordnet.database import open_wordnet


def training_lists(gold):
    categories = defaultdict(set)
    with (DATA / "labels/things/things_concepts.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            for category in filter(None, row["All Bottom-up Categories"].split(", ")):
                categories[category] |= {row["Word"]} & gold.keys()
    large = [sorted(words) for words in categories.values() if len(words) >= 15]
    rng = np.random.default_rng(0)
    yield sorted(gold)
    for size in (10, 20, 50, 100, 300) * 3 + (800, 800):
        yield rng.choice(sorted(gold), size, replace=False).tolist()
    for count in (1, 1, 2, 4, 8) * 6:
        yield sorted({word for n in rng.choice(len(large), count, replace=False) for word in large[n]})


def examples(model, slots, answers, weights):
    """The evidence for each ambiguous head, and which of its candidates are right."""
    evidence = weigh(model, weights)[1]
    features = np.column_stack([evidence[name] for name in weights])
    fixed = sum(weight * evidence[name] for name, weight in SET_WEIGHTS.items())
    for slot, start, end in zip(slots, model.starts, model.starts[1:], strict=False):
        right = np.isin(model.synsets[start:end], answers[slot.label])
        if slot.is_head and right.any() and not right.all():
            yield features[start:end], fixed[start:end], right


def fit(cases, start):
    features, fixed, right = map(np.concatenate, zip(*cases, strict=True))
    case = np.repeat(np.arange(len(cases)), [len(rows) for rows, _, _ in cases])

    def loss(weights):
        odds = np.exp(features @ weights + fixed)
        total, good = np.bincount(case, odds), np.bincount(case, odds * right)
        gradient = features.T @ (odds / total[case] - odds * right / good[case])
        return np.log(total / good).sum() + weights @ weights, gradient + 2 * weights

    return minimize(loss, start, jac=True, method="L-BFGS-B").x


if __name__ == "__main__":
    wordnet, gold = open_wordnet(), gold_senses("things/things_gold.tsv")
    lists = []
    for labels in training_lists(gold):
        names = (read_name(label, wordnet) for label in labels)
        slots = [slot for n, name in enumerate(names) for slot in slots_of(n, name, Grammar("n", True), wordnet)]
        answers = [[wordnet.synset(name) for name in gold[label]] for label in labels]
        lists.append((Evidence(slots, "n", wordnet), slots, answers))
    weights = dict.fromkeys(FITTED_WEIGHTS, 0.0) | {"count": 1.0}
    for _ in range(4):  # the evidence depends on the weights, so the two are refined in turn
        cases = [case for parts in lists for case in examples(*parts, weights)]
        weights = dict(zip(weights, fit(cases, list(weights.values())).round(2).tolist(), strict=True))
    print(weights)
