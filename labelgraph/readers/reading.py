"""How a file was read, and how the user overrides that."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.progress import log
from labelgraph.readers.text.decoding import folded

Content = TypeVar("Content")

BLANK = "blank"
"""Stands for an empty cell among the values of `unknown` and `absent`."""
NUMBERINGS = ("0", "1", "ids", "names")
OPTION_NAMES = ("format", "roles", "unknown", "absent", "header", "numbering")


@dataclass(frozen=True)
class Reading:
    """What a file was taken to be."""

    source: str
    format: str
    has_header: bool | None = None
    """None for a format that is no table."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """`{title: role}`, in the file's order."""
    notes: Sequence[str] = ()
    """Other choices, each a sentence."""

    def text(self, most: int = 6) -> str:
        """A few lines, with at most `most` columns named for each role.

        >>> print(Reading("a.csv", "table", True, {"file": "id", "x": "feature", "y": "feature"}).text())
        a.csv: table, with a header
          id: file
          feature: x, y
        """
        header = {None: "", True: ", with a header", False: ", with no header"}[self.has_header]
        by_role = defaultdict(list)
        for title, role in self.columns.items():
            by_role[role].append(title if title.isprintable() else repr(title))
        roles = [f"{role}: {some(titles, most)}" for role, titles in by_role.items()]
        return "\n  ".join([f"{self.source}: {self.format}{header}", *roles, *self.notes])

    def state(self) -> None:
        log.info(self.text())


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about the files of one call. Each option holds for every file that it can apply to.

    Readers note the options that they obey, so that `check_obeyed` can refuse the rest.

    Args:
        format: A name from a table of formats.
        roles: `{column: role}`. A column is given by its title, or by its number from 1.
        unknown: Values that mean "not known" where labels stand.
        absent: Values that mean "does not hold".
        header: Whether a table's first row holds titles.
        numbering: What class numbers are: places counted from `0` or `1`, the labels' `ids`, or their `names`.
    """

    format: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    unknown: Sequence[str] = ()
    absent: Sequence[str] = ()
    header: bool | None = None
    numbering: str | None = None
    _obeyed: set[str] = field(default_factory=set, repr=False, compare=False)
    _offered: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict), repr=False, compare=False)

    @classmethod
    def of(cls, options: "ReadOptions | Mapping[str, Any] | None") -> "ReadOptions":
        """From keywords, a recipe or a command line. `roles` may be a list of `COLUMN=ROLE`.

        >>> ReadOptions.of({"roles": ["age=feature"], "unknown": -1}).given()
        {'roles': {'age': 'feature'}, 'unknown': ['-1']}
        """
        if isinstance(options, ReadOptions):
            return options
        given = {name: value for name, value in (options or {}).items() if value is not None}
        for name in given.keys() - set(OPTION_NAMES):
            raise InputError(f"{name!r} is no option for reading files.{did_you_mean(name, OPTION_NAMES)}")
        given |= {name: _texts(given.get(name, ())) for name in ("unknown", "absent")}
        given |= {name: str(given[name]).lower() for name in ("format", "numbering") if name in given}
        if both := set(given["unknown"]) & set(given["absent"]):
            raise InputError(f"{some(sorted(both))} can't be both unknown and absent.")
        if given.get("numbering", "0") not in NUMBERINGS:
            raise InputError(f"The numbering is one of {some(NUMBERINGS)}, not {given['numbering']!r}.")
        given["roles"] = _roles(given.get("roles", {}))
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """The options that are set, as JSON data that `of` takes."""
        values = {name: getattr(self, name) for name in OPTION_NAMES}
        return {name: value for name, value in values.items() if value or value is False}

    def obey(self, option: str) -> Any:
        """The value of an option, for a reader that now follows it."""
        self._obeyed.add(option)
        return getattr(self, option)

    def format_among(self, names: Iterable[str]) -> str | None:
        """The chosen format, if it is one of these."""
        offered = dict.fromkeys(names)
        self._offered["formats"] |= offered
        return self.obey("format") if self.format in offered else None

    def roles_among(self, titles: Sequence[str], roles: Collection[str]) -> dict[int, str]:
        """`{place in titles: role}` for the columns that the user gave one of these roles."""
        self._offered["columns"] |= dict.fromkeys(titles)
        self._offered["roles"] |= dict.fromkeys(roles)
        chosen: dict[int, str] = {}
        for column, role in self.roles.items():
            if role in roles and (places := _places_of(column, titles)):
                self._obeyed.add(f"role {column}")
                chosen |= dict.fromkeys(places, role)
        return chosen

    def check_obeyed(self) -> None:
        """Refuse any option that no reader followed. Call it once, when all files are read."""
        for column, role in self.roles.items():
            if f"role {column}" in self._obeyed:
                continue
            if not self._offered["columns"]:
                raise InputError(f"--role {column}={role} has no use here: none of these files is a table.")
            if role not in self._offered["roles"]:
                raise InputError(f"--role {column}={role}: the roles here are {some(self._offered['roles'], 30)}.")
            raise InputError(
                f"--role {column}={role}: no file that takes this role has such a column. "
                f"The columns are: {some(self._offered['columns'], 12)}."
            )
        for name in sorted(self.given().keys() - self._obeyed - {"roles"}):
            if name == "format" and self._offered["formats"]:
                raise InputError(f"--format {self.format}: the formats here are {some(self._offered['formats'], 40)}.")
            raise InputError(f"--{name} has no use with these files. Leave it out.")


@dataclass(frozen=True)
class Format(Generic[Content]):
    """A row in a table of formats."""

    name: str
    fits: Callable[[Any], object]
    """Whether a source shows the signs of this format."""
    read: Callable[..., Content]


def choose_format(formats: Sequence[Format[Content]], source: Any, options: ReadOptions, name: str) -> Format[Content]:
    """The format that the user chose, or else the first that fits. `name` is the source's, for the message."""
    chosen = options.format_among(form.name for form in formats)
    for form in formats:
        if form.name == chosen or (chosen is None and form.fits(source)):
            return form
    names = dict.fromkeys(form.name for form in formats)
    raise InputError(f"The format of {name} is not clear. Pass --format with one of: {some(names, 40)}.")


def _texts(values: Any) -> list[str]:
    several = values if isinstance(values, list | tuple | set | frozenset) else [values]
    return [str(value).strip() or BLANK for value in several]


def _roles(roles: Any) -> dict[str, str]:
    if isinstance(roles, Mapping):
        return {str(column): str(role).lower() for column, role in roles.items()}
    pairs = [text.rpartition("=") for text in _texts(roles)]
    for column, _, role in pairs:
        if not column:
            raise InputError(f"A role is written COLUMN=ROLE, not {role!r}.")
    return {column.strip(): role.strip().lower() for column, _, role in pairs}


def _places_of(column: str, titles: Sequence[str]) -> list[int]:
    """By exact title, by loose title, by a pattern such as `tag_*`, or by number from 1."""
    start, star, end = column.partition("*")
    tests: tuple[Callable[[int, str], object], ...] = (
        lambda _, title: title == column,
        lambda _, title: folded(title) == folded(column),
        lambda _, title: star and title.startswith(start) and title.endswith(end),
        lambda place, _: column == str(place + 1),
    )
    matches = ([place for place, title in enumerate(titles) if test(place, title)] for test in tests)
    return next(filter(None, matches), [])
