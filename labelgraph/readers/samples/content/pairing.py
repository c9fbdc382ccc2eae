"""Pairing the rows of two files by their samples' names."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError

ROW_INDEX = "row index"
"""Among a file's keys: numbers that only count rows, and so pair only with their like."""

Keys = Mapping[str, Sequence[str]]
Parts = tuple[str, ...]
"""A path from its end: the file, its folder, and so on."""

_EXTENSIONS = re.compile(r"(\.[a-z][a-z\d]{1,4}){1,2}$")
_PADDING = re.compile(r"^v_|^0+(?=\d+$)")
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: _EXTENSIONS.sub("", name.lower()) if "." in name[-6:] else name,
    lambda name: _PADDING.sub("", _EXTENSIONS.sub("", name.lower())),  # ActivityNet's prefix, and COCO's zeros
)


def paired_rows(
    names: Sequence[str], others: Sequence[str], source: str = "The data", other_source: str = "the annotations"
) -> NDArray[np.int64]:
    """For each name, its row in `others`, or -1. Paths pair by their longest common end, with or without extensions.

    >>> paired_rows(["cat/1.npy", "dog/1.npy", "dog/2.npy"], ["images/dog/1.jpg", "images/cat/1.jpg"])
    array([ 1,  0, -1])
    """
    if list(names) == list(others):
        return np.arange(len(names))
    rows_of = defaultdict(list)
    for row, other in enumerate(others):
        rows_of[other].append(row)
    partner = {name: name for name in names if name in rows_of}
    for spelling in _SPELLINGS:
        taken = set(partner.values())
        left = [name for name in dict.fromkeys(names) if name not in partner]
        free = [other for other in rows_of if other not in taken]
        if not (left and free):
            break
        partner |= _by_common_end(
            left, free, spelling, _folders(names), _folders(others), f"{source} and {other_source}"
        )
    if twice := next((other for other in partner.values() if len(rows_of[other]) > 1), None):
        raise InputError(
            f"{other_source} has {len(rows_of[twice])} rows for {twice!r}, so it can't be paired with {source} by "
            "name. Give each sample one row, or choose another column with --role COLUMN=id."
        )
    return np.array([rows_of[partner[name]][0] if name in partner else -1 for name in names], np.int64)


def paired_by_keys(
    keys: Keys, other_keys: Keys, source: str, other_source: str
) -> tuple[NDArray[np.int64], str] | None:
    """`paired_rows` for the columns that pair best, and a sentence that says so. None if a side has no key."""
    pairs = [(ours, theirs) for ours in keys for theirs in other_keys if (ours == ROW_INDEX) == (theirs == ROW_INDEX)]
    is_unique = {title: len(set(names)) == len(names) for title, names in other_keys.items()}

    def trust(pair: tuple[str, str]) -> tuple[bool, bool]:
        """Ids that repeat say little, and numbers may agree by chance."""
        are_numbers = _are_numbers(keys[pair[0]]) and _are_numbers(other_keys[pair[1]])
        return is_unique[pair[1]], not are_numbers

    if any(ours != ROW_INDEX for ours, _ in pairs):
        pairs = [pair for pair in pairs if pair[0] != ROW_INDEX]
    found = None
    for _, peers in groupby(sorted(pairs, key=trust, reverse=True), key=trust):
        tried = [
            (paired_rows(keys[ours], other_keys[theirs], source, other_source), ours, theirs)
            for ours, theirs in sorted(peers, key=lambda pair: pair[0] != pair[1])
        ]
        rows, ours, theirs = max(tried, key=lambda attempt: len(np.unique(attempt[0][attempt[0] >= 0])))
        found = rows, f"Its {ours} pairs with the {theirs} of {other_source}."
        if (rows >= 0).any():
            break
    return found


def _are_numbers(names: Sequence[str]) -> bool:
    return all(name.isdecimal() for name in names[:100])


def _parts(name: str, spelling: Callable[[str], str]) -> Parts:
    *folders, file = name.replace("\\", "/").split("/")
    return spelling(file), *(folder for folder in reversed(folders) if folder not in ("", "."))


def _folders(names: Sequence[str]) -> set[str]:
    paths = {name.replace("\\", "/").rpartition("/")[0] for name in names}
    return {folder for path in paths for folder in path.split("/")}


def _by_common_end(
    names: Sequence[str],
    others: Sequence[str],
    spelling: Callable[[str], str],
    folders: set[str],
    other_folders: set[str],
    sources: str,
) -> dict[str, str]:
    """Pairs with longer common ends are settled first."""
    ours, theirs = ({name: _parts(name, spelling) for name in side} for side in (names, others))
    partner = {}
    for depth in range(min(max(map(len, ours.values())), max(map(len, theirs.values()))), 0, -1):
        our_ends, their_ends = _by_end(ours, depth), _by_end(theirs, depth)
        for end in filter(their_ends.__contains__, our_ends):
            # `dog/1.jpg` is not `cat/1.jpg` if the other file has a folder `dog` too.
            near, far = our_ends[end], their_ends[end]
            if all(len(theirs[other]) > depth for other in far):
                near = [name for name in near if other_folders.isdisjoint(ours[name][depth : depth + 1])]
            if all(len(ours[name]) > depth for name in near):
                far = [other for other in far if folders.isdisjoint(theirs[other][depth : depth + 1])]
            if not (near and far):
                continue
            if len(near) > 1 or len(far) > 1:
                lone, rivals = (far[0], near) if len(near) > 1 else (near[0], far)
                raise InputError(
                    f"{sources}: {lone!r} may be {rivals[0]!r} or {rivals[1]!r}. Give both files the full names."
                )
            partner[near[0]] = far[0]
            del ours[near[0]], theirs[far[0]]
    return partner


def _by_end(parts: Mapping[str, Parts], depth: int) -> dict[Parts, list[str]]:
    ends = defaultdict(list)
    for name, path in parts.items():
        if len(path) >= depth:
            ends[path[:depth]].append(name)
    return ends
