"""Reading a text as `rank` does, up to the samples of its words, with no encoder."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from raysem.change.samples import read_sample
from raysem.config.change import DatasetConfig
from raysem.corpus.counts import SURVEY, Survey
from raysem.files import read_json
from raysem.pipeline.change.indexing import Index
from raysem.pipeline.change.reading import check_start, open_dataset
from raysem.pipeline.in_process import InProcess
from raysem.pipeline.stages import Cache


@dataclass
class Indexed:
    index: Index
    survey: Survey
    notes: str
    ran: list[str]

    @property
    def counts(self):
        """Of the targets."""
        return {word: self.survey.words[word].total for word in self.index.data.targets}

    def samples(self, words=None, most=None, reach=16):
        how = {"most": most, "reach": reach, "seed": 0, "brief": [], "few": None}
        stage = self.index.samples("samples", words or list(self.index.data.targets), [], None, **how)
        InProcess(lambda _: None).start([stage])
        folder = stage.output.path / "0"
        names = read_json(folder / "index.json")["words"]
        return {word: read_sample(folder / f"word-{number}.json")[0] for number, word in enumerate(names)}

    def written(self, word):
        """The word's usages in each period, as sentences with the word in brackets."""
        found = [(n, f"{own.before}[{own.target}]{own.after}") for own, _, n, *_ in self.samples()[word]]
        return [sorted(text for period, text in found if period == n) for n in range(len(self.survey.tokens))]

    def lines(self, name):
        """The first and the last period's words.txt or text.txt."""
        return [(stage.output.path / name).read_text().splitlines() for stage in self.index.texts]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def indexed(*paths, words=None, cache=None, shard_bytes=4_000_000, **dataset):
    """`words` is the content of the list of targets."""
    scratch = Path(tempfile.mkdtemp(dir=cache or paths[0].parent, prefix="."))
    if words:
        dataset["targets"] = write(scratch, {"targets.txt": words}) / "targets.txt"
    dataset = {key: str(value) if isinstance(value, Path) else value for key, value in dataset.items()}
    dataset |= {"corpora": list(map(str, paths))} if paths[1:] else {"path": str(paths[0])}
    check_start(data := open_dataset(DatasetConfig(**dataset), lambda reference, _: Path(reference)))
    index, ran = Index("text", data, Cache(cache or scratch), shard_bytes, trains=True), []
    for step in ("cutting", "reading", "surveying"):
        ran += [stage.function.__name__ for stage in getattr(index, step) if not stage.done]
        InProcess(lambda _: None).start(getattr(index, step))
    return Indexed(
        index, Survey.read(index.survey.output.path / SURVEY), "\n".join(data.notes + index.divided.notes), ran
    )
