"""Joining links into groups: if A goes with B, and B with C, all three are one group."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Member = TypeVar("Member", bound=Hashable)


def joined(links: Iterable[Sequence[Member]]) -> list[list[Member]]:
    """Return the groups, and the members of each, in the order in which they first appear."""
    from scipy.cluster.hierarchy import DisjointSet  # here, since it is slow to import

    sets = DisjointSet()
    for members in links:
        for member in members:
            sets.add(member)
            sets.merge(members[0], member)
    groups: dict[Member, list[Member]] = {}
    for member in sets:
        groups.setdefault(sets[member], []).append(member)
    return list(groups.values())
