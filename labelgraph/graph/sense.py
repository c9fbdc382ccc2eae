"""What a node means in WordNet."""

import re
from dataclasses import dataclass
from typing import Any

DOUBTFUL_BELOW = 0.8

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
    gloss: str = ""
    alternatives: tuple[str, ...] = ()
    """The synsets that lost, best first."""

    @property
    def is_doubtful(self) -> bool:
        return bool(self.synsets) and self.confidence < DOUBTFUL_BELOW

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
        return cls(**frozen)
