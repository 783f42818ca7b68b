"""The functions of the stages that index a text and read from the index. Each imports what is heavy itself."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from raysem.change.examples import example
from raysem.change.samples import Sighting, Surroundings, write_samples, write_surroundings
from raysem.change.sgns import sgns_word
from raysem.change.vocabulary import is_word
from raysem.corpus.counts import SURVEY, TIMELINE, Survey
from raysem.corpus.formats import passages
from raysem.corpus.records import Passage
from raysem.data.records import Dividing, Layout
from raysem.data.targets import bare
from raysem.files import read_json, write_json
from raysem.pipeline.stages import FOUND, Job, versioned
from raysem.senses.turnover import Turnover, new_and_gone

DIVISION, PERIODS, LEMMAS, TURNOVER = "division.parquet", "periods.json", "lemmas.arrow", "turnover.json"
EXAMPLES = 5
SGNS_LINE, ENCODER_LINE = 1000, 24
"""The most words on a line of the texts that SGNS and the encoders learn from."""
READERS = 2
"""The version of every format's reader."""

Item = TypeVar("Item")


class Divided(NamedTuple):
    """What the driver knows of a division. `shards` are those that hold some of each era."""

    periods: list[str]
    eras: list[str]
    shards: list[list[int]]
    are_groups: bool
    notes: list[str]


def _passages(root: Path, names: list[str], layout: Layout, text_column: str | None) -> Iterator[tuple[str, Passage]]:
    return ((name, passage) for name in names for passage in passages(root / name, layout, text_column))


@versioned([1, READERS])
def cut_file(job: Job, root: Path, names: list[str], layout: Layout, text_column: str | None, size: int) -> None:
    from raysem.corpus.shard import write_pieces

    write_json(job.out / FOUND, write_pieces(job.out, _passages(root, names, layout, text_column), size))


@versioned([1, READERS])
def index_shard(job: Job, root: Path, names: list[str], layout: Layout, text_column: str | None) -> None:
    """With no `names`, `root` is a piece of a large file."""
    from raysem.corpus.shard import read_piece, write_shard

    own = list(_passages(root, names, layout, text_column)) if names else read_piece(root)
    write_json(job.out / FOUND, write_shard(job.out, own))


@versioned(1)
def lexicon(job: Job, forms: list[Path], language: str, exact: bool) -> None:
    from raysem.corpus.lexicon import write_lexicon

    write_lexicon(job.out, forms, language, exact=exact)


@versioned(1)
def lemmatise(job: Job, lexicon: Path) -> None:
    from raysem.corpus.lexicon import write_lemmas

    write_lemmas(job.out / LEMMAS, lexicon)


@versioned(2)
def divide_text(job: Job, tables: list[Path], files: Path, how: Dividing, lines: bool) -> None:
    """`files` has the text's name, what is known of each file, and each shard's part if the parts are the periods."""
    from pyarrow import parquet

    from raysem.corpus.division import divide
    from raysem.corpus.passages import Passages

    source, described, parts = read_json(files)
    shards = np.repeat(np.arange(len(tables)), [parquet.read_metadata(table).num_rows for table in tables])
    found = divide(Passages.read(tables, described, source), how, parts and np.array(parts)[shards], lines=lines)
    parquet.write_table(found.table.append_column("shard", [shards]), job.out / DIVISION)
    held = [np.unique(shards[found.table["era"].to_numpy() == era]).tolist() for era in range(len(found.eras))]
    write_json(job.out / PERIODS, Divided(found.periods, found.eras, held, found.are_groups, found.notes))


@versioned(1)
def era_text(job: Job, division: Path, tokens: list[Path], lexicon: Path, number: int, keep_repeats: bool) -> None:
    from pyarrow import parquet

    from raysem.corpus.era import write_era

    table = parquet.read_table(division / DIVISION, columns=["era", "period", "document", "shard"])
    shards = dict(zip(Divided(*read_json(division / PERIODS)).shards[number], tokens, strict=True))
    write_era(job.out, number, table, shards, lexicon, keep_repeats=keep_repeats)


@versioned(2)
def survey_words(
    job: Job,
    lexicon: Path,
    lemmas: Path | None,
    eras: list[Path],
    targets: dict[str, list[str]],
    periods: int,
    exact: bool,
) -> None:
    from raysem.corpus.era import EraText
    from raysem.corpus.survey import write_survey

    write_survey(job.out, lexicon, lemmas, list(map(EraText, eras)), targets, periods=periods, exact=exact)


@versioned(2)
def training_texts(job: Job, survey: Path, era: Path, published: list[Path]) -> None:
    """`words.txt` for SGNS, and `text.txt` for encoders. A published corpus's sentences reach those as they are."""
    from raysem.corpus.concordance import written_sentences
    from raysem.corpus.era import EraText
    from raysem.corpus.survey import Words
    from raysem.corpus.words import join_words

    words, text = Words(survey), EraText(era)
    names = np.array([sgns_word(name) for name in words.names.tolist()], object)[words.numbers]
    for target, forms in words.targets.items():  # A form may be that of two targets, as of head_nn and head_vb.
        shared = [form for form in forms if sgns_word(target) not in names[form].split()]
        names[shared] += f" {sgns_word(target)}"
    names = np.r_[names, [*map(sgns_word, words.phrases), ""]]
    labelled = {target: bare(target) for target in words.targets if bare(target) != target}
    sentences = (sentence for shard in published for sentence in written_sentences(shard))
    lines = {
        "words.txt": map(" ".join, words.joined(text).pieces(names, SGNS_LINE)),
        "text.txt": (
            " ".join(labelled.get(word, word) for word in own.split()) if "_" in own else own for own in sentences
        )
        if published
        else map(join_words, text.pieces(words.spellings.to_numpy(object), ENCODER_LINE)),
    }
    for name, own in lines.items():
        with (job.out / name).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in own)


@versioned(3)
def draw_samples(
    job: Job,
    survey: Path,
    eras: list[Path],
    sentences: list[Path],
    division: Path,
    tables: list[Path],
    files: Path,
    targets: list[str],
    controls: list[str],
    most: int | None,
    reach: int,
    seed: int,
) -> None:
    """A folder of samples for `targets`, and one for `controls`."""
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
    for era in map(EraText, eras):
        found = occurrences(era, words, list(samples), without_capital=plain)
        drawn = [
            (word, *own)
            for word, usages in draw(era, words, found, Drawing(most, reach, seed, whole)).items()
            for own in usages
        ]
        written = as_written(era, *(np.array([own[n] for own in drawn], int) for n in (1, 2)), sentences)
        of_passages = sources.take(np.array([own.passage for own in written], int)).to_pylist()
        for (word, *_, view), own, source in zip(drawn, written, of_passages, strict=True):
            samples[word].append(Sighting(own.usage, view, *source.values()))
            around[word].append(Surroundings(own.before, own.after, numbers.setdefault(own.passage, len(numbers))))
    for number, group in enumerate((targets, controls)):
        write_samples(job.out / str(number), {word: samples[word] for word in group})
    source, described, _ = read_json(files)
    columns = Passages.read(tables, described, source).columns_of(np.array(list(numbers), int))
    write_surroundings(job.out / "0", {word: around[word] for word in targets}, columns)


@versioned(1)
def turnover(
    job: Job, survey: Path, eras: list[Path], sentences: list[Path], division: Path, least: int, alpha: float
) -> None:
    """Of the targets, or else of all words but names. Each gets its first usage, its last, and a few in between."""
    from pyarrow import parquet

    from raysem.change.sampling import occurrences
    from raysem.corpus.concordance import as_written
    from raysem.corpus.era import EraText
    from raysem.corpus.survey import Words

    words, counts, periods = (
        Words(survey),
        Survey.read(survey / SURVEY),
        Divided(*read_json(division / PERIODS)).periods,
    )
    sources, names = parquet.read_table(division / DIVISION).to_pandas(), set(counts.names)
    found = new_and_gone(
        counts, [*words.targets] or [w for w in counts.words if is_word(w) and w not in names], least, alpha
    )
    order, usages = sources["order"].to_numpy(), {word: list[tuple[tuple[int, int], Sighting]]() for word, _ in found}
    for era in map(EraText, eras):
        chosen = []
        for word, (places, lengths) in occurrences(era, words, list(usages), without_capital=False).items():
            dates = order[era.stretches["passage"][era.stretch_at(places)]]
            in_time = np.lexsort((places, dates, era.period_at(places)))
            chosen += [(word, places[n], lengths[n]) for n in _spread(in_time.tolist())]
        written = as_written(era, *(np.array([own[n] for own in chosen], int) for n in (1, 2)), sentences)
        of_passages = sources.iloc[[own.passage for own in written]].itertuples()
        for (word, *_), own, row in zip(chosen, written, of_passages, strict=True):
            when = row.order if row.order >= 0 else len(order), row.period
            usages[word].append((when, Sighting(own.usage, own.usage, row.period, row.name, row.date)))
    totals, listed = counts.by_period(survey / TIMELINE, usages), []
    for word, verdict in found:
        shown = _spread([own for _, own in sorted(usages[word], key=lambda own: own[0])])
        first, last = (own.date or periods[own.period] for own in (shown[0], shown[-1]))
        listed.append(
            Turnover(
                word=word, verdict=verdict, counts=totals[word], first=first, last=last, examples=[*map(example, shown)]
            )
        )
    write_json(job.out / TURNOVER, listed)


def _spread(items: list[Item]) -> list[Item]:
    """A few, with the first and the last."""
    return [items[round(n)] for n in np.linspace(0, len(items) - 1, min(EXAMPLES, len(items)))]
