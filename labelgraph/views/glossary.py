"""What WordNet says of a graph's synsets. A graph stores their names, but only one gloss a node."""

from collections.abc import Iterable
from typing import NamedTuple

from labelgraph.errors import WordNetError
from labelgraph.graph import LabelGraph
from labelgraph.graph.sense import Sense
from labelgraph.progress import log


class Entry(NamedTuple):
    gloss: str
    synonyms: str = ""
    """With commas between them."""


def glossary(graph: LabelGraph, senses: Iterable[Sense]) -> dict[str, Entry]:
    """An entry for each synset and alternative of these senses. Without the graph's WordNet, only what it stores."""
    senses = list(senses)
    entries = {name: Entry("") for sense in senses for name in (*sense.synsets, *sense.alternatives)}
    entries |= {sense.synsets[0]: Entry(sense.gloss) for sense in senses if sense.synsets}
    try:
        return entries | _looked_up(graph, entries) if entries else {}
    except WordNetError as error:
        log.warning(f"Synonyms, and the glosses of alternatives, are left out. {error}")
        return entries


def _looked_up(graph: LabelGraph, names: Iterable[str]) -> dict[str, Entry]:
    from labelgraph.wordnet.database import open_wordnet

    wordnet = open_wordnet()
    version = graph.provenance.get("wordnet", {}).get("version", wordnet.version)
    if version != wordnet.version:  # the same name may stand for another sense there
        raise WordNetError(f"The graph is from WordNet {version}, not {wordnet.version}. Set LABELGRAPH_WORDNET to it.")
    wanted = set(names)
    return {
        name: Entry(wordnet.definition(synset), ", ".join(wordnet.words(synset)).replace("_", " "))
        for synset, name in enumerate(wordnet.names)
        if name in wanted
    }
