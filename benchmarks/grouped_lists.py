"""Label lists whose makers also grouped them: the yardstick for concepts that are found from bare names."""

import csv
import json
from collections import defaultdict

import numpy as np
from common import DATA

LEAST_GROUP = 3


def rows_of(path, **options):
    with (DATA / path).open(newline="") as file:
        return list(csv.reader(file, **options))


def records_of(path, **options):
    header, *rows = rows_of(path, **options)
    return [dict(zip(header, row, strict=True)) for row in rows]


# Each list is a pair for each label: its name, and its makers' groups.


def cifar100():
    return [(label, [group]) for label, group in rows_of("labels/cifar100/fine_to_coarse.tsv", delimiter="\t")]


def coco_things():
    categories = json.loads((DATA / "labels/coco/panoptic_coco_categories.json").read_text())
    return [(category["name"], [category["supercategory"]]) for category in categories if category["isthing"]]


def things():
    records = records_of("labels/things/things_concepts.tsv", delimiter="\t")
    return [(record["Word"], record["Bottom-up Category (Human Raters)"].split(", ")) for record in records]


def sun397():
    _, titles, *rows = rows_of("labels/sun397/sun397_hierarchy.csv")
    return [(row[0], [title for title, mark in zip(titles[4:], row[4:], strict=True) if mark == "1"]) for row in rows]


def audioset():
    children = {
        node["id"]: node["child_ids"] for node in json.loads((DATA / "features/audioset/ontology.json").read_text())
    }
    roots = children.keys() - {child for own in children.values() for child in own}
    groups = defaultdict(list)

    def mark(node, group):
        groups[node].append(group)
        for child in children[node]:
            mark(child, group)

    for group in sorted(child for root in roots for child in children[root]):
        mark(group, group)
    return [
        (row["display_name"], groups[row["mid"]]) for row in records_of("features/audioset/class_labels_indices.csv")
    ]


def youtube8m():
    records = records_of("features/yt8m/vocabulary.csv")
    return [(row["Name"], [row["Vertical1"]]) for row in records[:1000] if row["Name"]]


GROUPED_LISTS = {
    "CIFAR-100": cifar100,
    "COCO things": coco_things,
    "THINGS, raters' categories": things,
    "SUN397's 16": sun397,
    "AudioSet, second level": audioset,
    "YouTube-8M's first 1,000": youtube8m,
}


def mean_best_f1(graph, pairs):
    """For each of the makers' groups, the F1 of the concept that fits it best; then their mean."""
    groups = defaultdict(set)
    for label, (_, own) in enumerate(pairs):
        for group in filter(None, own):
            groups[group].add(label)
    concepts = list(map(set, graph.membership[:, graph.span("concepts")].T.tolil().rows))
    return np.mean(
        [
            max(2 * len(group & concept) / (len(group) + len(concept)) for concept in concepts)
            for group in groups.values()
            if len(group) >= LEAST_GROUP
        ]
    )
