"""What the change track would do, as far as that can be told and checked without a download or a write."""

from collections.abc import Iterator

from raysem.config.change import ChangeConfig
from raysem.errors import counted
from raysem.pipeline.change.plan import embedding_source
from raysem.pipeline.change.reading import check_start, has_given_parts, open_dataset
from raysem.pipeline.sources import check_local_encoder, origin, peek


def datasets(config: ChangeConfig) -> Iterator[str]:
    for name, dataset in config.datasets.items():
        used = config
        paths = {reference: peek(reference, f"change.datasets.{name}") for reference in dataset.references}
        found = {reference: path for reference, path in paths.items() if path}
        if absent := [reference for reference in paths if reference not in found]:
            yield f"{name}: {origin(absent[0])}"
        elif dataset.path and has_given_parts(found[dataset.path]):
            yield f"{name}: two finished rankings in {found[dataset.path]}"
            continue
        else:
            data = open_dataset(dataset, lambda reference, _, found=found: found[reference])  # type: ignore[misc]
            check_start(data)
            used = config.given(data.targets)
            yield f"{name}: {len(data.targets) or 'the shared vocabulary as'} targets, {len(data.gold)} with gold"
            yield f"  {counted(sum(len(part.files) for part in data.parts), 'file')} to index"
        if used.parts_from("sgns"):
            yield f"  {2 * config.sgns.seeds} SGNS tasks, then Procrustes"
        if used.parts_from("classifier"):
            check_local_encoder(classifier := config.classifier_for(dataset))
            yield f"  a time classifier on {classifier.encoder}, for MPE"
        if used.parts_from("encoder") and config.embedding.model == "pairs":
            yield "  usage vectors from the best bi-encoder of the pairs track"
        elif used.parts_from("encoder"):
            settings, model = embedding_source(config.embedding, dataset.encoder)
            check_local_encoder(settings)
            yield f"  usage vectors from {model or settings.encoder}"


def search(config: ChangeConfig) -> Iterator[str]:
    if config.search:
        chosen_on = ", ".join(config.select) or "each data set's tuning words, or else half of its words"
        yield f"{config.trials} trials of {', '.join(config.search)}, chosen on {chosen_on}"


def theta(config: ChangeConfig) -> Iterator[str]:
    if config.method == "circe" and config.theta.value is not None:
        yield f"fixed at {config.theta.value}"
    elif config.method == "circe":
        yield f"{config.theta.trials} trials for each data set with gold, and otherwise the paper's heuristic"
