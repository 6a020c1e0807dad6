"""Intervals for any function of a 2×2 table, from draws of Dirichlet(counts + ½).

Every metric is a ratio, so each cell is an independent gamma variate that needs no normalising. A cell's draws depend
on its count alone, which lets all the tables of a run share them.
"""

from functools import lru_cache

import numpy as np

from . import Array
from .codes import PIECE
from .counts import Counts
from .estimate import seeded
from .intervals import Bounds
from .metrics import Formula

PRIOR = 0.5
# Draws for each table. With very many tables they share a budget, down to the fewest.
DRAWS, FEWEST_DRAWS, DRAWS_IN_ALL = 4000, 1000, 400_000
# Counts this close in ratio take the same draws, each scaled to its own mean. A width is then off by under 0.5%,
# which is a quarter of the draws' own error.
LIKE_COUNTS = 1.02
KEPT_DRAWS = 1024


def bounds(formula: Formula, counts: Counts, tail: float) -> Bounds:
    shapes = counts.cells + PRIOR
    steps = np.rint(np.log(shapes / PRIOR) / np.log(LIKE_COUNTS)).astype(int)
    tables = shapes.shape[1]
    draws = min(max(DRAWS_IN_ALL // tables, FEWEST_DRAWS), DRAWS)
    edge, size, found = int(tail * draws), PIECE // draws, np.empty((tables, 2))
    for start in range(0, tables, size):
        piece = slice(start, start + size)
        cells = np.array(
            [[_unit_draws(cell, step)[:draws] for step in steps[cell, piece].tolist()] for cell in range(4)]
        )
        cells *= shapes[:, piece, None]
        found[piece] = np.sort(formula(Counts(*cells)))[:, [edge, -1 - edge]]
    return found[:, 0], found[:, 1]


@lru_cache(KEPT_DRAWS)
def _unit_draws(cell: int, step: int) -> Array:
    shape = PRIOR * LIKE_COUNTS**step
    return seeded(cell).standard_gamma(shape, DRAWS) / shape
