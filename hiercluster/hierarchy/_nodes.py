"""A tree as linked objects, and the order of its leaves."""

import operator
from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster.hierarchy._merges import as_merges

_LANDMARKS = "_pickled_first"


class ClusterNode:
    """A node of a tree, as `to_tree` makes. Nodes compare by `dist`.

    Parameters
    ----------
    id : int
        An observation's index or, for the merge in row i of a linkage matrix, n + i.
    left, right : ClusterNode, optional
        Both children, or neither.
    dist : float
        The height of the merge.
    count : int
        The number of observations in a leaf. Other nodes add up their children's counts.
    """

    def __init__(
        self,
        id: int,
        left: "ClusterNode | None" = None,
        right: "ClusterNode | None" = None,
        dist: float = 0.0,
        count: int = 1,
    ) -> None:
        if id < 0 or dist < 0:
            raise ValueError(f"id and dist must be non-negative, not {id} and {dist}.")
        if count < 1:
            raise ValueError(f"count must be at least 1, not {count}.")
        if (left is None) != (right is None):
            raise ValueError("A node must have two children or none.")
        self.id = id
        self.left = left
        self.right = right
        self.dist = dist
        self.count: int = count if left is None or right is None else left.count + right.count

    def __lt__(self, node: "ClusterNode") -> bool:
        return self.dist < _height_of(node)

    def __gt__(self, node: "ClusterNode") -> bool:
        return self.dist > _height_of(node)

    def __eq__(self, node: object) -> bool:
        return self.dist == _height_of(node)

    def __getstate__(self) -> dict[str, Any]:
        landmarks = _landmarks_below(self)
        return {_LANDMARKS: landmarks, **vars(self)} if landmarks else vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self).pop(_LANDMARKS, None)

    def get_id(self) -> int:
        """Return the node's id."""
        return self.id

    def get_count(self) -> int:
        """Return the number of observations beneath the node."""
        return self.count

    def get_left(self) -> "ClusterNode | None":
        """Return the left child, or None for a leaf."""
        return self.left

    def get_right(self) -> "ClusterNode | None":
        """Return the right child, or None for a leaf."""
        return self.right

    def is_leaf(self) -> bool:
        """Tell whether the node has no children."""
        return self.left is None

    def pre_order(
        self, func: Callable[["ClusterNode"], Any] = operator.attrgetter("id")
    ) -> list[Any]:
        """Return ``func(leaf)``, by default its id, for each leaf from left to right."""
        results = []
        waiting: list[Any] = [self]
        while waiting:
            node = waiting.pop()
            while node.left is not None:
                waiting.append(node.right)
                node = node.left
            results.append(func(node))
        return results


@overload
def to_tree(Z: ArrayLike, rd: Literal[False] = False) -> ClusterNode: ...
@overload
def to_tree(Z: ArrayLike, rd: Literal[True]) -> tuple[ClusterNode, list[ClusterNode]]: ...
def to_tree(Z: ArrayLike, rd: bool = False) -> ClusterNode | tuple[ClusterNode, list[ClusterNode]]:
    """Turn a linkage matrix into linked `ClusterNode` objects.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    rd : bool
        Whether to return the list of all nodes too.

    Returns
    -------
    root : ClusterNode
        The last merge.
    nodes : list of ClusterNode
        Every node, indexed by id. It is returned only if `rd` is true.
    """
    merges = as_merges(Z)
    nodes = list(map(ClusterNode, range(merges.n)))
    for left, right, height in zip(*merges.children.T.tolist(), merges.heights, strict=True):
        node = ClusterNode(len(nodes), nodes[left], nodes[right])
        node.dist = height  # It may be negative, which the constructor refuses.
        nodes.append(node)
    return (nodes[-1], nodes) if rd else nodes[-1]


def leaves_list(Z: ArrayLike) -> NDArray[np.int32]:
    """Return the observations of the linkage matrix `Z` in dendrogram order, left to right."""
    leaves: NDArray[np.int32] = as_merges(Z).leaves().astype(np.int32)
    return leaves


def _height_of(node: object) -> float:
    if not isinstance(node, ClusterNode):
        raise ValueError(f"Can't compare a ClusterNode with {type(node).__name__}.")
    return node.dist


def _larger_child(node: Any) -> Any:
    return node.left if node.left.count >= node.right.count else node.right


def _landmarks_below(node: ClusterNode) -> list[ClusterNode]:
    """Descendants to pickle or copy before the node's children, deepest first.

    Both of those recurse until they meet a node that they have seen. Follow the larger children
    down: where the count falls through a multiple of 2**b, the landmarks are the nodes at which it
    has fallen by a further 4, 8, ... 2**b. As in a skip list, a logarithm then bounds the depth
    of the recursion, and nodes stay shared with whatever else is pickled beside them.
    """
    if node.left is None:
        return []
    below = _larger_child(node)
    count = int(node.count)
    bit = (count ^ int(below.count)).bit_length() - 1
    landmarks = []
    for step in range(2, bit + 1):  # Shorter falls are left to the recursion.
        floor = (count >> bit << bit) - (1 << step)
        while below.left is not None and (lower := _larger_child(below)).count >= floor:
            below = lower
        landmarks.append(below)
    return landmarks[::-1]
