"""SKOS vocabularies and OWL ontologies, as Turtle, N-Triples, RDF/XML or JSON-LD. Nothing is ever fetched."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from xml.parsers import expat

from labelgraph.errors import InputError, needs_extra
from labelgraph.graph.edges import Reason
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.relations import relation_of
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.documents import check_json_nesting

Statements = dict[str, dict[Any, list[Any]]]
"""`{predicate: {subject: objects}}`, in the file's order."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_THESAURUS = "http://purl.org/iso25964/skos-thes#"

_CLASSES = (f"{_SKOS}Concept", f"{_OWL}Class", f"{_RDFS}Class")
_TOPS = (f"{_OWL}Thing", f"{_OWL}Nothing", f"{_RDFS}Resource")
_TO_PARENT = (f"{_SKOS}broader", f"{_THESAURUS}broaderGeneric", f"{_RDFS}subClassOf")
_TO_CHILD = (f"{_SKOS}narrower", f"{_THESAURUS}narrowerGeneric")
_DESCRIPTIONS = (f"{_SKOS}definition", "http://purl.obolibrary.org/obo/IAO_0000115", f"{_RDFS}comment")
_BASE = "labelgraph://file/"
"""Stands in for the file's address, so that ids don't depend on its folder."""

_TURTLE = re.compile(
    r"^\s*(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|<\w+:[^\s>]+>\s+(a|<\w+:[^\s>]+>)\s)", re.MULTILINE
)
_XML = re.compile(r"\s*<(\?xml|!|[\w:]+\s)")


def is_rdf(source: Source) -> bool:
    return _syntax(source) is not None


def _syntax(source: Source) -> str | None:
    start = source.start
    if _XML.match(start):
        return "xml" if _RDF in start and not re.search(r"<(graphml|gexf)\b", start) else None
    if re.match(r"\s*[\[{]", start):
        return "json-ld" if re.search(r'"@(context|id|graph)"\s*:', start) else None
    return "turtle" if source.suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(start) else None


def read_rdf(source: Source) -> Hierarchy:
    statements = _statements(source)
    retired = {term for term, marks in statements[f"{_OWL}deprecated"].items() if str(marks[0]) == "true"}
    hierarchy = Hierarchy(source.name)

    def is_term(term: Any) -> bool:
        return _is_named(term) and str(term) not in _TOPS and term not in retired

    def node(term: Any) -> int:
        number = hierarchy.node(term)
        if hierarchy.ids[number] is None:
            hierarchy.node(term, _name(term, statements), str(term).removeprefix(_BASE))
            if description := _text(term, _DESCRIPTIONS, statements):
                hierarchy.descriptions[number] = description
        return number

    for term, kinds in statements[f"{_RDF}type"].items():
        if is_term(term) and any(str(kind) in _CLASSES for kind in kinds):
            node(term)
    for parent, child, reason in _links(statements):
        if parent != child and is_term(parent) and is_term(child):
            hierarchy.link(node(parent), node(child), reason)
    if not hierarchy.names:
        raise InputError(f"{source.name} has no SKOS concepts and no OWL or RDFS classes.")
    if statements[f"{_OWL}imports"]:
        source.notes.append("The ontologies that it imports are not fetched, and so are left out.")
    return hierarchy


def _links(statements: Statements) -> Iterator[tuple[Any, Any, Reason]]:
    """Each parent, child and reason."""
    for predicate in _TO_CHILD:
        for parent, children in statements[predicate].items():
            yield from ((parent, child, Reason.TAXONOMY) for child in children)
    for predicate in (*_TO_PARENT, f"{_OWL}equivalentClass"):
        for child, parents in statements[predicate].items():
            for parent in parents:
                if not _is_named(parent):
                    yield from ((upper, child, reason) for upper, reason in _parents_in(parent, statements))
                elif predicate in _TO_PARENT:
                    yield parent, child, Reason.TAXONOMY


def _parents_in(expression: Any, statements: Statements) -> Iterator[tuple[Any, Reason]]:
    """The classes that an OWL expression puts above a class: `A and B`, or `part of some C`."""
    for part in (expression, *_items(statements[f"{_OWL}intersectionOf"].get(expression, []), statements)):
        if _is_named(part):
            yield part, Reason.TAXONOMY
        for predicate in statements[f"{_OWL}onProperty"].get(part, []):
            if relation_of(str(predicate)) == (Reason.PART, True):
                yield from ((whole, Reason.PART) for whole in statements[f"{_OWL}someValuesFrom"].get(part, []))


def _items(cells: list[Any], statements: Statements) -> Iterator[Any]:
    """The items of an RDF list."""
    seen = set()
    while cells and cells[0] not in seen:
        seen.add(cells[0])
        yield from statements[f"{_RDF}first"].get(cells[0], [])
        cells = statements[f"{_RDF}rest"].get(cells[0], [])


def _is_named(term: Any) -> bool:
    return type(term).__name__ == "URIRef"


def _name(term: Any, statements: Statements) -> str:
    forms = statements[f"{_SKOS_XL}literalForm"]
    extended = [text for label in statements[f"{_SKOS_XL}prefLabel"].get(term, []) for text in forms.get(label, [])]
    preferred = _in_english(statements[f"{_SKOS}prefLabel"].get(term, extended))
    return preferred or _text(term, (f"{_RDFS}label",), statements) or re.split(r"[#/:]", str(term).rstrip("/"))[-1]


def _text(term: Any, predicates: tuple[str, ...], statements: Statements) -> str:
    return next(filter(None, (_in_english(statements[predicate].get(term, [])) for predicate in predicates)), "")


def _in_english(texts: list[Any]) -> str:
    """The English text, or else the one with no language, or else the first by language."""

    def rank(text: Any) -> tuple[bool, str]:
        language = (getattr(text, "language", None) or "").lower()
        return language.partition("-")[0] != "en", language

    return str(min(texts, key=rank, default="")).strip()


def _statements(source: Source) -> Statements:
    with needs_extra("ontologies"):
        from rdflib import Graph
        from rdflib.store import Store

    statements: Statements = defaultdict(dict)

    class Recorder(Store):
        """Keeps the file's order, which rdflib's own store loses, and builds no indices."""

        context_aware = graph_aware = True

        def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
            subject, predicate, value = triple
            statements[str(predicate)].setdefault(subject, []).append(value)

        def add_graph(self, graph: Any) -> None:
            pass

    syntax = _syntax(source) or "turtle"
    text = {"xml": _self_contained_xml, "json-ld": _self_contained_json}.get(syntax, lambda s: s.text)(source)
    try:
        Graph(Recorder()).parse(data=text, format=syntax, publicID=_BASE)
    except Exception as error:  # rdflib's parsers raise many kinds
        raise InputError(f"{source.name} is not valid {syntax}: {' '.join(str(error).split())[:300]}") from None
    return statements


def _self_contained_xml(source: Source) -> str:
    """The text, once expat has found it well formed, within its limit on entities, and free of outside ones."""

    def check_entity(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None:
            raise InputError(
                f"{source.name} takes the entity {name} from another file, which is never fetched. Remove it."
            )

    if re.search(r"<Ontology\b", source.start) and not re.search(r"<\w*:?RDF\b", source.start):
        raise InputError(f"{source.name} is OWL/XML. Save it as RDF/XML or Turtle, as Protégé's Save As does.")
    text = re.sub(r"^\s*<\?xml.*?\?>", "", source.text, count=1)
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = check_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"{source.name} is not valid XML: {error}.") from None
    return text


def _self_contained_json(source: Source) -> str:
    """The text, if it refers to no context elsewhere: rdflib would fetch that."""

    def checked(mapping: dict[str, Any]) -> dict[str, Any]:
        pending = [mapping.get("@context"), mapping.get("@import")]
        while pending:
            context = pending.pop()
            if isinstance(context, list):
                pending += context
            elif not isinstance(context, Mapping | None):
                raise InputError(
                    f"{source.name} refers to the context {context}, which is never fetched. "
                    "Put the context into the file, or save the file as Turtle."
                )
        return mapping

    check_json_nesting(source.text, source.name)
    try:
        return json.dumps(json.loads(source.text, object_hook=checked))
    except json.JSONDecodeError as error:
        raise InputError(f"{source.name} is not valid JSON ({error}).") from None
