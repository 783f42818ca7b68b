"""The stages that learn from a data set's whole corpora: the context model, SGNS and the time classifier."""

from raysem.change.periods import sgns_word
from raysem.change.sgns import frequency_thresholds
from raysem.config.change import ChangeConfig
from raysem.pipeline.change import jobs
from raysem.pipeline.change.dataset import Corpora, CorpusStages
from raysem.pipeline.sources import Sources
from raysem.pipeline.stages import Cache, Inputs, Stage


def corpus_stages(
    name: str, corpora: Corpora, words: list[str], config: ChangeConfig, sources: Sources, seed: int
) -> CorpusStages:
    return CorpusStages(
        _contexts(name, corpora, words, sources.cache),
        _sgns(name, corpora, words, config, sources.cache, seed) if config.parts_from("sgns") else [],
        _classifier(name, corpora, config, sources, seed) if config.parts_from("classifier") else None,
    )


def _contexts(name: str, corpora: Corpora, words: list[str], cache: Cache) -> Stage:
    periods = [corpora.files[f"words{number}.txt"] for number in range(1, len(corpora.data.periods) + 1)]
    inputs: Inputs = {"corpora": periods, "survey": corpora.files["survey.json"]}
    return cache.stage(f"{name}/contexts", jobs.contexts, inputs, {"targets": words})


def _sgns(name: str, corpora: Corpora, words: list[str], config: ChangeConfig, cache: Cache, seed: int) -> list[Stage]:
    ends = (1, len(corpora.data.periods))
    settings = config.sgns.model_copy(update={"seeds": 1, "frequency_filter": "auto"})  # Neither alters one run.
    thresholds = frequency_thresholds([corpora.survey.sentences[end - 1] for end in ends], config.sgns)
    first, second = (
        [
            cache.stage(
                f"{name}/sgns-{period}-seed-{number}",
                jobs.sgns,
                {"corpus": corpus},
                {"settings": settings, "seed": number, "threshold": threshold}
                | {"keep": [sgns_word(word) for word in words] if threshold > 1 else []},
            )
            for number in range(seed, seed + config.sgns.seeds)
        ]
        for period, corpus, threshold in zip(ends, corpora.ends("words"), thresholds, strict=True)
    )
    inputs = {"first": [stage.output for stage in first], "second": [stage.output for stage in second]}
    return [*second, *first, cache.stage(f"{name}/procrustes", jobs.procrustes, inputs, {"targets": words})]


def _classifier(name: str, corpora: Corpora, config: ChangeConfig, sources: Sources, seed: int) -> Stage:
    encoder = sources.encoder(settings := config.classifier_for(config.datasets[name]))
    return sources.cache.stage(
        f"{name}/time-classifier",
        jobs.time_classifier,
        {"encoder": encoder, "texts": corpora.ends("text")},
        {"settings": settings.model_copy(update={"encoder": encoder.key}), "seed": seed},
        "training",
    )
