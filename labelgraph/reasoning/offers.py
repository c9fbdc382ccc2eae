"""Which candidates are answers, for every tolerance at once.

A wrong answer costs 1, a right one `tolerance × (1 − information)`, and declining `tolerance × DECLINING`. A sample
gets what costs least on average. So a low tolerance declines or backs off, and a high one names the best label.
Where samples have several labels, a further answer must cost less than `tolerance`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from labelgraph.reasoning.candidates import Doubles
from labelgraph.reasoning.exclusions import exclusive_groups
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.pairs import Flags, Numbers, followed, places_of, rival_pairs

DECLINING, DECLINING_SEVERAL_LABELS = 2.0, 2.5
"""Above 1, a vague answer is worth more than its information alone. Both were chosen on validation rows."""
_LEAST_FURTHER = 0.1


@dataclass(frozen=True)
class Offers:
    """Each node is an answer for its row while `start < tolerance ≤ end`."""

    rows: Numbers
    nodes: Numbers
    chances: Doubles
    starts: Doubles
    ends: Doubles

    def at(self, tolerance: float, shape: tuple[int, int]) -> csr_array:
        """Samples × nodes: each answer's chance."""
        given = (self.starts < tolerance) & (tolerance <= self.ends)
        return csr_array((self.chances[given], (self.rows[given], self.nodes[given])), shape=shape)


def offers(hierarchy: Hierarchy, rows: Numbers, nodes: Numbers, chances: Doubles, single_label: bool) -> Offers:
    """The candidates come in order of row."""
    risks, vagueness = 1 - chances, chances * (1 - hierarchy.information[nodes])
    entries, starts, ends = _cheapest(rows, risks, vagueness, DECLINING if single_label else DECLINING_SEVERAL_LABELS)
    if not single_label:
        likely = np.flatnonzero((chances >= _LEAST_FURTHER) & (vagueness < 1))
        sure_from = risks[likely] / (1 - vagueness[likely])
        kept = without_rivals(hierarchy, rows[likely], nodes[likely], sure_from)
        likely, sure_from = likely[kept], sure_from[kept]
        first_sure = np.full(rows.max(initial=0) + 1, np.inf)
        np.minimum.at(first_sure, rows[likely], sure_from)
        ends = np.r_[
            np.minimum(ends, first_sure[rows[entries]]), _replaced_at(hierarchy, rows[likely], nodes[likely], sure_from)
        ]
        entries, starts = np.r_[entries, likely], np.r_[starts, sure_from]
    is_ever_given = starts < ends
    entries = entries[is_ever_given]
    return Offers(rows[entries], nodes[entries], chances[entries], starts[is_ever_given], ends[is_ever_given])


def _cheapest(rows: Numbers, risks: Doubles, vagueness: Doubles, declining: float) -> tuple[Numbers, Doubles, Doubles]:
    """Each row's cheapest entries as the tolerance grows: the lower envelope of `risk + tolerance × vagueness`."""
    count = rows.max(initial=0) + 1
    risk, slope, since = np.zeros(count), np.full(count, declining), np.zeros(count)
    pending = np.arange(len(rows))
    found, found_starts = [pending[:0]], [since[:0]]
    while len(pending := pending[vagueness[pending] < slope[rows[pending]]]):
        row = rows[pending]
        crossings = (risks[pending] - risk[row]) / (slope[row] - vagueness[pending])
        earliest = np.full(count, np.inf)
        np.minimum.at(earliest, row, crossings)
        is_next = crossings == earliest[row]
        row, firsts = np.unique(row[is_next], return_index=True)
        best = pending[is_next][firsts]
        risk[row], slope[row], since[row] = risks[best], vagueness[best], np.maximum(since[row], earliest[row])
        found.append(best)
        found_starts.append(since[row])
    entries, starts = np.concatenate(found), np.concatenate(found_starts)
    order = np.argsort(rows[entries], kind="stable")
    entries, starts = entries[order], starts[order]
    is_last = np.diff(rows[entries], append=-1) != 0
    return entries, starts, np.where(is_last, np.inf, np.roll(starts, -1))


def _replaced_at(hierarchy: Hierarchy, rows: Numbers, nodes: Numbers, starts: Doubles) -> Doubles:
    """For each entry, the first start of an entry below it in its row."""
    lower, above = followed(nodes, hierarchy.above)
    upper = places_of(rows[lower], above, rows, nodes)
    ends = np.full(len(nodes), np.inf)
    np.minimum.at(ends, upper[upper >= 0], starts[lower[upper >= 0]])
    return ends


def without_rivals(hierarchy: Hierarchy, rows: Numbers, nodes: Numbers, turns: Doubles) -> Flags:
    """The entries that stay if each, in its turn, must break no declared exclusion with those that stayed before."""
    groups = exclusive_groups(hierarchy.graph)
    stays = np.ones(len(nodes), bool)
    if not groups.nnz:
        return stays
    entries, implied = followed(nodes, hierarchy.implies)
    first, second = (entries[side] for side in rival_pairs(rows[entries], implied, groups))
    stays[first[first == second]] = False
    rank = np.argsort(np.argsort(turns, kind="stable"))
    earlier = np.where(rank[first] < rank[second], first, second)
    later = first + second - earlier
    while (is_open := stays[earlier] & stays[later]).any():
        earlier, later = earlier[is_open], later[is_open]
        stays[later[~np.isin(earlier, later)]] = False
    return stays
