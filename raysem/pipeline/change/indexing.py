"""The stages that turn a data set's files into its index, its eras and their words."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from raysem.corpus.listing import is_large, shards
from raysem.corpus.shard import FORMS, PASSAGES, SENTENCES, TOKENS
from raysem.data.records import ChangeData
from raysem.files import digest, read_json, write_json
from raysem.pipeline.change import index_jobs as jobs
from raysem.pipeline.change import sample_jobs
from raysem.pipeline.change.reading import source_name
from raysem.pipeline.stages import FOUND, Artifact, Cache, Inputs, Stage, versioned

_FILES = "files.json"


@versioned(1)
def _files(folder: Path, facts: object) -> None:
    write_json(folder / _FILES, facts)


def _named(files: Artifact) -> Artifact:
    """Their names are the documents', and so are part of their key."""
    return replace(files, key=digest(files.key, files.only))


class Index:
    """A text's stages in three rounds. Each round can be named once the one before is done."""

    def __init__(self, name: str, data: ChangeData, cache: Cache, shard_size: int, *, trains: bool) -> None:
        """Where SGNS or an encoder `trains` on the text, its first and last era are written out for them."""
        self.name, self.data, self._cache, self._size, self._trains = name, data, cache, shard_size, trains
        self._groups = [
            (number, _named(Artifact.of(part.root, files)), is_large(files[0], shard_size))
            for number, part in enumerate(data.parts)
            for files in shards(part, shard_size)
        ]

    @property
    def key(self) -> str:
        """Stands for the files and the way that they are read and divided."""
        data, files = self.data, [(number, own.key) for number, own, _ in self._groups]
        return digest(files, data.layout, data.columns, list(data.described.values()), data.language, data.targets)

    def _reading(self, names: tuple[str, ...] | None) -> dict[str, object]:
        return {"names": list(names or ()), "layout": self.data.layout, "text_column": self.data.columns.text}

    def _cut(self, file: Artifact) -> Stage:
        settings = self._reading(file.only) | {"size": self._size}
        return self._cache.stage(
            f"{self.name}/cut/{file.key}", jobs.cut_file, {"root": file}, settings, part_of=f"{self.name}/cut"
        )

    def _with_collector(self, label: str, stages: list[Stage]) -> list[Stage]:
        parts = {str(number): stage for number, stage in enumerate(stages)}
        return [*stages, self._cache.collected(f"{self.name}/{label}", parts)] if stages else []

    @cached_property
    def cutting(self) -> list[Stage]:
        return self._with_collector("cut", [self._cut(files) for _, files, large in self._groups if large])

    def _sources(self) -> Iterator[tuple[int, Artifact]]:
        for number, files, large in self._groups:
            pieces = self._cut(files).output if large else None
            own = [pieces / str(n) for n in range(read_json(pieces.path / FOUND))] if pieces else [files]
            yield from ((number, source) for source in own)

    @cached_property
    def _shards(self) -> list[tuple[int, Stage]]:
        """Each with the number of its part."""
        name = f"{self.name}/index"
        return [
            (
                part,
                self._cache.stage(
                    f"{name}/{n}", jobs.index_shard, {"root": own}, self._reading(own.only), part_of=name
                ),
            )
            for n, (part, own) in enumerate(self._sources())
        ]

    def _of_shards(self, file: str) -> list[Artifact]:
        return [stage.output / file for _, stage in self._shards]

    @cached_property
    def _lexicon(self) -> Stage:
        settings = {"language": self.data.language, "exact": self.data.layout == "lemma"}
        return self._cache.stage(f"{self.name}/lexicon", jobs.lexicon, {"forms": self._of_shards(FORMS)}, settings)

    @cached_property
    def _passages(self) -> Inputs:
        data = self.data
        facts = [source_name(data), data.described, [part for part, _ in self._shards] if data.parts[1:] else None]
        files = self._cache.made_here(_files, {"facts": facts}, facts) / _FILES
        return {"tables": self._of_shards(PASSAGES), "files": files}

    @cached_property
    def _division(self) -> Stage:
        settings = {"how": self.data.dividing, "lines": not self.data.is_own_text}
        return self._cache.stage(f"{self.name}/periods", jobs.divide_text, self._passages, settings)

    @cached_property
    def reading(self) -> list[Stage]:
        return [*self._with_collector("index", [stage for _, stage in self._shards]), self._lexicon, self._division]

    @cached_property
    def divided(self) -> jobs.Divided:
        return jobs.Divided(*read_json(self._division.output.path / jobs.PERIODS))

    @cached_property
    def eras(self) -> list[Stage]:
        tokens, shared = self._of_shards(TOKENS), {"division": self._division.output, "lexicon": self._lexicon.output}
        return [
            self._cache.stage(
                f"{self.name}/era-{number + 1}",
                jobs.era_text,
                {"tokens": [tokens[shard] for shard in held], **shared},
                {"number": number, "keep_repeats": self.data.layout == "uses"},
            )
            for number, held in enumerate(self.divided.shards)
        ]

    @cached_property
    def _lemmas(self) -> list[Stage]:
        inflects = bool(self.data.is_own_text or self.data.as_lemmas) and not (
            self.data.targets and all(self.data.targets.values())
        )
        return [
            self._cache.stage(f"{self.name}/lemmas", jobs.lemmatise, {"lexicon": self._lexicon.output}, {})
        ] * inflects

    @cached_property
    def survey(self) -> Stage:
        inputs: Inputs = {
            "lexicon": self._lexicon.output,
            "lemmas": self._lemmas[0].output / jobs.LEMMAS if self._lemmas else None,
            "eras": [era.output for era in self.eras],
        }
        settings = {
            "targets": self.data.targets,
            "periods": len(self.divided.periods),
            "exact": self.data.layout == "lemma",
        }
        return self._cache.stage(f"{self.name}/survey", jobs.survey_words, inputs, settings)

    @cached_property
    def texts(self) -> list[Stage]:
        sentences, is_published = self._of_shards(SENTENCES), self.data.layout in ("token", "lemma")
        return [
            self._cache.stage(
                f"{self.name}/text-{number + 1}",
                jobs.training_texts,
                {
                    "survey": self.survey.output,
                    "era": self.eras[number].output,
                    "published": [sentences[shard] for shard in self.divided.shards[number] if is_published],
                },
                {},
            )
            for number in (0, len(self.eras) - 1)
            if self._trains
        ]

    @cached_property
    def surveying(self) -> list[Stage]:
        return [*self._lemmas, *self.eras, self.survey, *self.texts]

    @property
    def _concordance(self) -> Inputs:
        return {
            "survey": self.survey.output,
            "eras": [era.output for era in self.eras],
            "sentences": self._of_shards(SENTENCES),
            "division": self._division.output,
        }

    def samples(
        self, label: str, words: list[str], controls: list[str], embedded: Artifact | None, **settings: object
    ) -> Stage:
        inputs = {**self._concordance, **self._passages, "embedded": embedded}
        settings = {"targets": words, "controls": controls, **settings}
        return self._cache.stage(f"{self.name}/{label}", sample_jobs.draw_samples, inputs, settings)

    def turnover(self, **settings: object) -> Stage:
        return self._cache.stage(f"{self.name}/turnover", sample_jobs.turnover, self._concordance, settings)
