"""In what way one word changed: its groups of usages, its most telling sentences, and its path over time."""

import math
from collections import Counter
from collections.abc import Container, Sequence
from itertools import compress
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from raysem.change.distances import Vectors, euclidean, unit
from raysem.change.measures import MOST_COMPARED, rows_of
from raysem.change.samples import Sighting

MOST_CLUSTERS = 5
EXAMPLES = 4
REACH = 160
"""Characters that an example shows on each side of the word."""


class Example(TypedDict):
    before: str
    word: str
    after: str
    source: str


class Cluster(TypedDict):
    shares: list[float | None]
    words: list[str]
    examples: list[Example]


class Explanation(TypedDict, total=False):
    """What the report shows of a word. Each key reaches words.json and the page as it is.

    `map` places each usage on the first two principal components, as (x, y, period, cluster). `path` and `turn` are
    there with more than two periods.
    """

    usages: list[int]
    clusters: list[Cluster]
    examples: list[list[Example]]
    map: list[list[int]]
    path: list[float | None]
    turn: int


def explain(
    sample: Sequence[Sighting], vectors: NDArray[np.float32], periods: int, stop_words: Container[str]
) -> Explanation:
    rows = np.concatenate([rows_of(sample, period)[: 2 * MOST_COMPARED // periods] for period in range(periods)])
    sample, units = [sample[row] for row in rows], unit(vectors[rows])
    distances, period = euclidean(units, units), np.array([sighting.period for sighting in sample])
    np.fill_diagonal(distances, 0)
    cluster = clusters(distances)
    words = [_context_words(sighting, stop_words) for sighting in sample]
    groups: list[Cluster] = []
    for inside in (cluster == number for number in range(cluster.max() + 1)):
        central = np.flatnonzero(inside)[distances[inside][:, inside].sum(1).argsort()[:2]]
        groups.append(
            {
                "shares": [float(inside[period == n].mean()) if n in period else None for n in range(periods)],
                "words": _key_words(words, inside),
                "examples": [_example(sample[row]) for row in central],
            }
        )
    found: Explanation = {
        "usages": np.bincount(period, minlength=periods).tolist(),
        "clusters": groups,
        "examples": [[_example(sample[row]) for row in _telling(sample, units, period == n)] for n in range(periods)],
        "map": np.column_stack([_plane(units), period, cluster]).tolist(),
    }
    return found | path(units, period, periods) if periods > 2 else found


def clusters(distances: Vectors) -> NDArray[np.int64]:
    """Ward's clusters, as many as give the best silhouette, numbered from the largest."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform
    from sklearn.metrics import silhouette_score

    tree = linkage(squareform(distances, checks=False), "ward")
    cuts = [fcluster(tree, count, "maxclust") - 1 for count in range(2, min(MOST_CLUSTERS, len(distances) // 5) + 1)]
    if not (cuts := [cut for cut in cuts if cut.any()]):
        return np.zeros(len(distances), np.int64)
    best = max(cuts, key=lambda cut: silhouette_score(distances, cut, metric="precomputed"))
    return np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best]


def path(units: Vectors, period: NDArray[np.int64], periods: int) -> Explanation:
    """Each period's place on the line from the first (0) to the last (1), and the period that best splits them."""
    start, end = units[period == 0].mean(0), units[period == periods - 1].mean(0)
    along = (units - start) @ (end - start) / max(np.square(end - start).sum(), 1e-12)

    def contrast(turn: int) -> float:
        before, after = units[period < turn], units[period >= turn]
        return float(len(before) * len(after) * np.square(before.mean(0) - after.mean(0)).sum())

    places = [float(along[period == n].mean()) if n in period else None for n in range(periods)]
    return {"path": places, "turn": max(np.unique(period)[1:].tolist(), key=contrast)}


def _telling(sample: Sequence[Sighting], units: Vectors, inside: NDArray[np.bool_]) -> list[int]:
    """Usages that are most like their own period's and least like the others'. No two share a document or a phrase."""
    if not inside.any():
        return []
    own = (units[inside].sum(0) - units[inside]) / max(inside.sum() - 1, 1)
    margins = np.einsum("ij,ij->i", units[inside], own - units[~inside].mean(0))
    best, seen = [], set[object]()
    for row in np.flatnonzero(inside)[np.argsort(-margins)]:
        usage = sample[row].view
        phrase = (*usage.before.lower().split()[-1:], "", *usage.after.lower().split()[:1])
        if seen.isdisjoint(marks := {sample[row].source, phrase}):
            best.append(row)
            seen |= marks
    return best[:EXAMPLES]


def _plane(units: Vectors) -> NDArray[np.int64]:
    """From −100 to 100."""
    from sklearn.utils.extmath import randomized_svd

    left, values, _ = randomized_svd(units - units.mean(0), 2, n_iter=3, random_state=0)
    points = np.pad(left * values, [(0, 0), (0, 2 - len(values))])
    return (100 * points / max(np.abs(points).max(), 1e-12)).round().astype(np.int64)


def _context_words(sighting: Sighting, stop_words: Container[str]) -> list[str]:
    usage = sighting.view
    near = usage.before.lower().split()[-5:] + usage.after.lower().split()[:5]
    return [word for word in dict.fromkeys(near) if word not in stop_words and len(word) > 1]


def _key_words(words: Sequence[list[str]], inside: NDArray[np.bool_]) -> list[str]:
    own, others = (Counter(word for near in compress(words, rows) for word in near) for rows in (inside, ~inside))
    odds = ((~inside).sum() + 1) / inside.sum()
    scores = {word: count * math.log(count * odds / (others[word] + 0.5)) for word, count in own.items() if count > 1}
    return [word for word in sorted(scores, key=scores.__getitem__, reverse=True)[:6] if scores[word] > 0]


def _example(sighting: Sighting) -> Example:
    before, after = sighting.usage.before, sighting.usage.after
    return {
        "before": before if len(before) <= REACH else "… " + before[-REACH:].partition(" ")[2],
        "word": sighting.usage.target,
        "after": after if len(after) <= REACH else after[:REACH].rpartition(" ")[0] + " …",
        "source": ", ".join(filter(None, (sighting.date, sighting.document))),
    }
