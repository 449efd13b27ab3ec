"""Merges neighbouring regions, the weakest border first."""

import heapq
from collections.abc import Callable, Iterator


def merges[Border](
    first: dict[tuple[int, int], Border],
    strength: Callable[[int, int, Border], float],
    joined: Callable[[Border, Border], Border],
    slack: float,
) -> Iterator[tuple[int, int, Border, float]]:
    """Each merge in turn: the region that stays, the one that it takes in, their border and its strength.

    `first` holds the border of each pair that touches. The caller updates whatever `strength` reads of the region that
    stays before it asks for the next merge. A border that has grown stronger by more than `slack` waits its turn again.
    """
    borders: dict[int, dict[int, Border]] = {region: {} for pair in first for region in pair}
    for (a, b), border in first.items():
        borders[a][b] = borders[b][a] = border
    queue = sorted((strength(a, b, border), a, b) for (a, b), border in first.items())
    while queue:
        queued, a, b = heapq.heappop(queue)
        if b not in borders[a]:
            continue
        if (now := strength(a, b, borders[a][b])) > queued + slack:
            heapq.heappush(queue, (now, a, b))
            continue
        if len(borders[a]) < len(borders[b]):
            a, b = b, a
        del borders[b][a]
        yield a, b, borders[a].pop(b), now
        for other, border in borders[b].items():
            del borders[other][b]
            if other in borders[a]:
                border = joined(borders[a][other], border)
            borders[a][other] = borders[other][a] = border
            heapq.heappush(queue, (strength(a, other, border), a, other))
        borders[b] = {}
