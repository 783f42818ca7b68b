"""The functions of the stages that index a text. Each imports what is heavy itself."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raysem.change.sgns import sgns_word
from raysem.corpus.formats import passages
from raysem.corpus.records import Passage
from raysem.data.records import Dividing, Layout
from raysem.data.targets import bare
from raysem.files import read_json, write_json
from raysem.pipeline.stages import FOUND, Job, versioned

DIVISION, PERIODS, LEMMAS = "division.parquet", "periods.json", "lemmas.arrow"
SGNS_LINE, ENCODER_LINE = 1000, 24
"""The most words on a line of the texts that SGNS and the encoders learn from."""
READERS = 3
"""The version of every format's reader."""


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


@versioned([4, READERS])
def index_shard(job: Job, root: Path, names: list[str], layout: Layout, text_column: str | None) -> None:
    """With no `names`, `root` is a piece of a large file."""
    from raysem.corpus.shard import read_piece, write_shard

    own = list(_passages(root, names, layout, text_column)) if names else read_piece(root)
    write_json(job.out / FOUND, write_shard(job.out, own))


@versioned(1)
def lexicon(job: Job, forms: list[Path], language: str, exact: bool) -> None:
    from raysem.corpus.lexicon import write_lexicon

    write_lexicon(job.out, forms, language, exact=exact)


@versioned(2)
def lemmatise(job: Job, lexicon: Path) -> None:
    from raysem.corpus.lexicon import write_lemmas

    write_lemmas(job.out / LEMMAS, lexicon)


@versioned(3)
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


@versioned(4)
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
        else map(join_words, text.pieces(words.spellings.to_numpy(zero_copy_only=False), ENCODER_LINE)),
    }
    for name, own in lines.items():
        with (job.out / name).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in own)
