"""A hierarchy as an object."""

from hiercluster.tree._tree import Tree

__all__ = ["Tree"]
