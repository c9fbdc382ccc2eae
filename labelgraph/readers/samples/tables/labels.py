"""Which columns of a table hold the labels.

Labels come as cells (a column with each sample's names or numbers) or as marks (a column for each label). What the
graph knows is the best evidence; a title such as `label` decides only where the cells are numbers or rivals.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
from scipy.sparse import csc_array

from labelgraph.errors import InputError, some
from labelgraph.readers.samples.cells.marks import mark_of, stated_mark
from labelgraph.readers.samples.cells.series import Codes, LongTable, Measurement, Series
from labelgraph.readers.samples.cells.spelled_numbers import is_number
from labelgraph.readers.samples.content.label_cells import NOTHING, LabelCells
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.tables.ids import is_id
from labelgraph.readers.samples.tables.targets import LabelColumns, label_name, rivalry, table_targets

_EVIDENT_SHARE, _SHARE_UNDER_A_TITLE = 0.9, 0.3
_FEW = 50
"""Among more columns of marks, such as the words of a text, some resemble a label by chance."""
_CLASS_NUMBERS = re.compile(r"[-\d\s.,;|\[\]]*")


def determines(codes: Codes, other: Codes) -> bool:
    """Whether rows that agree in `codes` always agree in `other`."""
    last_seen = np.zeros(int(codes.max()) + 1, other.dtype)
    last_seen[codes] = other
    return bool((last_seen[codes] == other).all())


def find_labels(table: LongTable, free: Sequence[Series], stated: Sequence[Series], request: Request) -> LabelColumns:
    """`free` are the columns with no role yet, and `stated` those that the user called labels."""
    lexicon = request.lexicon
    texts = [LabelCells(column, lexicon) for column in free if _is_text(column, request)]
    named = [cells for cells in texts if _names_nodes(cells)]
    taken = {cells.column for cells in named}
    titled = [column for column in free if column not in taken and _is_titled_as_labels(column, table)]
    has_cells = bool(named) or any(column.title.label_rank > 1 for column in titled)
    marks = [c for c in free if c not in taken and table.has_header and _is_mark_column(c, request, has_cells)]
    titled = [column for column in titled if column not in marks]
    candidates = [*(cells.column for cells in named), *marks, *(c for c in titled if c.title.label_rank > 1)]

    if stated:
        is_one_class = len(stated) == 1 and label_name(stated[0].title, lexicon) is None
        are_marks = not is_one_class and all(_holds_marks(column, request) for column in stated)
        found = LabelColumns(marks=[*stated, *marks]) if are_marks else LabelColumns(cells=list(stated))
    elif request.wants_labels:
        found = _chosen(table, named, marks, titled, request) or _by_form(table, free, request)
    else:
        found = LabelColumns()
    candidates += [column for column in free if column.title.key in NOTHING]  # a column `No Finding`
    chosen = {*found.cells, *found.marks}
    found.copies = [column for column in candidates if column not in chosen]
    if not request.wants_features:
        found.cells += _spilled(table, found.cells, [column for column in free if column not in chosen])
    found.marks.sort(key={column: place for place, column in enumerate(table.columns)}.__getitem__)
    if found.marks and not found.cells:
        _check_spelling(table, [c for c in free if c not in chosen and c not in found.copies], found.marks, request)
    return found


def _chosen(
    table: LongTable, named: list[LabelCells], marks: list[Series], titled: list[Series], request: Request
) -> LabelColumns | None:
    lexicon = request.lexicon
    has_label_marks = any(lexicon.labels(label_name(column.title, lexicon) or "") for column in marks)
    has_label_names = any(cells.names_labels for cells in named)
    if titled and not (has_label_marks or has_label_names):
        best = _best_titled(table, titled)
        # Concepts beside class numbers are those numbers' groups.
        if best[0].title.label_rank > 1 or all(determines(best[0].codes, cells.column.codes) for cells in named):
            return LabelColumns(cells=best)
    joined = _joined_names(table, named) if has_label_names or not marks else []
    found = _of_names_and_marks(table, joined, marks, request)
    if not (found.cells or found.marks):
        return None
    rivals = [column for column in titled if column.title.label_rank == 3]
    if rivals and not any(column.title.label_rank > 1 for column in found.cells):
        label_sets = _row_codes([*found.cells, *found.marks])
        if not determines(label_sets, rivals[0].codes):
            raise rivalry(table, [rivals[0], *found.cells, *found.marks])
    return found


def _best_titled(table: LongTable, titled: list[Series]) -> list[Series]:
    """The column with the clearest title, and its numbered siblings."""
    best = max(titled, key=lambda column: (column.title.label_rank, len(column.values)))
    peers = [column for column in titled if column.title.label_rank == best.title.label_rank]
    siblings = [column for column in peers if column.title.stem == best.title.stem]
    if rivals := [column for column in peers if column not in siblings and not determines(best.codes, column.codes)]:
        raise rivalry(table, [best, *rivals])
    return siblings


def _joined_names(table: LongTable, named: list[LabelCells]) -> list[LabelCells]:
    """The best column of names, with those that continue it or speak of other nodes."""
    ranked = sorted(named, key=lambda cells: (cells.names_labels, cells.column.title.label_rank), reverse=True)
    joined = ranked[:1]
    for cells in ranked[1:]:
        title, best = cells.column.title, joined[0].column
        if title.stem in (best.title.stem, "") or all(cells.nodes.isdisjoint(other.nodes) for other in joined):
            joined.append(cells)
        elif title.label_rank == best.title.label_rank and not determines(best.codes, cells.column.codes):
            raise rivalry(table, [best, cells.column])
    return joined


def _of_names_and_marks(
    table: LongTable, named: list[LabelCells], marks: list[Series], request: Request
) -> LabelColumns:
    """Marks that repeat the cells are copies, and marks for other nodes add to them."""
    if not (named and marks):
        return LabelColumns([cells.column for cells in named], marks)
    lexicon, cells = request.lexicon, [cells.column for cells in named]
    listed = table_targets(table, LabelColumns(cells), request)
    by_name, places = csc_array(listed.matrix), dict[int, list[int]]()
    for place, name in enumerate(listed.names or ()):
        places.setdefault(next(iter(lexicon.nodes(name)), -1), []).append(place)
    others, says_more, says_less = [], False, False
    for column in marks:
        if (node := lexicon.nodes(label_name(column.title, lexicon) or "")[0]) not in places:
            others.append(column)
            continue
        is_listed = by_name[:, places[node]].sum(axis=1) > 0
        is_marked = np.array([mark_of(value) == 1 for value in column.values])[column.codes]
        says_more |= bool((is_marked & ~is_listed).any())
        says_less |= bool((is_listed & ~is_marked).any())
    if not (says_more or says_less):
        return LabelColumns(cells, others)
    covers_cells = len(marks) - len(others) == len(places)
    if covers_cells and (not says_less or cells[0].title.label_rank < 2):  # the cells give the main label, or a guess
        return LabelColumns(marks=marks)
    raise rivalry(table, [cells[0], *marks])


def _by_form(table: LongTable, free: Sequence[Series], request: Request) -> LabelColumns:
    """Where neither graph nor titles help: a table of marks, or rows of labels with no header."""
    if request.wants_features:
        return LabelColumns()
    rest = [c for c in free if not (table.has_header and (c.title.is_fold or is_id(c, table, has_features=False)))]
    marks = [column for column in rest if _is_binary(column, request)]
    if table.has_header:
        return LabelColumns(marks=marks)
    first = rest[0] if len(rest) > 1 and rest[0] is table.columns[0] else None
    if first and first not in marks and (first.is_unique or not first.is_integer):
        rest = rest[1:]  # the samples' names
    if numbers := [column for column in rest if _CLASS_NUMBERS.fullmatch("".join(column.values[:20]))]:
        rest = numbers if request.lexicon.graph else rest  # the graph knows none of the other columns' words
    is_matrix = len(rest) > 1 and all(_holds_marks(column, request) for column in rest)
    return LabelColumns(marks=rest) if is_matrix else LabelColumns(cells=rest)


def _names_nodes(cells: LabelCells) -> bool:
    return cells.known_share >= (_SHARE_UNDER_A_TITLE if cells.column.title.label_rank else _EVIDENT_SHARE)


def _is_text(column: Series, request: Request) -> bool:
    is_numeric = column.is_integer or column.share(is_number, most=20) >= 0.5
    return not is_numeric and not _is_binary(column, request, strictly=True)


def _is_binary(column: Series, request: Request, strictly: bool = False) -> bool:
    """Whether every cell is a hard mark. `strictly` also asks that none is a label, as `yes` and `no` may be."""
    if len(column.values) > 20 or (strictly and any(value in request.lexicon for value in column.values)):
        return False
    marks = (mark_of(value) for value in column.values if stated_mark(value, request.options) is None)
    return all(mark is not None and not 0 < mark < 1 for mark in marks)


def _holds_marks(column: Series, request: Request) -> bool:
    """Whether most cells are marks. One slip must get a message, and not hide what the column is."""
    options = request.options
    return column.share(lambda cell: mark_of(cell) is not None or stated_mark(cell, options) is not None) > 0.5


def _is_mark_column(column: Series, request: Request, has_cells: bool) -> bool:
    lexicon, title = request.lexicon, column.title
    if (name := label_name(title, lexicon)) is None:
        return False
    if title.isdecimal():  # pandas numbers columns of features in the same way
        is_name = lexicon.graph is not None and any(lexicon.graph.names[n] == title for n in lexicon.labels(title))
        return is_name and not has_cells and _is_binary(column, request)
    if has_cells or not lexicon.labels(name):
        return _is_binary(column, request)
    are_counts = not request.wants_features and column.is_integer and not title.is_id
    return are_counts or _holds_marks(column, request)


def _is_titled_as_labels(column: Series, table: LongTable) -> bool:
    title = column.title
    if title.label_rank != 1:
        return title.label_rank > 1
    is_coordinate = title.key == "y" and any(other.title.key == "x" for other in table.columns)
    is_fractional = column.share(lambda cell: "." in cell.removesuffix(".0") and is_number(cell)) > 0.5
    return not (is_coordinate or is_fractional)


def _spilled(table: LongTable, cells: Sequence[Series], free: Sequence[Series]) -> list[Series]:
    """A row's further labels may run on past the header, into columns that are known only by their number."""
    titled = [column for number, column in enumerate(table.columns, 1) if column.title != str(number)]
    if not titled or titled[-1] not in cells:
        return []
    return [column for column in free if column in table.columns[table.columns.index(titled[-1]) + 1 :]]


def _check_spelling(table: LongTable, others: list[Series], marks: list[Series], request: Request) -> None:
    """Refuse a column of marks that the graph does not know, if it may be meant for a label."""
    lexicon = request.lexicon
    if lexicon.graph is None or not table.has_header:
        return
    marked = {node for column in marks for node in lexicon.nodes(label_name(column.title, lexicon) or "")}
    missing = {lexicon.graph.names[node].casefold() for node in lexicon.graph.label_nodes if node not in marked}
    strangers = [column for column in others if not column.title.is_fold and _is_binary(column, request)]
    spellings = {value for column in marks for value in column.values}
    alike = {column for column in strangers if spellings.issuperset(column.values)}
    places = {column: place for place, column in enumerate(table.columns)}
    first, last = places[marks[0]], places[marks[-1]]
    # One block of marks after the measurements is all labels, whether or not the graph has them.
    block = table.columns[first : max(places[column] for column in [*marks, *alike]) + 1]
    follows_features = any(isinstance(column, Measurement) for column in table.columns[:first])
    is_one_block = request.wants_features and follows_features and {*marks, *alike}.issuperset(block)
    for column in strangers:
        place, title = places[column], column.title
        close = get_close_matches(title.casefold(), missing if len(strangers) <= _FEW else (), n=1, cutoff=0.65)
        is_among = first < place and (is_one_block or (bool(missing) and place < last and request.wants_features))
        fills_gap = len(alike) == len(missing) and first - len(alike) <= place <= last + len(alike)
        if close or (column in alike and (is_among or fills_gap)):
            names = some(map(repr, close or sorted(missing)), 3)
            remedy = f"The file has no column for {names}: rename it" if missing else "Add it to the graph"
            roles = f"--role {title}=feature or " * request.wants_features + f"--role {title}=ignore"
            raise InputError(f"{table.source}: the graph has no label {title!r}. {remedy}, or pass {roles}.")


def _row_codes(columns: Sequence[Series]) -> Codes:
    """A number that rows share only if they agree in all columns."""
    codes = np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        codes = np.unique(codes * len(column.values) + column.codes, return_inverse=True)[1]
    return codes
