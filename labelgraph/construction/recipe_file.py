"""The settings that a recipe may hold, and its file."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from labelgraph.construction.provenance import FILE_KEYS
from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.files import SHIPPED, PathLike
from labelgraph.readers.reading import OPTION_NAMES
from labelgraph.readers.text.documents import boolean, read_document

Recipe = PathLike | Mapping[str, Any] | None

# Each step's settings, with the type that their text stands for.
WORDNET: dict[str, type] = {
    "threshold": float, "measure": str, "senses": object, "pos": str, "about": str, "levels": int, "max_concepts": int,
    "literal": bool, "extend": object, "vectors": object, "ic": object, "wordnet": object,
}  # fmt: skip
LEARNING: dict[str, type] = {"per_node": int, "false_discovery_rate": float, "close_labels": bool, "split": str}
_SETTINGS: dict[str, type] = {
    **dict.fromkeys(("labels", "taxonomy", "layers", "attributes", "attribute_names", "annotations"), object),
    **dict.fromkeys(("merge", "same", "apart", *OPTION_NAMES), object),
    **dict.fromkeys(("more_layers", "edits"), list),
    **dict.fromkeys(("exclusive", "node_vectors", "header"), bool),
    "column": str,
    **WORDNET,
    **LEARNING,
}
_NEEDED_FILES = ("labels", "taxonomy", "senses", "attributes", "attribute_names", "annotations")


def read_recipe(recipe: Recipe, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, typed, with `changes` in their place. Files are looked for beside the recipe first."""
    changes = {key: value for key, value in changes.items() if value is not None}
    if isinstance(recipe, str | os.PathLike):
        path = _own_or_shipped(Path(recipe))
        settings = _typed_settings(read_document(path), path)
        _check_files(recipe, {key: value for key, value in settings.items() if key not in changes})
    else:
        settings = {key: value for key, value in (recipe or {}).items() if value is not None}
    for key in (settings | changes).keys() - _SETTINGS.keys():
        raise InputError(f"A recipe has no setting {key!r}.{did_you_mean(key, _SETTINGS)}")
    return settings | changes


def files_of(settings: Mapping[str, Any]) -> Iterator[Path]:
    """Every file that these settings name, at any depth."""
    for key, value in settings.items():
        is_one_file = key in FILE_KEYS and not isinstance(value, list | tuple)
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping) and key in ("merge", "more_layers"):
                yield from files_of(item)
            elif isinstance(item, os.PathLike) or (isinstance(item, str) and (is_one_file or key == "merge")):
                yield Path(item)


def _own_or_shipped(path: Path) -> Path:
    if path.is_file():
        return path
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if str(path).removesuffix(".yaml") not in shipped:
        raise InputError(f"{path}: no such recipe. The shipped ones are: {some(shipped, 20)}.")
    return shipped[path.stem]


def _check_files(recipe: PathLike, settings: Mapping[str, Any]) -> None:
    for key in _NEEDED_FILES:
        for file in files_of({key: settings.get(key)}):
            if not (file.exists() or (SHIPPED / file).exists()):
                raise InputError(
                    f"{recipe} needs {file}, which is neither beside it nor in the current folder. "
                    f"Put the recipe beside it, or pass its path with --{key.replace('_', '-')}."
                )


def _typed_settings(document: Any, recipe: Path) -> dict[str, Any]:
    if not isinstance(document, Mapping):
        raise InputError(f"{recipe}: a recipe, and each of its entries, is a mapping such as `labels: classes.txt`.")
    settings = {key.lower().replace("-", "_"): value for key, value in document.items() if value is not None}
    if "role" in settings:  # as the option is spelled
        settings["roles"] = settings.pop("role")
    return {key: _typed(key, value, recipe) for key, value in settings.items()}


def _typed(key: str, value: Any, recipe: Path) -> Any:
    kind = bool if key == "optional" else _SETTINGS.get(key, object)
    if key in FILE_KEYS and isinstance(value, str):
        beside = recipe.parent / Path(value).expanduser()
        return beside if beside.exists() else value
    if key == "annotations" and isinstance(value, list):
        return [Path(_typed(key, str(item), recipe)) for item in value]
    if key == "merge" and isinstance(value, list):
        return [_typed_source(item, recipe) for item in value]
    if kind is list:
        return [_typed_settings(item, recipe) for item in (value if isinstance(value, list) else [value])]
    try:
        return boolean(value) if kind is bool else value if kind is object else kind(value)
    except (KeyError, ValueError, TypeError):
        raise InputError(f"{recipe}: {key} takes a {kind.__name__}, not {value!r}.") from None


def _typed_source(source: Any, recipe: Path) -> Any:
    """One of the sources to merge: a recipe of its own, a file, or a list of names."""
    return _typed_settings(source, recipe) if isinstance(source, Mapping) else _typed("labels", source, recipe)
