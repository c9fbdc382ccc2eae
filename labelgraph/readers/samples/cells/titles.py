"""What a column's title suggests. A title alone never gives a role: the cells must fit too."""

import re
from functools import cached_property

from labelgraph.readers.text.decoding import folded

# As `folded` writes them, the likeliest first.
SAMPLE_TITLES = (
    "videoid", "video", "videoname", "ytid", "youtubeid", "imageid", "image", "imagename", "filename", "filenames",
    "fname", "file", "filepath", "imagepath", "path", "paths", "img", "sample", "sampleid", "samplenames", "id", "ids",
)  # fmt: skip
START_TITLES = ("start", "starttime", "startseconds", "startsec", "begin", "onset", "timestart", "tstart", "startframe")
END_TITLES = ("end", "endtime", "endseconds", "endsec", "stop", "stoptime", "offset", "timeend", "tend", "endframe")
DURATION_TITLES = ("length", "duration")
SURE_VALUE_TITLES = ("confidence", "present", "ispresent", "presence", "ispositive")
VALUE_TITLES = (*SURE_VALUE_TITLES, "score", "probability", "prob", "value", "relevance", "positive", "verified")

_LABEL_WORDS = frozenset(("label", "labels", "tags", "classes"))
_WEAK_LABEL_WORDS = frozenset(("class", "category", "categories", "target", "targets", "tag", "action", "activity"))
_LABEL_ENDINGS = frozenset(("", "id", "ids", "idx", "index", "name", "names", "code", "number", "num", "encoded"))
_ID_WORDS = frozenset(("id", "ids", "uid", "uuid", "guid", "idx"))
_COUNTER_WORDS = frozenset(("index", "no", "nr", "num", "number", "row", "key", "#", "unnamed", "serial", "name"))
_PERSON = re.compile(r"(patient|subject|participant|speaker|user|person|author|group)(id|no|nr|number)?")
_GLUED_ID = re.compile(r"(row|record|doc|document|item|case|study|session|clip|img|photo|file|obs|object|p)id")
_FOLD = re.compile(r"(k|cv|strat|stratified|cross)?fold(s|id|idx|index|no|number|\d+)?|cv|level0")


class Title(str):
    @cached_property
    def key(self) -> str:
        return folded(self)

    @cached_property
    def words(self) -> list[str]:
        """In lower case.

        >>> Title("PatientID").words, Title("label_2").words
        (['patient', 'id'], ['label', '2'])
        """
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self)
        return re.findall(r"[^\W\d_]+|\d+|#", spaced.casefold()) or [""]

    @property
    def stem(self) -> str:
        """What `label_1` and `label_2` share."""
        return self.key.rstrip("0123456789.")

    @cached_property
    def label_rank(self) -> int:
        """3 for `label`, 2 for `true_label` or `label_id`, 1 for `class` or `y`, which may be features, else 0."""
        if self.stem in _LABEL_WORDS:
            return 3
        if self.words[0] in ("n", "num", "number") or self.words[-1] == "count":
            return 0
        if _LABEL_WORDS.intersection(self.words) or self.stem.removeprefix("label") in _LABEL_ENDINGS - {self.stem}:
            return 2
        is_weak = any(self.stem.removeprefix(word) in _LABEL_ENDINGS - {self.stem} for word in _WEAK_LABEL_WORDS)
        return int(is_weak or self.key in ("y", "ytrue", "actions", "gt", "groundtruth"))

    @property
    def mentions_labels(self) -> bool:
        return self.label_rank > 0 or not (_LABEL_WORDS | _WEAK_LABEL_WORDS).isdisjoint(self.words)

    @property
    def is_id(self) -> bool:
        has_id_word = self.words[-1] in _ID_WORDS or self.words[0] in _ID_WORDS
        return has_id_word or self.key in SAMPLE_TITLES or self.is_person or bool(_GLUED_ID.fullmatch(self.key))

    @property
    def is_person(self) -> bool:
        """Whether it names something that several samples come from."""
        return bool(_PERSON.fullmatch(self.key)) and self.key != "group"

    @property
    def is_counter(self) -> bool:
        """An id if no two cells agree: `Image Index`, but not `UV index`."""
        return self.words[-1] in _COUNTER_WORDS or self.is_row_index

    @property
    def is_row_index(self) -> bool:
        """Whether pandas made it up."""
        return self.words[0] == "unnamed" or self.key in ("index", "level0")

    @property
    def is_fold(self) -> bool:
        return bool(_FOLD.fullmatch(self.key))
