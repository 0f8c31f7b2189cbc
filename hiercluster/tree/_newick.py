"""Newick text."""

import re
from typing import Any

import numpy as np

from hiercluster.hierarchy._merges import Merges

# Unquoted, an underscore stands for a space. Some readers take =, quotes and braces as syntax.
_BARE = re.compile(r"""[^\s()\[\]':;,_="{}]+|[^\s()\[\]':;,]*\\""")
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_ESCAPE_OR_QUOTE = re.compile(r"\\.?|'")


def newick(merges: Merges, labels: list[Any] | None) -> str:
    n, starts = merges.n, merges.starts()
    heights = np.concatenate([np.zeros(n), merges.heights])
    lengths = np.zeros(2 * n - 1)
    lengths[merges.children] = merges.heights[:, None] - heights[merges.children]

    # A leaf opens the brackets of the nodes that start with it, and a node closes its own.
    names = map(str, range(n)) if labels is None else map(_quoted, map(str, labels))
    brackets = np.bincount(starts[n:], minlength=n)[starts[:n]].tolist()
    heads = [f",{'(' * count}{name}" for count, name in zip(brackets, names, strict=True)]
    heads += [")"] * (n - 1)
    post_order = (starts + merges.sizes).argsort(kind="stable")[:-1]
    nodes = zip(post_order.tolist(), lengths[post_order].tolist(), strict=True)
    return "".join([f"{heads[node]}:{length!r}" for node, length in nodes])[1:] + ");"


def _quoted(name: str) -> str:
    if _BARE.fullmatch(name):
        return name
    # Biopython lets a backslash escape a quote. So such a quote is not doubled, and a space keeps
    # a final backslash from escaping the closing one.
    text = _ESCAPE_OR_QUOTE.sub(
        lambda match: {"'": "''", "\\": "\\ "}.get(match[0], match[0]), _LINE_BREAK.sub(" ", name)
    )
    return f"'{text}'"
