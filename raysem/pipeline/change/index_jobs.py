"""The functions of the stages that index a text and read from the index. Each imports what is heavy itself."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from raysem.change.samples import Sighting, write_samples
from raysem.change.sgns import sgns_word
from raysem.corpus.counts import SURVEY, Survey
from raysem.corpus.formats import passages
from raysem.corpus.records import Passage
from raysem.data.records import ColumnNames, Layout
from raysem.data.targets import bare
from raysem.files import read_json, write_json
from raysem.pipeline.stages import FOUND, Job, versioned

DIVISION, PERIODS, LEMMAS = "division.parquet", "periods.json", "lemmas.arrow"
SGNS_LINE, ENCODER_LINE = 1000, 24
"""The most words on a line of the texts that SGNS and the encoders learn from."""
READERS = 1
"""The version of every format's reader."""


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


@versioned(1)
def divide_text(
    job: Job, tables: list[Path], files: Path, periods: list[str] | None, columns: ColumnNames, lines: bool
) -> None:
    """`files` has the text's name, what is known of each file, and each shard's part if the parts are the periods."""
    import pyarrow as pa
    from pyarrow import dataset, parquet

    from raysem.corpus.division import Passages, divide

    source, described, parts = read_json(files)
    each = [parquet.read_metadata(table) for table in tables]
    schema = pa.unify_schemas([own.schema.to_arrow_schema() for own in each])
    shards = np.repeat(np.arange(len(tables)), [own.num_rows for own in each])
    found = Passages(dataset.dataset(list(map(str, tables)), schema), described, source)
    names, table, notes = divide(found, periods, columns, parts and np.array(parts)[shards], lines=lines)
    parquet.write_table(table.append_column("shard", [shards]), job.out / DIVISION)
    numbers = table["period"].to_numpy()
    held = [(name, np.unique(shards[numbers == number]).tolist()) for number, name in enumerate(names)]
    write_json(job.out / PERIODS, {"shards": held, "notes": notes})


@versioned(2)
def period_text(job: Job, division: Path, tokens: list[Path], lexicon: Path, number: int, keep_repeats: bool) -> None:
    from pyarrow import parquet

    from raysem.corpus.period import write_period

    table = parquet.read_table(division / DIVISION, columns=["period", "document", "shard"])
    shards = dict(zip(read_json(division / PERIODS)["shards"][number][1], tokens, strict=True))
    write_period(job.out, number, table, shards, lexicon, keep_repeats=keep_repeats)


@versioned(1)
def survey_words(
    job: Job, lexicon: Path, lemmas: Path | None, periods: list[Path], targets: dict[str, list[str]], exact: bool
) -> None:
    from raysem.corpus.period import PeriodText
    from raysem.corpus.survey import write_survey

    write_survey(job.out, lexicon, lemmas, list(map(PeriodText, periods)), targets, exact=exact)


@versioned(1)
def training_texts(job: Job, survey: Path, period: Path, published: list[Path]) -> None:
    """`words.txt` for SGNS, and `text.txt` for encoders. A published corpus's sentences reach those as they are."""
    from raysem.corpus.concordance import written_sentences
    from raysem.corpus.period import PeriodText
    from raysem.corpus.survey import Words
    from raysem.corpus.words import join_words

    words, text = Words(survey), PeriodText(period)
    names = np.array([sgns_word(name) for name in words.names.tolist()], object)[words.numbers]
    for target, forms in words.targets.items():  # A form may be that of two targets, as of head_nn and head_vb.
        shared = [form for form in forms if sgns_word(target) not in names[form].split()]
        names[shared] += f" {sgns_word(target)}"
    labelled = {target: bare(target) for target in words.targets if bare(target) != target}
    sentences = (sentence for shard in published for sentence in written_sentences(shard))
    lines = {
        "words.txt": map(" ".join, text.pieces(names, SGNS_LINE)),
        "text.txt": (
            " ".join(labelled.get(word, word) for word in own.split()) if "_" in own else own for own in sentences
        )
        if published
        else map(join_words, text.pieces(words.spellings.to_numpy(object), ENCODER_LINE)),
    }
    for name, own in lines.items():
        with (job.out / name).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in own)


@versioned(2)
def draw_samples(
    job: Job,
    survey: Path,
    periods: list[Path],
    sentences: list[Path],
    division: Path,
    targets: list[str],
    controls: list[str],
    most: int | None,
    reach: int,
    seed: int,
) -> None:
    """A folder of samples for `targets`, and one for `controls`."""
    from pyarrow import parquet

    from raysem.change.sampling import Drawing, draw, forms_of
    from raysem.corpus.concordance import as_written
    from raysem.corpus.period import PeriodText
    from raysem.corpus.survey import Words

    words, counts, sources = (
        Words(survey),
        Survey.read(survey / SURVEY),
        parquet.read_table(division, columns=["name", "date"]),
    )
    listed = bool(words.targets)
    forms = forms_of(words, [*targets, *controls], without_capital=counts.capitals == "names" and not listed)
    how = Drawing(most, reach, seed, () if listed else {word.lower().replace("-", "") for word in counts.words})
    samples: dict[str, list[Sighting]] = {word: [] for word in forms}
    for number, period in enumerate(map(PeriodText, periods)):
        drawn = [(word, *own) for word, usages in draw(period, words, forms, how).items() for own in usages]
        usages, rows = as_written(period, np.array([place for _, place, _ in drawn], int), sentences)
        for (word, _, view), usage, source in zip(drawn, usages, sources.take(rows).to_pylist(), strict=True):
            samples[word].append(Sighting(usage, view, number, source["name"], source["date"]))
    for number, group in enumerate((targets, controls)):
        write_samples(job.out / str(number), {word: samples[word] for word in group})
