"""COCO's JSON: instances or panoptic segments, read as the set of categories in each image."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.targets import Targets


def is_coco(data: Any) -> bool:
    return isinstance(data, Mapping) and {"annotations", "categories"} <= data.keys()


def read_coco(data: Mapping[str, Any], source: str) -> Dataset:
    """An image with no annotation is a sample with no label."""
    try:
        column = {category["id"]: n for n, category in enumerate(data["categories"])}
        files = {image["id"]: image.get("file_name") for image in data.get("images", [])}
        images: dict[Any, list[int]] = {image: [] for image in files}
        for annotation in data["annotations"]:
            segments = annotation.get("segments_info", [annotation])
            images.setdefault(annotation["image_id"], []).extend(column[s["category_id"]] for s in segments)
        names = [str(category["name"]) for category in data["categories"]]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is not COCO JSON: it lacks the field or category {error}.") from None
    numbers = np.array([n for labels in images.values() for n in labels], np.int64)
    targets = Targets.of_numbers(numbers, np.cumsum([0, *map(len, images.values())]), source, names)
    keys = {"imageid": list(map(str, images))}
    if all(map(files.get, images)):
        keys = {"filename": [str(files[image]) for image in images]} | keys
    return Dataset(
        source,
        targets=replace(targets, ids=list(map(str, column))),
        sample_names=next(iter(keys.values())),
        keys=keys,
        reading=Reading(source, "COCO"),
    )
