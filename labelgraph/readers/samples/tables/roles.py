"""The role of each column in a table of samples. The user's word comes first, then the model's, then the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from labelgraph.errors import InputError
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.cells import titles
from labelgraph.readers.samples.cells.marks import mark_of
from labelgraph.readers.samples.cells.series import LongTable, Measurement, NeedsText, Series
from labelgraph.readers.samples.cells.titles import Title
from labelgraph.readers.samples.content import splits
from labelgraph.readers.samples.content.request import Request, loose_title
from labelgraph.readers.samples.tables.features import is_usable, unique_titles
from labelgraph.readers.samples.tables.ids import is_id
from labelgraph.readers.samples.tables.labels import find_labels
from labelgraph.readers.samples.tables.targets import LabelColumns, label_name

ROLES = ("id", "split", "feature", "category", "labels", "label", "value", "start", "end", "duration", "ignore")
ROLE_SYNONYMS = {"features": "feature", "ignored": "ignore", "label": "labels"}

_TIME_TITLES = {"start": titles.START_TITLES, "end": titles.END_TITLES, "duration": titles.DURATION_TITLES}
_TIME_AND_VALUE_TITLES = frozenset(titles.VALUE_TITLES).union(*_TIME_TITLES.values())
_FEW_FLAGS = 10

AnyColumn = Series | Measurement


@dataclass
class Roles:
    table: LongTable
    given: dict[AnyColumn, str] = field(default_factory=dict)
    stated: set[AnyColumn] = field(default_factory=set)
    """The columns whose role the user or the model gave."""
    labels: LabelColumns = field(default_factory=LabelColumns)
    notes: list[str] = field(default_factory=list)

    def with_role(self, *roles: str) -> list[Series]:
        return [c for c in self.table.columns if self.given.get(c) in roles and isinstance(c, Series)]

    def free(self) -> list[Series]:
        return [c for c in self.table.columns if c not in self.given and isinstance(c, Series)]

    def give(self, role: str, columns: Sequence[AnyColumn]) -> None:
        self.given |= dict.fromkeys(columns, role)

    def reading(self) -> Reading:
        table = self.table
        roles = [role.replace("category", "feature") for role in map(self.given.__getitem__, table.columns)]
        by_title = dict(zip(unique_titles([column.title for column in table.columns]), roles, strict=True))
        return Reading(table.source, table.format, table.has_header, by_title, self.notes)


def text_test(request: Request) -> NeedsText:
    """Given all titles, the places of the columns that may be something other than a number to learn from."""

    def places(all_titles: Sequence[Title]) -> set[int]:
        stated = stated_roles(all_titles, request)
        remembered = _remembered_roles(all_titles, request)
        suggestive = {place for place, title in enumerate(all_titles) if _is_suggestive(title, request)}
        return suggestive | {place for place, role in (remembered | stated).items() if role != "feature"}

    return places


def _is_suggestive(title: Title, request: Request) -> bool:
    names_node = not title.isdecimal() and label_name(title, request.lexicon) is not None
    is_annotation = not request.wants_features and (title.isdecimal() or title.key in _TIME_AND_VALUE_TITLES)
    return names_node or title.label_rank > 0 or title.is_id or is_annotation


def stated_roles(all_titles: Sequence[str], request: Request) -> dict[int, str]:
    stated = request.options.roles_among(all_titles, dict.fromkeys((*ROLES, *ROLE_SYNONYMS)))
    return {place: ROLE_SYNONYMS.get(role, role) for place, role in stated.items()}


def _remembered_roles(all_titles: Sequence[str], request: Request) -> dict[int, str]:
    wanted = request.feature_columns if request.wants_features else None
    roles = {loose_title(c.title): "feature" if isinstance(c.encoding, int) else "category" for c in wanted or ()}
    keys = map(loose_title, unique_titles(all_titles))
    return {place: roles[key] for place, key in enumerate(keys) if key in roles}


def find_roles(table: LongTable, request: Request) -> Roles:
    all_titles = [column.title for column in table.columns]
    remembered = _remembered_roles(all_titles, request)
    given = {table.columns[place]: role for place, role in (remembered | stated_roles(all_titles, request)).items()}
    roles = Roles(table, given, set(given))

    split_columns = _split_columns(roles.free(), request)
    roles.give("ignore" if roles.with_role("split") else "split", split_columns)

    roles.labels = labels = find_labels(table, roles.free(), roles.with_role("labels"), request)
    roles.give("labels", labels.cells)
    roles.give("label", labels.marks)
    roles.give("ignore", labels.copies)

    roles.give("ignore", [column for column in roles.free() if column.title.is_fold])
    for column in roles.free():
        if is_id(column, table, request.wants_features):
            roles.give("ignore" if column.title.label_rank else "id", [column])

    if not request.wants_features:
        _find_times_and_values(roles)
    elif not remembered:
        rest = [column for column in table.columns if column not in roles.given]
        roles.give("feature", [column for column in rest if isinstance(column, Measurement) or is_usable(column)])
    roles.give("ignore", [column for column in table.columns if column not in roles.given])
    return roles


def _split_columns(free: Sequence[Series], request: Request) -> list[Series]:
    # Among many columns of 0 and 1, a bare `test` is one more word of a text, or one more label.
    others = (column for column in free if column.is_zero_or_one and not request.lexicon.labels(column.title))
    has_words = sum(not splits.is_flag(column) for column in others) > _FEW_FLAGS or request.lexicon.graph is None
    return [column for column in free if _is_split(column, request, has_words)]


def _is_split(column: Series, request: Request, has_words: bool) -> bool:
    title, lexicon = column.title, request.lexicon
    if splits.is_flag(column):
        return not lexicon.labels(title) and not (has_words and title.key in ("train", "test", "val", "dev"))
    if len(column.values) > splits.MOST_SPLITS:
        return False
    if splits.has_split_title(title):  # a `split_time` is none
        return title.words[-1] in splits.SPLIT_WORDS or title.stem in splits.SPLIT_WORDS or splits.names_splits(column)
    are_labels = all(lexicon.labels(value) for value in column.values if value)  # as `train` may be
    return splits.names_splits(column) and not are_labels


def _find_times_and_values(roles: Roles) -> None:
    """Beside a column of labels: when each holds, or how surely."""
    if not roles.labels.cells:
        return
    by_key = {column.title.key: column for column in roles.free()}
    for role, keys in _TIME_TITLES.items():
        if not roles.with_role(role):
            roles.give(role, [by_key[key] for key in keys if key in by_key][:1])
    is_long = any(not column.is_unique for column in roles.with_role("id"))
    values = [by_key[key] for key in titles.VALUE_TITLES if key in by_key]
    if not roles.table.has_header and is_long:
        values = [column for column in roles.free() if column is roles.table.columns[-1]]
    for column in values:
        are_marks = all(mark_of(value) is not None for value in column.values)
        if not roles.with_role("value") and (column.title.key in titles.SURE_VALUE_TITLES or (is_long and are_marks)):
            roles.give("value", [column])
    rest = [column for column in roles.table.columns if column not in roles.given]
    if is_long and not roles.with_role("value", "start") and len(rest) == 1 and _has_both_marks(rest[0]):
        title = rest[0].title
        raise InputError(
            f"{roles.table.source}: does {title!r} say whether each row's label holds? If so, pass "
            f"--role {title}=value, and if not, --role {title}=ignore."
        )


def _has_both_marks(column: AnyColumn) -> bool:
    return (
        isinstance(column, Series) and len(column.values) == 2 and set(map(mark_of, column.values)) in ({0, 1}, {-1, 1})
    )
