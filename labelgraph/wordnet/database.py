"""WordNet as arrays. A synset is a number; a sense is a number too, and pairs a lemma with a synset."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, WordNetError, some
from labelgraph.files import PathLike
from labelgraph.graph.structure import mask
from labelgraph.wordnet.cache import Arrays, cached, packed, unpacked
from labelgraph.wordnet.folder import WAYS_TO_SUPPLY, Folder, version_of
from labelgraph.wordnet.locate import find_wordnet
from labelgraph.wordnet.parse import COUNTS_FILE, REQUIRED_FILES, parse_database

Synsets = NDArray[np.integer[Any]]

HYPERNYMS = ("@", "@i")
OFFSETS_DIFFER = (
    "Offsets differ between versions and builds (ImageNet's are from 3.0): "
    "pass that copy with --wordnet, or use sense keys."
)

_ID = re.compile(r"([nvars])(\d{8})|(\d{8})-([nvars])")
_NAME = re.compile(r"(\S+)\.([nvars])\.(\d{1,2})")
_KEY = re.compile(r"\S+%[1-5]:\d\d:\d\d:\S*:\d*")
# The detachment rules of morphy(7).
_ENDINGS = {
    "n": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y sful:ful esful:ful",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
_RULES = {pos: [tuple(rule.split(":")) for rule in rules.split()] for pos, rules in _ENDINGS.items()}
_SUFFIXES = {pos: tuple(old for old, _ in rules) for pos, rules in _RULES.items()}
_POS_CODES = {"noun": "n", "verb": "v", "adjective": "a"}
_opened: dict[str, "WordNet"] = {}


def open_wordnet(path: "PathLike | WordNet | None" = None) -> "WordNet":
    """WordNet from `path` or the usual places. Each copy is opened once a process."""
    if isinstance(path, WordNet):
        return path
    folder = find_wordnet(path)
    place = str(folder)
    if place not in _opened:
        _opened[place] = WordNet(folder)
    return _opened[place]


def is_reference(text: str) -> bool:
    """Whether `text` has the form of an id (`n02084071`), a synset name (`dog.n.01`) or a sense key."""
    return any(pattern.fullmatch(text.lower()) for pattern in (_ID, _NAME, _KEY))


def pos_code(pos: str | None) -> str | None:
    """WordNet's letter for "noun", "verb" or "adjective"."""
    if pos is not None and pos not in (*_POS_CODES, *_POS_CODES.values()):
        raise InputError(f"pos is one of {', '.join(_POS_CODES)}, not {pos!r}.")
    return pos and _POS_CODES.get(pos, pos)


def is_id(text: str) -> bool:
    """Whether `text` has the form of an offset, such as `n02084071`, which differs between versions of WordNet."""
    return bool(_ID.fullmatch(text.lower()))


class WordNet:
    def __init__(self, folder: Folder) -> None:
        try:
            optional = [COUNTS_FILE] if (folder / COUNTS_FILE).is_file() else []
            files = {name: (folder / name).read_bytes() for name in (*REQUIRED_FILES, *optional)}
            self.checksum = hashlib.sha256(b"".join(files.values())).hexdigest()
            self._arrays = arrays = self.cached("index", lambda: parse_database(files))
        except (OSError, ValueError, LookupError, BadZipFile, zlib.error) as error:
            raise WordNetError(f"The WordNet in {folder} is damaged ({error!r}). {WAYS_TO_SUPPLY}") from None
        self.version = version_of(folder)
        self.pos, self.offsets, self.lexfiles = arrays["pos"], arrays["offsets"], arrays["lexfiles"]
        self._related: dict[tuple[str, ...], csr_array] = {}
        self._found: dict[str, int] = {}
        self.frames = arrays["frames"]
        self.sense_synsets, self.sense_ranks = arrays["sense_synsets"], arrays["sense_ranks"]
        self.sense_counts = arrays["sense_counts"]

    def __len__(self) -> int:
        return len(self.pos)

    def cached(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        return cached(self.checksum, name, compute)

    def _lines(self, name: str) -> list[str]:
        return self._arrays[name].tobytes().decode().split("\n")

    @cached_property
    def names(self) -> list[str]:
        return self._lines("names")

    @cached_property
    def glosses(self) -> list[str]:
        return self._lines("glosses")

    @cached_property
    def lemmas(self) -> dict[str, int]:
        """Every lower-case lemma, with `_` for a space, and its number."""
        lemmas = self._lines("lemmas")
        return dict(zip(lemmas, range(len(lemmas)), strict=True))

    @cached_property
    def lemmas_by_letters(self) -> dict[str, str]:
        """Lemmas by their letters and digits alone: `diningtable` finds `dining_table`."""
        letters = self._arrays["lemmas"].tobytes().translate(None, b"_-.'/").decode().split("\n")
        return dict(zip(reversed(letters), reversed(self.lemmas), strict=True))

    @cached_property
    def _words(self) -> list[str]:
        return self._lines("words")

    @cached_property
    def _keys(self) -> list[str]:
        return self._lines("sense_keys")

    @cached_property
    def _starts(self) -> list[int]:
        return self._arrays["lemma_starts"].tolist()

    @cached_property
    def sense_pos(self) -> str:
        return self.pos[self.sense_synsets].astype("S1").tobytes().decode()

    @cached_property
    def _exceptions(self) -> dict[tuple[str, str], list[str]]:
        bases: dict[tuple[str, str], list[str]] = {}
        for pos, form, *lemmas in map(str.split, filter(None, self._lines("exceptions"))):
            bases.setdefault((pos, form), []).extend(lemmas)
        return bases

    def words(self, synset: int) -> list[str]:
        """The synset's lemmas, in WordNet's own case."""
        return self._words[synset].split()

    def definition(self, synset: int) -> str:
        """The gloss without its examples."""
        return self.glosses[synset].partition('; "')[0].rstrip("; ")

    def first_sense(self, synset: int) -> int:
        """The sense that pairs the synset with its first lemma."""
        senses = self.senses(self.words(synset)[0].lower())
        return next(sense for sense in senses if self.sense_synsets[sense] == synset)

    def key(self, synset: int) -> str:
        return self._keys[self.first_sense(synset)]

    def written(self, sense: int) -> str:
        """A sense's lemma in WordNet's own case; in lower case if the synset has it both ways."""
        lemma = self._keys[sense].partition("%")[0]
        return max(word for word in self.words(self.sense_synsets[sense]) if word.lower() == lemma)

    @cached_property
    def sense_lemmas(self) -> NDArray[np.int64]:
        """The number of each sense's lemma."""
        sizes = np.diff(self._arrays["lemma_starts"])
        return np.repeat(np.arange(len(sizes)), sizes)

    def senses(self, lemma: str, pos: str = "nvar") -> list[int]:
        """The senses of exactly this lemma, commonest first within each part of speech."""
        if (number := self.lemmas.get(lemma)) is None:
            return []
        return [s for s in range(self._starts[number], self._starts[number + 1]) if self.sense_pos[s] in pos]

    def stems(self, word: str, pos: str) -> list[str]:
        """What `word` would be without its ending, whether or not WordNet has that."""
        if irregular := self._exceptions.get((pos, word)):
            return irregular
        if not word.endswith(_SUFFIXES[pos]) or word.endswith("ss") or len(word) <= 2:
            return []
        return [word.removesuffix(old) + new for old, new in _RULES[pos] if word.endswith(old)]

    def base_forms(self, word: str, pos: str) -> list[str]:
        """The lemmas of one part of speech that `word` can be a form of, itself first."""
        return [form for form in dict.fromkeys([word, *self.stems(word, pos)]) if self.senses(form, pos)]

    def synsets(self, text: str) -> list[int]:
        """The one synset of a reference, or all those of a word in any of its forms."""
        if is_reference(text):
            return [self.synset(text)]
        word = "_".join(text.lower().split())
        senses = [s for pos in "nvar" for form in self.base_forms(word, pos) for s in self.senses(form, pos)]
        # Hyphens, spaces and full stops are a matter of taste.
        senses = senses or self.senses(self.lemmas_by_letters.get(re.sub(r"[_.'/-]", "", word), ""))
        return list(dict.fromkeys(self.sense_synsets[senses].tolist()))

    def synset(self, reference: str) -> int:
        """The synset of an id, a synset name or a sense key."""
        if (synset := self._found.get(reference)) is not None:
            return synset
        if (synset := self.find(reference)) is not None:
            self._found[reference] = synset
            return synset
        if is_id(reference.strip()):
            raise InputError(f"This WordNet {self.version} has no synset at the offset {reference}. {OFFSETS_DIFFER}")
        raise InputError(f"WordNet has no synset {reference!r}.{self.suggestions(reference)}")

    def find(self, reference: str) -> int | None:
        """The same, or None if there is no such synset."""
        text = reference.strip().lower().replace(" ", "_")
        if match := _ID.fullmatch(text):
            return self._by_offset.get(((match[1] or match[4]).replace("s", "a"), int(match[2] or match[3])))
        if match := _NAME.fullmatch(text):
            senses = self.senses(match[1], match[2].replace("s", "a"))
            found = [sense for sense in senses if self.sense_ranks[sense] + 1 == int(match[3])]
        else:
            found = [sense for sense in self.senses(text.partition("%")[0]) if self._keys[sense] == text]
        return self.sense_synsets.item(found[0]) if found else None

    def with_keys(self, keys: Iterable[str]) -> list[int]:
        """The synsets of those sense keys that this WordNet has."""
        senses = (sense for key in keys for sense in self.senses(key.partition("%")[0]) if self._keys[sense] == key)
        return self.sense_synsets[list(senses)].tolist()

    def suggestions(self, reference: str) -> str:
        """A sentence for a message about a word or reference that WordNet lacks, or nothing."""
        lemma = re.sub(r"%.*|\.[a-z]?\.?\d*$", "", reference.strip().lower().replace(" ", "_"))
        if synsets := self.synsets(lemma):
            return " Try " + some((f"{self.names[s]} ({self.definition(s)[:50]})" for s in synsets), 6) + "."
        alike = (word for word in self.lemmas if word[:1] == lemma[:1] and abs(len(word) - len(lemma)) < 3)
        # Failing a near spelling, the compound's last word: `sign` for `yield_sign`.
        words = get_close_matches(lemma, alike, cutoff=0.8) or [lemma.rpartition("_")[2]]
        names = [repr(self.names[synset]) for word in words for synset in self.synsets(word)[:1]]
        return f" Did you mean {' or '.join(names)}?" if names else ""

    @cached_property
    def _by_offset(self) -> dict[tuple[str, int], int]:
        places = zip(self.pos.tolist(), self.offsets.tolist(), strict=True)
        return {place: synset for synset, place in enumerate(places)}

    def related(self, *symbols: str) -> csr_array:
        """Synsets × synsets: the pointers with these symbols of wninput(5)."""
        if symbols not in self._related:
            chosen = np.isin(self._arrays["pointer_symbols"], symbols)
            ends = self._arrays["pointer_sources"][chosen], self._arrays["pointer_targets"][chosen]
            self._related[symbols] = mask(*ends, (len(self), len(self)))
        return self._related[symbols]

    def targets(self, synset: int, *symbols: str) -> list[int]:
        """The synsets that one points to with these symbols."""
        pointers = self.related(*symbols)
        return pointers.indices[pointers.indptr[synset] : pointers.indptr[synset + 1]].tolist()

    def is_satellite(self, synset: int) -> bool:
        """Whether an adjective is a shade of another, which `&` then points to."""
        return self.names[synset].rsplit(".", 2)[1] == "s"

    @cached_property
    def _hierarchy(self) -> Arrays:
        return self.cached("hierarchy", lambda: _hierarchy(self.related(*HYPERNYMS)))

    @cached_property
    def lineage(self) -> csr_array:
        """Synsets × synsets: 1 + the fewest steps up to each ancestor, so 1 for the synset itself."""
        return unpacked("lineage", self._hierarchy)

    def ancestors(self, synset: int, most_steps: int = 100) -> list[int]:
        """The synsets up to this many steps above one."""
        lineage = self.lineage
        row = slice(lineage.indptr.item(synset), lineage.indptr.item(synset + 1))
        above = zip(lineage.indices[row].tolist(), lineage.data[row].tolist(), strict=True)
        return [ancestor for ancestor, length in above if 0 < length - 1 <= most_steps]

    def common_ancestor(self, synsets: Iterable[int]) -> int | None:
        """The most specific synset that all of these are, or are kinds of."""
        starts, above = self.lineage.indptr, self.lineage.indices
        common = set.intersection(*(set(above[starts[s] : starts[s + 1]].tolist()) for s in synsets))
        return min(common, key=lambda synset: (self.descendant_counts[synset], synset), default=None)

    @property
    def depths(self) -> NDArray[np.int16]:
        """The most steps from each synset up to a root."""
        return self._hierarchy["depths"]

    @property
    def least_depths(self) -> NDArray[np.int16]:
        """The fewest steps from each synset up to a root."""
        return self._hierarchy["least_depths"]

    @cached_property
    def descendant_counts(self) -> NDArray[np.int64]:
        """How many synsets each one stands for, itself included."""
        return np.bincount(self.lineage.indices, minlength=len(self))


def _hierarchy(parents: csr_array) -> Arrays:
    count = parents.shape[0]
    frontier = mask(np.arange(count), np.arange(count), parents.shape)
    lineage, steps = frontier.astype(np.int8), 1
    while frontier.nnz:  # ends on a cycle too, since nothing is reached twice
        steps += 1
        frontier = (frontier @ parents) > lineage.astype(bool)
        lineage = lineage + frontier.astype(np.int8) * steps
    lineage.sort_indices()
    # A true parent has fewer ancestors than its child; the links of a cycle fail that test and are left out.
    children, above = parents.nonzero()
    ancestor_counts = np.diff(lineage.indptr)
    acyclic = ancestor_counts[above] < ancestor_counts[children]
    children, above = children[acyclic], above[acyclic]
    depths = np.zeros(count, np.int16)
    while (depths[children] <= depths[above]).any():
        np.maximum.at(depths, children, depths[above] + 1)
    least_depths = depths.copy()
    for _ in range(depths.max()):
        np.minimum.at(least_depths, children, least_depths[above] + 1)
    return {"depths": depths, "least_depths": least_depths} | packed("lineage", lineage)
