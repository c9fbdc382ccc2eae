"""What a node means in WordNet."""

from dataclasses import dataclass
from typing import Any

DOUBTFUL_BELOW = 0.8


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

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Sense":
        frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        frozen["confidence"] = float(frozen.get("confidence", 0))
        return cls(**frozen)
