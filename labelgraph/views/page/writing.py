"""One HTML file that holds its style, its scripts and the graph."""

import base64
import hashlib
import json
import re
from graphlib import TopologicalSorter
from pathlib import Path
from string import Template

import numpy as np

from labelgraph.files import PathLike, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.views.page.content import page_content

_FOLDER = Path(__file__).parent
_STYLES = ("theme", "layout", "lists", "picture", "review")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
_EXPORT = re.compile("^export ", re.MULTILINE)


def write_page(graph: LabelGraph, path: PathLike, label: str | None = None, weights: np.ndarray | None = None) -> None:
    content = page_content(graph, weights)
    content |= {"title": Path(path).stem, "start": None if label is None else graph.node(label)}
    script = _joined_scripts()
    page = Template((_FOLDER / "page.html").read_text("utf-8")).substitute(
        # With no "<" in it, no name can close the script element.
        graph=json.dumps(content, separators=(",", ":"), default=np.ndarray.tolist).replace("<", "\\u003c"),
        style="\n".join((_FOLDER / f"styles/{name}.css").read_text("utf-8") for name in _STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),  # no other script may run
    )
    with written_whole(path) as draft:
        draft.write_text(page, "utf-8")


def _joined_scripts() -> str:
    """The modules as one script, each after those it imports. They come to share a scope, so names must differ."""
    modules = {file.name: file.read_text("utf-8") for file in sorted(_FOLDER.glob("scripts/*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(code) for name, code in modules.items()}).static_order()
    joined = "\n".join(['"use strict";', *(modules[name] for name in order)])
    return _EXPORT.sub("", _IMPORT.sub("", joined))
