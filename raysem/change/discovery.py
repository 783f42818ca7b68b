"""Ranking a whole vocabulary: which words are examined, and what stands in for those that are not."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import median

from raysem.change.assessment import Assessment, Measured
from raysem.change.blend import Blend, Scores
from raysem.change.vocabulary import beyond_frequency


def candidates(screen: Scores, sgns: Scores | None, frequencies: Mapping[str, float], count: int) -> list[str]:
    """The words that look most changed to the screens given."""
    parts = ({"screen": screen} if screen else {}) | ({"sgns": beyond_frequency(sgns, frequencies)} if sgns else {})
    ranking = Blend(parts, {"sgns": 0.0} if screen else None).ranking(dict.fromkeys(parts, 1))
    return sorted(ranking, key=lambda word: (-ranking[word], word))[:count]


def over_vocabulary(
    data: Measured, screen: Scores, frequencies: Mapping[str, float], controls: Collection[str]
) -> Measured:
    """For the words that have `frequencies`. SGNS is corrected for frequency, which leaves it no interval.

    In the other parts, a word that was not examined counts with the median of the controls.
    """
    parts, typical = dict(data.parts), {}
    for part, scores in data.parts.items():
        if part == "sgns":
            parts[part] = beyond_frequency(_only(scores, frequencies), frequencies)
            typical[part] = 0.0
        else:
            typical[part] = median((_only(scores, controls) or scores).values() or [0])
    lows, highs = ({part: own for part, own in ends.items() if part != "sgns"} for ends in (data.lows, data.highs))
    return replace(data, parts=parts | {"screen": _only(screen, frequencies)}, lows=lows, highs=highs, typical=typical)


def senses_first(ranking: Assessment, of_sense: Collection[str]) -> Assessment:
    """The words whose change is one of sense go ahead of all others, by as many ranks as there are words."""
    raised = (
        {word: rank + len(ranking.ranking) * (word in of_sense) for word, rank in ranks.items()}
        for ranks in (ranking.ranking, ranking.lows, ranking.highs)
    )
    return replace(ranking, ranking=next(raised), lows=next(raised), highs=next(raised))


def _only(scores: Scores, words: Collection[str]) -> dict[str, float]:
    return {word: scores[word] for word in words if word in scores}
