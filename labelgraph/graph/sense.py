"""What a node means in WordNet."""

import re
from dataclasses import dataclass
from typing import Any

DOUBTFUL_ABOVE = 0.2

_NUMBERED = re.compile(r"[nvars]\d{8}|\d{8}-[nvars]|\S+%[1-5]:\S+", re.IGNORECASE)


@dataclass(frozen=True)
class Sense:
    """The WordNet meaning of one name. A name that WordNet lacks has no synsets."""

    label: str
    synsets: tuple[str, ...] = ()
    """Synset names, best first. A compound has several."""
    keys: tuple[str, ...] = ()
    """One sense key a synset. Keys, unlike names and offsets, are the same in every WordNet build."""
    confidence: float = 0.0
    """The chance that the first synset is the intended one."""
    gloss: str = ""
    alternatives: tuple[str, ...] = ()
    """The synsets that lost, best first."""
    doubt: float | None = None
    """The chance of an error, each weighed by how much it would change the graph. None if that wasn't estimated."""

    @property
    def risk(self) -> float:
        """From 0 to 1: how much a review is worth. Without `doubt`, any error counts in full."""
        return round(1 - self.confidence, 6) if self.doubt is None else self.doubt

    @property
    def is_doubtful(self) -> bool:
        return bool(self.synsets) and self.risk > DOUBTFUL_ABOVE

    def readable(self, name: str) -> str:
        """`name` or, if that is a WordNet id or sense key, this sense's word.

        >>> Sense("n02084071", ("police_dog.n.01",)).readable("n02084071")
        'police dog'
        """
        if self.synsets and _NUMBERED.fullmatch(name):
            return self.synsets[0].rsplit(".", 2)[0].replace("_", " ")
        return name

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Sense":
        frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        frozen["confidence"] = float(frozen.get("confidence", 0))
        frozen["doubt"] = None if frozen.get("doubt") is None else float(frozen["doubt"])
        return cls(**frozen)
