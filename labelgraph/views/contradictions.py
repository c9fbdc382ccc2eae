"""Contradictions in annotations, as text and as a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelgraph.errors import some
from labelgraph.reasoning.contradictions import Contradiction
from labelgraph.reasoning.refuted import RefutedEdge
from labelgraph.views.text import printable

_MOST_LINES = 8


def contradictions_text(
    found: Sequence[Contradiction], refuted: Sequence[RefutedEdge], sample_names: Sequence[str] | None = None
) -> str:
    """Declared relations first, then guessed ones, each with its commonest faults and a few of their samples."""
    doubted = {frozenset(edge.nodes) for edge in refuted}
    declared = [record for record in found if record.declared]
    guessed = [record for record in found if not record.declared and frozenset(record.nodes) not in doubted]
    lines = _section(declared, "a declared relation", sample_names) or ["No sample breaks a declared relation."]
    lines += _section(guessed, "a guessed edge, which may itself be wrong", sample_names)
    if refuted:
        lines.append(f"The annotations refute {_counted(len(refuted), 'guessed edge')}:")
        lines += _first_lines([edge.text() for edge in refuted])
        lines.append("`labelgraph build --annotations` replaces such edges with learned ones.")
    return "\n".join(map(printable, lines))


def contradiction_rows(found: Sequence[Contradiction], sample_names: Sequence[str] | None = None) -> Iterator[list]:
    """A header, then a row for each."""
    yield ["sample", "kind", "node", "other", "reason", "relation"]
    for record in found:
        relation = "declared" if record.declared else "guessed"
        yield [_name(record.sample, sample_names), record.kind, *record.nodes, str(record.reason), relation]


def _section(records: Sequence[Contradiction], what: str, sample_names: Sequence[str] | None) -> list[str]:
    if not records:
        return []
    samples = defaultdict(list)
    for record in records:
        samples[record._replace(sample=0)].append(_name(record.sample, sample_names))
    commonest = sorted(samples.items(), key=lambda item: -len(item[1]))
    faults = [f"{fault.text()}: {'row ' * (sample_names is None)}{some(names, 3)}" for fault, names in commonest]
    count = len({record.sample for record in records})
    return [f"{_counted(count, 'sample')} break{'s' * (count == 1)} {what}:", *_first_lines(faults)]


def _first_lines(lines: Sequence[str]) -> list[str]:
    rest = [f"and {len(lines) - _MOST_LINES:,} more"] * (len(lines) > _MOST_LINES)
    return [f"  {line}" for line in (*lines[:_MOST_LINES], *rest)]


def _name(row: int, sample_names: Sequence[str] | None) -> str | int:
    return row if sample_names is None else sample_names[row]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
