"""Union-find over any hashable elements."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

Element = TypeVar("Element", bound=Hashable)


class DisjointSet(Generic[Element]):
    """A collection of elements, divided into subsets that can be merged.

    ``disjoint_set[x]`` is the element that stands for the subset of `x`. Iteration follows the
    order in which elements were added.

    Parameters
    ----------
    elements : iterable of hashable, optional
        The first elements, each in a subset of its own.

    Attributes
    ----------
    n_subsets : int
        The number of subsets.
    """

    def __init__(self, elements: Iterable[Element] | None = None) -> None:
        # Each element knows its subset's members, led by the one that stands for them. Merging
        # moves the smaller list, so an element moves at most log2(n) times.
        self._members: dict[Element, list[Element]] = {}
        self._arrival: dict[Element, int] = {}
        self.n_subsets = 0
        for element in () if elements is None else elements:
            self.add(element)

    def __iter__(self) -> Iterator[Element]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, x: object) -> bool:
        return x in self._members

    def __getitem__(self, x: Element) -> Element:
        return self._members[x][0]

    def add(self, x: Element) -> None:
        """Add `x` in a subset of its own, unless it is present."""
        if x not in self._members:
            self._arrival[x] = len(self._members)
            self._members[x] = [x]
            self.n_subsets += 1

    def merge(self, x: Element, y: Element) -> bool:
        """Merge the subsets of `x` and `y`, and tell whether they were apart.

        The larger subset's element stands for the union or, on equal sizes, the one added first.
        """
        members = self._members
        kept, moved = members[x], members[y]
        if kept is moved:
            return False
        if len(kept) < len(moved) or (
            len(kept) == len(moved) and self._arrival[moved[0]] < self._arrival[kept[0]]
        ):
            kept, moved = moved, kept
        kept += moved
        for element in moved:
            members[element] = kept
        self.n_subsets -= 1
        return True

    def connected(self, x: Element, y: Element) -> bool:
        """Tell whether `x` and `y` are in one subset."""
        return self._members[x] is self._members[y]

    def subset(self, x: Element) -> set[Element]:
        """Return the subset that holds `x`."""
        return set(self._members[x])

    def subset_size(self, x: Element) -> int:
        """Return the size of the subset that holds `x`."""
        return len(self._members[x])

    def subsets(self) -> list[set[Element]]:
        """Return every subset, in the order in which their earliest elements were added."""
        distinct = {id(members): members for members in self._members.values()}
        return [set(members) for members in distinct.values()]
