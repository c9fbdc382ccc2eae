"""One HTML file that holds its style, its scripts and the graph."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

from labelgraph.files import PathLike, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.views.page.content import page_content

_STYLES = ("theme", "layout", "parts")
_SCRIPTS = (
    "elements", "graph", "lists", "address", "filters", "ranking", "search",
    "changes", "queue", "review", "senses", "picture", "selection", "overview", "main",
)  # fmt: skip
"""Joined into one script. Each uses only those before it."""


def write_page(graph: LabelGraph, path: PathLike, label: str | None = None, weights: np.ndarray | None = None) -> None:
    content = page_content(graph, weights)
    content |= {"title": Path(path).stem, "start": None if label is None else graph.node(label)}
    # With no "<" in it, no name can close the script element.
    data = json.dumps(content, separators=(",", ":"), default=np.ndarray.tolist).replace("<", "\\u003c")
    page = _part("page.html").replace("/*style*/", "\n".join(_part(f"styles/{name}.css") for name in _STYLES))
    page = page.replace("/*script*/", "\n".join(_part(f"scripts/{name}.js") for name in _SCRIPTS))
    with written_whole(path) as draft:
        draft.write_text(page.replace("/*graph*/", data), "utf-8")


def _part(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
