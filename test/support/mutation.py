"""JSON documents and texts with something wrong in them."""

import math
import re

from hypothesis import strategies as st

ODD = (None, True, 0, -1, 1, 2, 1e-300, 1e9, 1e308, 10**400, math.nan, math.inf, '', 'linear', '0')
ODD_VALUES = st.sampled_from(ODD) | st.builds(list) | st.builds(dict) | st.builds(lambda: [[1]])
ODD_WORDS = st.sampled_from(
    ['', 'nan', '-1', '0', '1e308', '9' * 30, '[]', '[[1]]', '{a: [b]}', '"\\0"', '"\\ud800"', '*a',
     '\n', '\t', '\0', ',', ';', ':', '"', '#', '---', '..', '\xb2', '\u2028']
)  # fmt: skip


def mutated(document, draws):
    """Replace or remove one to three values, at any depth. Changes the document in place."""
    root = [document]
    for _ in range(draws.draw(st.integers(1, 3))):
        parent, key = draws.draw(st.sampled_from(list(_places(root))))
        if parent is root or draws.draw(st.integers(0, 3)):
            parent[key] = draws.draw(ODD_VALUES)
        else:
            del parent[key]
    return root[0]


def garbled(text, draws):
    """Replace one to three words or signs."""
    parts = re.findall(r'[\w.+-]+|\W', text)
    for _ in range(draws.draw(st.integers(1, 3))):
        parts[draws.draw(st.integers(0, len(parts) - 1))] = draws.draw(ODD_WORDS)
    return ''.join(parts)


def _places(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])
