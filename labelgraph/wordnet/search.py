"""Looking WordNet up, to find the synset that a label needs."""

from typing import NamedTuple

import numpy as np

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.wordnet.bags import compound_parts, gloss_bags, lemma_counts
from labelgraph.wordnet.database import WordNet, is_reference, open_wordnet, pos_code
from labelgraph.wordnet.gloss import gloss_vectors, text_vectors

MOST_RELATED = 15

_ABOUT_WEIGHT = 2
_NAME_BONUS = 0.2


class Found(NamedTuple):
    synset: str
    words: tuple[str, ...]
    definition: str
    is_sense: bool
    """Whether it is a sense of the very words, rather than a related synset."""


def search_senses(
    words: str, *, pos: str | None = None, about: str | None = None, wordnet: PathLike | WordNet | None = None
) -> list[Found]:
    """All senses of a word or phrase, and then related synsets: first those that mention it.

    Args:
        words: Any words, or a synset name, id or sense key.
        pos: "noun", "verb" or "adjective", to leave out the others.
        about: A few words on the field. Synsets near them come first.

    >>> search_senses("penalty", about="soccer game")[0].synset
    'penalty.n.04'
    """
    database = open_wordnet(wordnet)
    allowed = np.isin(database.pos, list(pos_code(pos) or "nvar"))
    senses = [synset for synset in database.synsets(words) if allowed[synset]]
    lemmas = [] if is_reference(words) else lemma_counts([words], database).indices.tolist()
    if not senses and not lemmas:
        raise InputError(f"WordNet has nothing on {words!r}.{database.suggestions(words)}")

    bags, parts = gloss_bags(database), compound_parts(database)
    named = (bags["synonyms"] + bags["synonyms"] @ parts)[:, lemmas].toarray() > 0
    defined = (bags["definition"] + bags["definition"] @ parts)[:, lemmas].toarray() > 0
    query, field = text_vectors([words, about or ""], database)
    nearness = gloss_vectors(database) @ (query + _ABOUT_WEIGHT * field)
    merit = nearness + (named | defined).sum(axis=1) + _NAME_BONUS * named.any(axis=1)
    allowed[senses] = False
    others = np.flatnonzero(allowed & bool(lemmas))
    related = others[np.argsort(-merit[others], kind="stable")[:MOST_RELATED]]
    if about:
        senses.sort(key=lambda synset: -float(gloss_vectors(database)[synset] @ field))
    return [
        Found(database.names[synset], tuple(database.words(synset)), database.definition(synset), synset in senses)
        for synset in (*senses, *related.tolist())
    ]
