"""Splits keep their names. Training rows train, validation rows validate, and test rows are scored."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, some
from labelgraph.readers.samples.cells.marks import mark_of
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.cells.titles import Title
from labelgraph.readers.text.decoding import folded

Splits = NDArray[np.str_]
"""Each row's split."""
Flags = NDArray[np.bool_]

TRAIN, VALIDATION, TEST = "train", "validation", "test"
UNMARKED = "\N{EMPTY SET}"
"""Stands for the split of rows whose file marks none."""
SPLIT_WORDS = frozenset(("split", "splits", "subset", "partition"))
MOST_SPLITS = 20

_PURPOSES = (
    dict.fromkeys(("train", "training", "trainval", "trainvalid", "baltrain", "trn"), TRAIN)
    | dict.fromkeys(("val", "valid", "validate", "validation", "dev", "devel", "development"), VALIDATION)
    | dict.fromkeys(("test", "testing", "eval", "evaluation", "holdout", "heldout", "tst"), TEST)
)
_FLAG_PURPOSES = {"0": TRAIN, "false": TRAIN, "1": TEST, "true": TEST}
_FLAG_WORDS = frozenset(("is", "in", "for", "mask", "set", "flag", "img", "image", "idx", "indices", "index"))


def purpose_of(name: str) -> str | None:
    """What the split of this name is for, if the name tells.

    >>> purpose_of("Valid"), purpose_of("train2017"), purpose_of("test_set"), purpose_of("extra")
    ('validation', 'train', 'test', None)
    """
    return _PURPOSES.get(re.sub(r"(set|(19|20)\d\d)$", "", folded(name)))


def flagged_split(title: Title) -> str | None:
    """The split that a column of flags, such as `is_test`, marks."""
    words = [word for word in title.words if word not in _FLAG_WORDS]
    is_plain_word = title.key in ("valid", "development", "evaluation")
    return None if len(words) != 1 or is_plain_word else _PURPOSES.get(words[0].removeprefix("is"))


def has_split_title(title: Title) -> bool:
    return not SPLIT_WORDS.isdisjoint(title.words)


def is_flag(column: Series) -> bool:
    return flagged_split(column.title) is not None and all(mark_of(value) in (0, 1) for value in column.values)


def names_splits(column: Series) -> bool:
    """Whether the cells alone show it: all are names of splits, or one is for training and another is not."""
    if len(column.values) > MOST_SPLITS or column.title.is_id:  # `train_1` may be a sample's name
        return False
    purposes = {purpose_of(value) for value in column.values if value}
    return (bool(purposes) and None not in purposes) or (TRAIN in purposes and len(purposes - {None}) > 1)


def splits_of(columns: Sequence[Series], source: str) -> Splits | None:
    """From one column of names, or from flags."""
    if not columns:
        return None
    if all(map(is_flag, columns)):
        return _of_flags(columns)
    first, *others = (_of_flags([c]) if is_flag(c) else np.array(c.values, str)[c.codes] for c in columns)
    if not all(agree(first, other).all() for other in others):
        titles = [column.title for column in columns]
        raise InputError(f"{source} has several splits: {some(titles)}. Choose one, as in --role {titles[0]}=split.")
    return first


def _of_flags(columns: Sequence[Series]) -> Splits:
    """A row with no flag set is for training, or for testing if training has a flag of its own."""
    flagged = {flagged_split(column.title): column for column in columns}
    rest = next((purpose for purpose in (TRAIN, TEST) if purpose not in flagged), "")
    splits = np.full(len(columns[0].codes), rest, f"U{len(VALIDATION)}")
    for purpose in filter(flagged.__contains__, (TRAIN, VALIDATION, TEST)):
        is_set = np.array([mark_of(value) == 1 for value in flagged[purpose].values])
        splits[is_set[flagged[purpose].codes]] = purpose
    return splits


def agree(first: Splits, second: Splits) -> Flags:
    """For each row. Flags know no validation rows, so those agree with both of their values."""
    ours, theirs = _purposes(first), _purposes(second)
    agreed = (first == second) | ((ours == theirs) & (ours != ""))
    for one, other in ((ours, theirs), (theirs, ours)):
        if VALIDATION not in other:
            agreed |= one == VALIDATION
    return agreed


def training_rows(splits: Splits, source: str, split: str | None = None) -> tuple[Flags, Flags]:
    """The rows that train and those that validate. `split` names the ones that train."""
    purposes = _purposes(splits)
    if split is not None:
        trains = named_rows(splits, source, split)
        return trains, (purposes == VALIDATION) & ~trains
    if unclear := sorted(set(splits[(purposes == "") & (splits != UNMARKED)].tolist())):
        raise InputError(
            f"{source}: is the split {unclear[0]!r} for training? Name the one that is with --split, "
            "or leave the column out with --role COLUMN=ignore."
        )
    trains, validates = (purposes == TRAIN) | (splits == UNMARKED), purposes == VALIDATION
    if trains.any():
        return trains, validates
    if not validates.any():
        raise InputError(f"{source} marks none of its rows for training. To use another split, pass --split.")
    return validates, trains  # THUMOS trains on its validation videos


def validation_rows(splits: Splits) -> Flags:
    """Of a file that is given for validation: those so marked, or else all but the test rows, or else all."""
    purposes = _purposes(splits)
    return next(rows for rows in (purposes == VALIDATION, purposes != TEST, purposes == TEST) if rows.any())


def scored_rows(splits: Splits, source: str, split: str | None = None) -> Flags:
    """The named split, or else the test rows, or for want of those the validation rows."""
    if split is not None:
        return named_rows(splits, source, split)
    purposes = _purposes(splits)
    rows = (purposes == (TEST if TEST in purposes else VALIDATION)) | (splits == UNMARKED)
    if not rows.any():
        raise InputError(f"{source} marks none of its rows for testing. Choose one with --split: {_listed(splits)}.")
    return rows


def named_rows(splits: Splits, source: str, split: str) -> Flags:
    """By the split's own name, or by another for its purpose: `val` for `validation`."""
    if UNMARKED in splits:
        raise InputError(f"{source} marks no splits, so --split has nothing to choose.")
    rows = np.isin(splits, [name for name in np.unique(splits).tolist() if folded(name) == folded(str(split))])
    if not rows.any() and folded(str(split)) in _PURPOSES:
        rows = _purposes(splits) == purpose_of(split)
    if not rows.any():
        raise InputError(f"{source} has no split {split!r}. It has: {_listed(splits)}.")
    return rows


def _purposes(splits: Splits) -> Splits:
    """Each row's, or "" where it is not clear."""
    distinct, codes = np.unique(splits, return_inverse=True)
    names = [folded(name) for name in distinct.tolist()]
    are_flags = set(names) <= {*_FLAG_PURPOSES, UNMARKED}
    purposes = [(_FLAG_PURPOSES.get(name) if are_flags else purpose_of(name)) or "" for name in names]
    return np.array(purposes, str)[codes]


def _listed(splits: Splits) -> str:
    return some(np.unique(splits).tolist(), 10)
