"""The pixels of a skeleton, as a graph."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph


def neighbours(y: np.ndarray, x: np.ndarray) -> sparse.csr_array:
    """Links between touching pixels, given in reading order, without the diagonals that only cut a corner."""
    row = int(x.max()) + 2
    places = y.astype(np.int64) * row + x

    def number(step: int) -> np.ndarray:
        at = np.searchsorted(places, places + step).clip(max=len(places) - 1)
        return np.where(places[at] == places + step, at, -1)

    east, south, west = number(1), number(row), number(-1)
    south_east = np.where((east < 0) & (south < 0), number(row + 1), -1)
    south_west = np.where((west < 0) & (south < 0), number(row - 1), -1)
    ends = np.stack([east, south, south_east, south_west])
    starts = np.nonzero(ends >= 0)[1]
    links = sparse.csr_array((np.ones(len(starts)), (starts, ends[ends >= 0])), shape=(len(y), len(y)))
    return links + links.T


def _among(links: sparse.csr_array, chosen: np.ndarray) -> sparse.csr_array:
    """Only the links whose ends are both chosen."""
    keep = sparse.diags_array(chosen.astype(float))
    return keep @ links @ keep


def branches(links: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each point's branch between junctions, and each branch's count of points."""
    branch = csgraph.connected_components(_among(links, links.sum(1) <= 2), directed=False)[1]
    return branch, np.bincount(branch)
