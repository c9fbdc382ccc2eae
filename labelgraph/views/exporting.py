"""A graph in the formats of other tools, and in YAML for editing."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path

from labelgraph.errors import InputError
from labelgraph.files import PathLike, spreadsheet_text, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.graph.convert import to_networkx

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def export(graph: LabelGraph, path: PathLike) -> None:
    """Write the format that the suffix names. `from_taxonomy` reads GraphML, JSON and YAML back whole."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"{path}: the suffix names the format. Use one of: {', '.join(_WRITERS)}.")
    if suffix in (".graphml", ".gexf") and (name := next(filter(_NOT_XML.search, graph.names), None)):
        raise InputError(f"XML can't hold the control character in {name!r}. Export to .json or .yaml.")
    with written_whole(path) as draft:
        _WRITERS[suffix](graph, draft)


def _graphml(graph: LabelGraph, path: Path) -> None:
    import networkx as nx

    nx.write_graphml_xml(to_networkx(graph), path)


def _gexf(graph: LabelGraph, path: Path) -> None:
    import networkx as nx

    # Without the line that holds today's date, the same graph gives the same bytes.
    text = "\n".join(nx.generate_gexf(to_networkx(graph)))
    path.write_text(re.sub(r' lastmodifieddate="[\d-]+"', "", text, count=1), "utf-8")


def _json(graph: LabelGraph, path: Path) -> None:
    import networkx as nx

    path.write_text(json.dumps(nx.node_link_data(to_networkx(graph), edges="edges"), indent=1), "utf-8")


def _csv(graph: LabelGraph, path: Path) -> None:
    layers = list(graph.layers)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["source", "target", "sign", "score", "reason", "source_layer", "target_layer"])
        for source, target, sign, score, reason in graph.edges:
            names = (
                graph.keys[source],
                graph.keys[target],
                layers[graph.layer_of[source]],
                layers[graph.layer_of[target]],
            )
            cells = list(map(spreadsheet_text, names))
            writer.writerow([*cells[:2], sign, score, reason, *cells[2:]])


def _yaml(graph: LabelGraph, path: Path) -> None:
    import yaml

    from labelgraph.readers.taxonomies.documents.graph_yaml import graph_document

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(
        graph_document(graph), None, dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
    path.write_text(text, "utf-8")


_WRITERS: dict[str, Callable[[LabelGraph, Path], None]] = {
    ".graphml": _graphml,
    ".gexf": _gexf,
    ".json": _json,
    ".csv": _csv,
    ".yaml": _yaml,
    ".yml": _yaml,
}
