"""What a reader of samples is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.text.decoding import folded


def loose_title(title: str) -> str:
    """What two files' titles for one feature share. Model files of format version 1 hold them so."""
    return folded(title).replace("-", "").replace("+", "")


class FeatureColumn(NamedTuple):
    title: str
    encoding: int | list[str] = 1
    """How many numbers each cell holds, or the categories that each get a 0/1 feature."""

    @property
    def parts(self) -> Sequence[int | str]:
        return range(self.encoding) if isinstance(self.encoding, int) else self.encoding


@dataclass(frozen=True)
class Request:
    lexicon: Lexicon = field(default_factory=Lexicon)
    options: ReadOptions = field(default_factory=ReadOptions)
    wants_features: bool = True
    wants_labels: bool = True
    feature_columns: Sequence[FeatureColumn] | None = None
    """Those of the training data, which a later table must have too."""
    is_for_frames: bool = False
    """Whether the annotations are for sequences, so that their times matter."""
    fps: float | None = None
