"""The functions of the stages that take usages from the index. Each imports what is heavy itself."""

from pathlib import Path

import numpy as np

from raysem.change.examples import example
from raysem.change.samples import Sighting, Surroundings, write_samples, write_surroundings
from raysem.change.vocabulary import is_word
from raysem.corpus.counts import SURVEY, TIMELINE, Survey
from raysem.files import read_json, write_json
from raysem.pipeline.change.index_jobs import DIVISION, PERIODS, Divided
from raysem.pipeline.stages import Job, versioned
from raysem.senses.turnover import Turnover, is_respelt, new_and_gone

TURNOVER = "turnover.json"
EXAMPLES = 5


@versioned(4)
def draw_samples(
    job: Job,
    survey: Path,
    eras: list[Path],
    sentences: list[Path],
    division: Path,
    tables: list[Path],
    files: Path,
    embedded: Path | None,
    targets: list[str],
    controls: list[str],
    most: int | None,
    brief: list[str],
    few: int | None,
    reach: int,
    seed: int,
) -> None:
    """A folder of samples for `targets`, and one for `controls`. The words in `brief` get a `few` usages a period.

    `embedded` are the targets' samples of a first look.
    """
    from pyarrow import parquet

    from raysem.change.sampling import Drawing, draw, occurrences
    from raysem.corpus.concordance import as_written
    from raysem.corpus.era import EraText
    from raysem.corpus.passages import Passages
    from raysem.corpus.survey import Words

    words, counts = Words(survey), Survey.read(survey / SURVEY)
    sources = parquet.read_table(division / DIVISION, columns=["period", "name", "date"])
    plain = counts.capitals == "names" and not words.targets
    whole = () if words.targets else {form.replace("-", "") for forms in counts.forms.values() for form in forms}
    samples: dict[str, list[Sighting]] = {word: [] for word in [*targets, *controls]}
    around: dict[str, list[Surroundings]] = {word: [] for word in samples}
    numbers: dict[int, int] = {}
    for number, era in enumerate(map(EraText, eras)):
        found = occurrences(era, words, list(samples), without_capital=plain, but=words.as_names.get(number))
        each = draw(era, words, found, Drawing(most, reach, seed, whole, dict.fromkeys(brief, few)))
        drawn = [(word, own) for word, usages in each.items() for own in usages]
        written = as_written(era, [(own.place, own.length) for _, own in drawn], sentences)
        of_passages = sources.take(np.array([own.passage for own in written], int)).to_pylist()
        for (word, (*_, view)), own, source in zip(drawn, written, of_passages, strict=True):
            samples[word].append(Sighting(own.usage, view, *source.values()))
            around[word].append(Surroundings(own.before, own.after, numbers.setdefault(own.passage, len(numbers))))
    for number, (group, earlier) in enumerate(((targets, embedded), (controls, None))):
        write_samples(job.out / str(number), {word: samples[word] for word in group}, earlier)
    source, described, _ = read_json(files)
    columns = Passages.read(tables, described, source).columns_of(np.array(list(numbers), int))
    write_surroundings(job.out / "0", {word: around[word] for word in targets}, columns)


@versioned(2)
def turnover(
    job: Job, survey: Path, eras: list[Path], sentences: list[Path], division: Path, least: int, alpha: float
) -> None:
    """Of the targets, or else of all words but names. Each gets its first usage, its last, and a few in between."""
    import pandas as pd

    from raysem.change.sampling import occurrences
    from raysem.corpus.concordance import as_written
    from raysem.corpus.era import EraText
    from raysem.corpus.spacing import written_apart
    from raysem.corpus.survey import Words

    words, counts, sources = Words(survey), Survey.read(survey / SURVEY), pd.read_parquet(division / DIVISION)
    names = set(counts.names)
    wanted = list(words.targets) or [word for word in counts.words if is_word(word) and word not in names]
    found, order = new_and_gone(counts, wanted, least, alpha), sources["order"].to_numpy()
    apart = written_apart({word: counts.forms[word] for word, _ in found}, words.spellings, list(map(EraText, eras)))
    found = [(word, verdict) for word, verdict in found if not is_respelt(counts, word, verdict, apart[word])]
    usages: dict[str, list[tuple[int, Sighting]]] = {word: [] for word, _ in found}
    for era in map(EraText, eras):
        chosen = []
        for word, (places, lengths) in occurrences(era, words, list(usages), without_capital=False).items():
            dates = order[era.stretches["passage"][era.stretch_at(places)]]
            in_time = np.lexsort((places, era.period_at(places), dates))
            chosen += [(word, (places[n], lengths[n])) for n in _spread(in_time.tolist())]
        written = as_written(era, [span for _, span in chosen], sentences)
        of_passages = sources.iloc[[own.passage for own in written]].itertuples()
        for (word, _), own, row in zip(chosen, written, of_passages, strict=True):
            usages[word].append((row.order, Sighting(own.usage, own.usage, row.period, row.name, row.date)))
    totals, periods = counts.by_period(survey / TIMELINE, usages), Divided(*read_json(division / PERIODS)).periods
    listed = []
    for word, verdict in found:
        shown = _spread([own for _, own in sorted(usages[word], key=lambda own: own[0])])
        first, last = (own.date or periods[own.period] for own in (shown[0], shown[-1]))
        examples = list(map(example, shown))
        listed.append(
            Turnover(word=word, verdict=verdict, counts=totals[word], first=first, last=last, examples=examples)
        )
    write_json(job.out / TURNOVER, listed)


def _spread[Item](items: list[Item]) -> list[Item]:
    """A few, with the first and the last."""
    return [items[round(n)] for n in np.linspace(0, len(items) - 1, min(EXAMPLES, len(items)))]
