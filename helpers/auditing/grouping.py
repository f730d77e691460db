"""Joining links into groups: if A goes with B, and B with C, all three are one group."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Member = TypeVar("Member", bound=Hashable)


def joined(links: Iterable[Sequence[Member]]) -> list[list[Member]]:
    """Return the groups, and the members of each, in the order in which they first appear."""
    leader_of: dict[Member, Member] = {}

    def leader(member: Member) -> Member:
        while leader_of.setdefault(member, member) != member:
            leader_of[member] = leader_of[leader_of[member]]  # shortens the way for next time
            member = leader_of[member]
        return member

    for members in links:
        for member in members:
            first = leader(members[0])
            leader_of[leader(member)] = first
    groups = defaultdict(list)
    for member in leader_of:
        groups[leader(member)].append(member)
    return list(groups.values())
