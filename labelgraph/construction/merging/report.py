"""What a merge did, as data for the graph's provenance and as a few lines of text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from scipy.sparse import csr_array

from labelgraph.construction.merging.identity import Node
from labelgraph.errors import some
from labelgraph.readers.text.decoding import folded

_MOST_SHOWN = 25


def merge_record(nodes: Sequence[Node], nested: csr_array) -> dict[str, Any]:
    """`joined`, `above` and `namesakes`. `nested` marks the nodes newly put directly above each node."""
    labels = [node for node in nodes if node.first.is_label]
    above, by_name = defaultdict(list), defaultdict(list)
    for lower, upper in zip(*nested.nonzero(), strict=True):
        if nodes[upper].first.is_label:
            above[int(upper)].append(_marked(nodes[lower]))
    for node in labels:
        by_name[folded(node.first.name)].append(node)
    namesakes = (same for same in by_name.values() if len({node.first.source for node in same}) > 1)
    return {
        "joined": [{"names": [m.name for m in node.mentions], "why": node.why} for node in labels if node.why],
        "above": [{"general": _marked(nodes[upper]), "specific": above[upper]} for upper in sorted(above)],
        "namesakes": [{"name": same[0].first.name, "senses": list(map(_synset, same))} for same in namesakes],
    }


def merge_text(record: Mapping[str, Any]) -> str:
    """The record's main points, with the joins that deserve a look first."""
    alike: list[str] = []
    unlike: list[str] = []
    for entry in record["joined"]:
        names = list(dict.fromkeys(entry["names"]))
        is_alike = len(set(map(folded, names))) == 1
        (alike if is_alike else unlike).append(names[0] if is_alike else " = ".join(map(_quoted, names)))
    above = [f"{entry['general']} > {some(map(_quoted, entry['specific']), 4)}" for entry in record["above"]]
    parts = {
        "Joined under other names": unlike,
        "Joined under one name": alike,
        "Of one name, but kept apart": [f"{e['name']} ({', '.join(e['senses'])})" for e in record["namesakes"]],
    }
    lines = [f"{title} ({len(items):,}): {some(items, _MOST_SHOWN)}" for title, items in parts.items() if items]
    if above:
        lines += [f"Above more specific labels ({len(above):,}):", *(f"  {line}" for line in above[:_MOST_SHOWN])]
        lines += [f"  and {len(above) - _MOST_SHOWN:,} more"] * (len(above) > _MOST_SHOWN)
    return "\n".join(lines or ["The sources share no label. Declare any that they do with `same`."])


def _quoted(name: str) -> str:
    return f'"{name}"' if "," in name else name


def _marked(node: Node) -> str:
    """The label's name, with its sense where that is doubtful."""
    sense, name = node.surest.sense, node.first.name
    if sense is None:
        return name
    return f"{name} ({_synset(node)}?)" if sense.is_doubtful else sense.readable(name)


def _synset(node: Node) -> str:
    sense = node.surest.sense
    return sense.synsets[0] if sense and sense.synsets else "no sense"
