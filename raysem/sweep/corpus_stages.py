"""The stages that learn from a data set's whole corpora: the context model, SGNS and the time classifier."""

from raysem.change.periods import sgns_word
from raysem.change.sgns import frequency_thresholds
from raysem.sweep import jobs
from raysem.sweep.config import ChangeConfig
from raysem.sweep.dataset_plan import DatasetPlan, Text
from raysem.sweep.sources import Sources
from raysem.sweep.stages import Cache


def add_contexts(plan: DatasetPlan, text: Text, cache: Cache) -> None:
    corpora = [text.files[f"words{number}.txt"] for number in range(1, len(text.data.periods) + 1)]
    inputs = {"corpora": corpora, "survey": text.files["survey.json"]}
    plan.contexts = cache.stage(f"{plan.known.name}/contexts", jobs.contexts, inputs, {"targets": plan.words})  # type: ignore[arg-type]
    plan.stages.append(plan.contexts)


def add_sgns(plan: DatasetPlan, text: Text, config: ChangeConfig, cache: Cache, seed: int) -> None:
    name, ends = plan.known.name, (1, len(text.data.periods))
    settings = config.sgns.model_copy(update={"seeds": 1, "frequency_filter": "auto"})  # Neither alters one run.
    thresholds = frequency_thresholds([text.survey.sentences[end - 1] for end in ends], config.sgns)
    spaces = [
        [
            cache.stage(
                f"{name}/sgns-{period}-seed-{number}",
                jobs.sgns,
                {"corpus": text.files[f"words{period}.txt"]},
                {"settings": settings, "seed": number, "threshold": threshold}
                | {"keep": [sgns_word(word) for word in plan.words] if threshold > 1 else []},
            )
            for number in range(seed, seed + config.sgns.seeds)
        ]
        for period, threshold in zip(ends, thresholds, strict=True)
    ]
    inputs = {"first": [stage.output for stage in spaces[0]], "second": [stage.output for stage in spaces[1]]}
    plan.parts["sgns"] = cache.stage(f"{name}/procrustes", jobs.procrustes, inputs, {"targets": plan.words})
    plan.stages += [*spaces[1], *spaces[0], plan.parts["sgns"]]


def add_classifier(plan: DatasetPlan, text: Text, config: ChangeConfig, sources: Sources, seed: int) -> None:
    name = plan.known.name
    settings = config.classifier_for(config.datasets[name])
    encoder = sources.encoder(settings)
    plan.identity["classifier data"] = encoder.key
    plan.classifier = sources.cache.stage(
        f"{name}/time-classifier",
        jobs.time_classifier,
        {"encoder": encoder, "texts": [text.files[f"text{period}.txt"] for period in (1, len(text.data.periods))]},
        {"settings": settings.model_copy(update={"encoder": encoder.key}), "seed": seed},
        "training",
    )
    plan.stages.append(plan.classifier)
