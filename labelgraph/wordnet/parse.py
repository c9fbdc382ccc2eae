"""WordNet's database files, as wndb(5), senseidx(5) and cntlist(5) describe them, into flat arrays."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelgraph.progress import track
from labelgraph.wordnet.cache import Arrays

FILE_SUFFIXES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
REQUIRED_FILES = tuple(name for pos in FILE_SUFFIXES.values() for name in (f"data.{pos}", f"index.{pos}", f"{pos}.exc"))
COUNTS_FILE = "cntlist.rev"

_KEY_DIGIT = {"n": "1", "v": "2", "a": "3", "r": "4", "s": "5"}
_TWO_DIGITS = {f"{number:x}": f"{number:02}" for number in range(16)}
_ADJECTIVE_MARKER = re.compile(r"\((a|p|ip)\)")


class _Synset(NamedTuple):
    kind: str
    offset: str
    lexfile: str
    words: list[str]
    lemmas: list[str]
    """The words in lower case."""
    lex_ids: list[str]
    pointers: list[str]
    frames: int
    gloss: str


def parse_database(files: Mapping[str, bytes]) -> Arrays:
    """Synsets are numbered in file order, nouns first. Senses are grouped by lemma, commonest first."""
    synsets = [
        _synset(line)
        for suffix in track(FILE_SUFFIXES.values(), "Reading WordNet")
        for line in _records(files[f"data.{suffix}"])
    ]
    number = {(synset.kind, synset.offset): n for n, synset in enumerate(synsets)}
    number |= {("a", offset): n for (kind, offset), n in number.items() if kind == "s"}
    fields = list(chain.from_iterable(synset.pointers for synset in synsets))
    sources = np.repeat(np.arange(len(synsets), dtype=np.int32), [len(synset.pointers) // 4 for synset in synsets])
    symbols = np.array(fields[::4], "U2")
    targets = np.fromiter(map(number.__getitem__, zip(fields[2::4], fields[1::4], strict=True)), np.int32)
    similar = zip(sources[symbols == "&"].tolist(), targets[symbols == "&"].tolist(), strict=True)
    heads = {source: synsets[target] for source, target in similar if synsets[source].kind == "s"}
    tagged = _tag_counts(files.get(COUNTS_FILE, b""))

    senses: dict[str, list[tuple[int, int, str]]] = {}
    names = [""] * len(synsets)
    for pos, suffix in FILE_SUFFIXES.items():
        for line in _records(files[f"index.{suffix}"]):
            lemma, _, count, *rest = line.split()
            own = senses.setdefault(lemma, [])
            for rank, offset in enumerate(rest[-int(count) :]):
                n = number[pos, offset]
                synset = synsets[n]
                own.append((n, rank, _sense_key(lemma, synset, heads.get(n))))
                if synset.lemmas[0] == lemma:
                    names[n] = f"{lemma}.{synset.kind}.{rank + 1:02}"
    sense_synsets, ranks, keys = zip(*chain.from_iterable(senses.values()), strict=True)
    return {
        "names": _text(names),
        "words": _text(" ".join(synset.words) for synset in synsets),
        "glosses": _text(synset.gloss for synset in synsets),
        "pos": np.array([synset.kind.replace("s", "a") for synset in synsets], "U1"),
        "offsets": np.array([int(synset.offset) for synset in synsets], np.int32),
        "lexfiles": np.array([int(synset.lexfile) for synset in synsets], np.uint8),
        "frames": np.array([synset.frames for synset in synsets], np.int64),
        "lemmas": _text(senses),
        "lemma_starts": np.cumsum([0, *map(len, senses.values())], dtype=np.int32),
        "sense_synsets": np.array(sense_synsets, np.int32),
        "sense_ranks": np.array(ranks, np.int16),
        "sense_counts": np.array([tagged.get(key, 0) for key in keys], np.int32),
        "sense_keys": _text(keys),
        "pointer_sources": sources,
        "pointer_targets": targets,
        "pointer_symbols": symbols,
        "exceptions": _text(
            f"{pos} {line}" for pos, suffix in FILE_SUFFIXES.items() for line in _records(files[f"{suffix}.exc"])
        ),
    }


def _records(content: bytes) -> Iterator[str]:
    """The lines after the licence, whose own lines start with spaces."""
    return (line for line in content.decode().splitlines() if line and line[0] != " ")


def _synset(line: str) -> _Synset:
    head, _, gloss = line.partition("|")
    offset, lexfile, kind, word_count, *fields = head.split()
    words_end = 2 * int(word_count, 16)
    pointers_end = words_end + 1 + 4 * int(fields[words_end])
    words = [_ADJECTIVE_MARKER.sub("", word) if word[-1] == ")" else word for word in fields[:words_end:2]]
    frames = sum({1 << int(frame) for frame in fields[pointers_end + 2 :: 3]}) if kind == "v" else 0
    lex_ids, pointers = fields[1:words_end:2], fields[words_end + 1 : pointers_end]
    return _Synset(kind, offset, lexfile, words, list(map(str.lower, words)), lex_ids, pointers, frames, gloss.strip())


def _sense_key(lemma: str, synset: _Synset, head: _Synset | None) -> str:
    place = synset.lemmas.index(lemma)
    tail = f"{head.lemmas[0]}:{_TWO_DIGITS[head.lex_ids[0]]}" if head else ":"
    return f"{lemma}%{_KEY_DIGIT[synset.kind]}:{synset.lexfile}:{_TWO_DIGITS[synset.lex_ids[place]]}:{tail}"


def _tag_counts(content: bytes) -> dict[str, int]:
    return {_ADJECTIVE_MARKER.sub("", key): int(count) for key, _, count in map(str.split, _records(content))}


def _text(lines: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)
