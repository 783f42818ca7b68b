"""What the pairs track would do, as far as that can be told and checked without a download or a write."""

from collections.abc import Iterator

from raysem.config.pairs import PairsConfig
from raysem.pipeline.pairs.plan import read_role, used_experts
from raysem.pipeline.sources import check_local_encoder, find_tagger, origin, peek


def inputs(config: PairsConfig) -> Iterator[str]:
    roles: list[tuple[str, str | None]] = [("train", reference) for reference in config.train]
    roles += [("augment", reference) for reference in config.augment]
    for role, reference in [*roles, ("select", config.select), ("report", config.report), ("test", config.test)]:
        if reference and (path := peek(reference, f"pairs.{role}")):
            yield f"{role}: {len(read_role(path, role, lambda _: None)):,} pairs from {path}"
        elif reference:
            yield f"{role}: {origin(reference)}"
        elif role == "report" and config.folds:
            yield f"report: each of {config.folds} folds of the training words in turn"
        elif role != "test":
            yield f"{role}: {config.held_out:.0%} of the training words"
    for reference in config.senses:
        yield f"senses: {peek(reference, 'pairs.senses') or origin(reference)}"
    for reference, words in config.teacher.texts.items() if config.teacher else ():
        yield f"the teacher reads {words:,} words of {peek(reference, 'pairs.teacher.texts') or origin(reference)}"
    experts = used_experts(config)
    if "word" in experts:
        vectors = "SGNS on the training text" if config.vectors == "sgns" else peek(config.vectors, "pairs.vectors")
        yield f"word vectors: {vectors or origin(config.vectors)}"
    if "pos" in experts:
        yield f"tagger: {find_tagger(config.tagger) or origin(config.tagger or '')}"


def searches(config: PairsConfig) -> Iterator[str]:
    for name in config.variants:
        variant = config.variant(name)
        for settings in variant.extremes:
            check_local_encoder(settings)
        spans = [f"{key} {span.choices or f'{span.low:g} to {span.high:g}'}" for key, span in variant.search.items()]
        varied = f"searching {', '.join(spans)}" if spans else "with fixed settings, one for each seed"
        yield (
            f"{name}: {config.trials} trials on {variant.extremes[0].encoder}, {varied}"
            + f", in each of {config.folds} folds" * bool(config.folds)
        )
    if config.final_fit:
        yield "then the winners again, on all the labelled pairs"
