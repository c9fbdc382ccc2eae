"""OBO 1.2 and 1.4 ontologies. `is_a` is is-a, `part_of` is part-of, and other relations are no hierarchy."""

import re
from collections import Counter

from labelgraph.errors import InputError, some
from labelgraph.graph.edges import Reason
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source

_STANZA = re.compile(r"^[ \t]*\[(\w+)\][ \t]*(?:!.*)?$", re.MULTILINE)
_MODIFIERS = r"""\{\s*[\w:-]+\s*=(?:"(?:[^"\\\n]|\\.)*+"|[^"{}\n])*+\}"""
# tag: value {modifiers} ! comment
_LINE = re.compile(
    rf"^[ \t]*(id|name|is_a|relationship|is_obsolete):((?:(?!{_MODIFIERS}[ \t]*(?:!|$))[^\\!\n]|\\.)*+)"
    rf"(?:{_MODIFIERS})?[ \t]*(?:!(.*))?",
    re.MULTILINE,
)
_DEFINITION = re.compile(r'^def:\s*"((?:[^"\\\n]|\\.)*+)"', re.MULTILINE)
_PART_OF = ("part_of", "OBO_REL:part_of", "BFO:0000050")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}


def is_obo(source: Source) -> bool:
    return source.suffix == ".obo" or ("Term" in _STANZA.findall(source.start) and "\nid:" in source.start)


def read_obo(source: Source) -> Hierarchy:
    hierarchy, other_relations = Hierarchy(source.name), Counter[str]()
    # A backslash continues a line, but not a comment.
    parts = _STANZA.split(re.sub(r"(\\\\|!.*)|\\\n", r"\1", source.text))
    links = []
    for kind, stanza in zip(parts[1::2], parts[2::2], strict=True):
        lines = [(tag, _unescaped(value), comment.strip()) for tag, value, comment in _LINE.findall(stanza)]
        fields = {tag: value for tag, value, _ in lines}
        if kind != "Term" or fields.get("is_obsolete") == "true":
            continue
        if "id" not in fields:
            raise InputError(f"{source.name}: the term {stanza.strip()[:40]!r} has no id.")
        term = hierarchy.node(fields["id"], fields.get("name"), fields["id"])
        if definition := _DEFINITION.search(stanza):
            hierarchy.descriptions[term] = _unescaped(definition[1])
        for tag, value, comment in lines:
            relation, parent, *_ = [*(f"is_a {value}" if tag == "is_a" else value).split(), "", ""]
            if tag == "is_a" or (tag == "relationship" and relation in _PART_OF):
                links.append((parent, comment, term, Reason.TAXONOMY if tag == "is_a" else Reason.PART))
            elif tag == "relationship":
                other_relations[relation] += 1
    defined = set(hierarchy.ids)
    for parent, comment, term, reason in links:
        # A slim may point to a term that it doesn't define; the comment then has the name.
        hierarchy.link(hierarchy.node(parent, None if parent in defined else comment or None, parent), term, reason)
    if other_relations:
        source.notes.append(f"Left out {other_relations.total():,} links of other kinds: {some(other_relations)}.")
    return hierarchy


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text.strip())
