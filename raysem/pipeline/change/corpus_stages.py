"""The stages that learn from a data set's whole corpora: the context model, SGNS and the time classifier."""

from raysem.change.sgns import frequency_thresholds, sgns_word
from raysem.config.change import ChangeConfig
from raysem.corpus.counts import SURVEY
from raysem.pipeline.change import jobs
from raysem.pipeline.change.dataset import Corpora, CorpusStages, DatasetPlan
from raysem.pipeline.stages import Artifact, Cache, Inputs, Stage


def corpus_stages(plan: DatasetPlan, corpora: Corpora, words: list[str], cache: Cache, seed: int) -> CorpusStages:
    name, config, survey, ranked = plan.name, plan.config, corpora.index.survey.output, {"targets": words}
    counts = [
        cache.stage(f"{name}/counts-{number}", jobs.count_era, {"survey": survey, "era": era.output}, ranked)
        for number, era in enumerate(corpora.index.eras, 1)
    ]
    inputs: Inputs = {"counts": [stage.output for stage in counts], "survey": survey / SURVEY}
    contexts = cache.stage(f"{name}/contexts", jobs.contexts, inputs, {**ranked, "least": config.vocabulary_count})
    inputs = {"counts": inputs["counts"], "contexts": contexts.output}
    distances = cache.stage(f"{name}/context-distances", jobs.context_distances, inputs, ranked)
    company = [
        cache.stage(f"{name}/company-{number}", jobs.company, {"counts": own.output, "contexts": contexts.output}, {})
        for number, own in enumerate(counts, 1)
    ]
    turnover = corpora.index.turnover(least=config.vocabulary_count, alpha=config.alpha)
    as_lemmas = Corpora.of(plan.lemma_index, cache) if plan.lemma_index else corpora
    return CorpusStages(
        counts,
        contexts,
        distances if "contexts" in config.parts else None,
        company,
        None if corpora.index.data.layout == "uses" else turnover,  # A graph has as many uses in each period.
        _sgns(name, as_lemmas, words, config, cache, seed) if config.parts_from("sgns") else [],
        _classifier(name, corpora, config, plan.classifier, cache, seed) if plan.classifier else None,
    )


def _sgns(name: str, corpora: Corpora, words: list[str], config: ChangeConfig, cache: Cache, seed: int) -> list[Stage]:
    ends, totals = (1, len(corpora.index.eras)), corpora.survey.words
    words = [
        word
        for word in words
        if min(totals[word].total[0], totals[word].total[-1]) >= min(config.min_count, config.vocabulary_count)
    ]
    settings = config.sgns.model_copy(update={"seeds": 1, "frequency_filter": "auto"})  # Neither alters one run.
    thresholds = frequency_thresholds([corpora.survey.sentences[end - 1] for end in ends], config.sgns)
    first, second = (
        [
            cache.stage(
                f"{name}/sgns-{era}-seed-{number}",
                jobs.sgns,
                {"corpus": corpus},
                {"settings": settings, "seed": number, "threshold": threshold}
                | {"keep": [sgns_word(word) for word in words] if threshold > 1 else []},
            )
            for number in range(seed, seed + config.sgns.seeds)
        ]
        for era, corpus, threshold in zip(ends, corpora.ends("words"), thresholds, strict=True)
    )
    inputs = {"first": [stage.output for stage in first], "second": [stage.output for stage in second]}
    return [*second, *first, cache.stage(f"{name}/procrustes", jobs.procrustes, inputs, {"targets": words})]


def _classifier(name: str, corpora: Corpora, config: ChangeConfig, encoder: Artifact, cache: Cache, seed: int) -> Stage:
    settings = config.classifier_for(config.datasets[name])
    return cache.stage(
        f"{name}/time-classifier",
        jobs.time_classifier,
        {"encoder": encoder, "texts": corpora.ends("text")},
        {"settings": settings.model_copy(update={"encoder": encoder.key}), "seed": seed},
        "training",
    )
