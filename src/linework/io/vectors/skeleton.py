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


def among(links: sparse.csr_array, chosen: np.ndarray) -> sparse.csr_array:
    """Only the links whose ends are both chosen."""
    keep = sparse.diags_array(chosen.astype(float))
    return keep @ links @ keep


def branches(links: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each point's branch between junctions, and each branch's count of points."""
    branch = csgraph.connected_components(among(links, links.sum(1) <= 2), directed=False)[1]
    return branch, np.bincount(branch)


def rows(links: sparse.csr_array) -> list[np.ndarray]:
    """The points of each piece of a graph without junctions, in order along it."""
    count, piece = csgraph.connected_components(links, directed=False)
    by_piece = np.lexsort((links.sum(1), piece))
    bounds = np.searchsorted(piece[by_piece], np.arange(count))
    starts, opened = by_piece[bounds], links.copy()
    rings = starts[links.sum(1)[starts] == 2]
    opened.data[opened.indptr[rings]] = 0  # cutting one link opens a ring
    opened.eliminate_zeros()
    distance = csgraph.dijkstra(opened, indices=starts, min_only=True)
    return np.split(np.lexsort((distance, piece)), bounds[1:])
