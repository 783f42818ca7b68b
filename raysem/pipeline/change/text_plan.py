"""Once a text is indexed: which words are ranked, the work on them, and what users are told of it."""

from collections.abc import Iterator
from dataclasses import replace

from raysem.change.assessment import Measured
from raysem.change.measures import can_compare
from raysem.change.significance import LEAST_CONTROLS, size_warnings
from raysem.change.vocabulary import choose_controls, shared_vocabulary
from raysem.config.change import ChangeConfig
from raysem.corpus.counts import Survey
from raysem.data.languages import has_dictionary
from raysem.errors import InputError, counted, some
from raysem.pipeline.change.corpus_stages import corpus_stages
from raysem.pipeline.change.dataset import Corpora, DatasetPlan, TextPlan, Words
from raysem.pipeline.change.indexing import Index
from raysem.pipeline.stages import Cache
from raysem.report.records import Note


def plan_text(plan: DatasetPlan, index: Index, cache: Cache, seed: int) -> TextPlan:
    survey = (corpora := Corpora.of(index, cache)).survey
    words, notes = _choose_words(plan.name, corpora, plan.config, seed)
    notes = [*map(Note, _what_was_read(index, survey)), *notes, *gold_notes(plan.known, words.ranked, words.unscored)]
    return TextPlan(corpora, words, corpus_stages(plan, corpora, words.ranked, cache, seed), notes)


def _what_was_read(index: Index, survey: Survey) -> Iterator[str]:
    yield from index.divided.notes
    periods, names, data = index.divided.periods, index.divided.eras, index.data
    for name, documents, words, repeats in zip(names, survey.documents, survey.tokens, survey.repeats, strict=True):
        left_out = f" Another {repeats:,} ({repeats / (words + repeats):.1%}) are repeated text, which counts once."
        yield f"{name}: {counted(documents, 'document')} and {counted(words, 'word')}." + left_out * bool(repeats)
    language = f" The language is {survey.language}." * bool(survey.language)
    over = f", over {len(periods)} periods" * (len(periods) > 2)
    yield f"Change is measured from {periods[0]} to {periods[-1]}{over}.{language}"
    raw = data.is_own_text and data.language == "auto"
    if raw and not has_dictionary(survey.language) and not (data.targets and all(data.targets.values())):
        yield "No dictionary fits the text, so words count as spelt, or by its own lemmas. Set --language."
    if survey.language == "de" and survey.capitals == "nothing":
        yield "Part of the text is in one letter case, so capitals are ignored: Macht and macht are one word."
    if variants := survey.variants:
        own = [pair for pair in variants if any(pair[0].lower() in survey.forms.get(word, ()) for word in data.targets)]
        shown = some(dict.fromkeys(f"{old} and {new}" for old, new in own + variants), max(len(own), 10))
        yield f"Spellings that divide by period count as one word: {shown}. spellings.tsv lists them."


def _choose_words(name: str, corpora: Corpora, config: ChangeConfig, seed: int) -> tuple[Words, list[Note]]:
    survey, targets, least = corpora.survey, corpora.index.data.targets, config.vocabulary_count
    vocabulary, remarks = shared_vocabulary(survey, least, at_the_ends=config.needs_both_ends), list[str]()
    if targets:
        counts = corpora.by_period(targets)
        at_ends = {word: survey.words[word].total[:: len(survey.tokens) - 1] for word in targets}
        compared = at_ends if config.needs_both_ends else counts
        rare = {word: own for word, own in counts.items() if not can_compare(compared[word], config.min_count)}
        remarks += _rare_targets(name, rare, len(counts), config.min_count)
        words = Words(survey, None, [word for word in counts if word not in rare], dict.fromkeys(rare, "too rare"))
    elif len(vocabulary.words) < 2:
        raise InputError(
            f"{name}: the corpus is too small, as under two words occur {least} times in both periods. Give more "
            "text, list the targets, or lower change.vocabulary_count."
        )
    else:
        words = Words(survey, vocabulary, vocabulary.words, vocabulary.set_aside)
        remarks.append(
            f"Ranked: {counted(len(words.ranked), 'word')} with {least} usages on both sides of a comparison. "
            f"Set aside as names, debris or rare on one side: {len(words.unscored):,} more, which unscored.tsv lists."
            + " Capitals do not tell names from other words throughout this text, so some names may stay in."
            * (not vocabulary.capitals_mark_names)
        )
    pool = words.frequencies(sorted(set(vocabulary.words) - set(targets)))
    controls = choose_controls(pool, words.frequencies(words.ranked).values(), config.controls or 0, seed)
    warnings = size_warnings(survey, corpora.index.divided.eras)
    if config.controls and len(controls) <= LEAST_CONTROLS:
        few = f"Only {counted(len(controls), 'word')} can serve as a control"
        remarks.append(
            f"{f'change.controls is {config.controls}' if len(controls) == config.controls else few}, and over "
            f"{LEAST_CONTROLS} are needed to tell that a word's topic changed while its senses did not."
        )
    return replace(words, controls=controls), [*map(Note, remarks), *(Note(text, "warning") for text in warnings)]


def _rare_targets(name: str, rare: dict[str, list[int]], targets: int, min_count: int) -> Iterator[str]:
    listed = some(f"{word} ({f'{own[0]} and {own[1]}' if len(own) == 2 else sum(own)})" for word, own in rare.items())
    if len(rare) == targets:
        raise InputError(
            f"{name}: no target occurs {min_count} times in both periods: {listed}. "
            "Check their spelling, or lower change.min_count."
        )
    if rare:
        yield f"No score for {counted(len(rare), 'target')} with under {min_count} usages on one side: {listed}."


def gold_notes(known: Measured, ranked: list[str], unscored: dict[str, str]) -> Iterator[Note]:
    words = set(ranked)
    if strays := [word for word in known.tune_words if word not in known.gold]:
        raise InputError(f"{known.name}: the tuning words {some(strays)} have no gold. Remove them from tune_words.")
    if known.report_gold and len(words & known.report_gold.keys()) < 2:
        raise InputError(f"{known.name}: the gold ({some(known.gold)}) covers under 2 scored words. Check both lists.")
    if known.gold and (ungraded := [word for word in ranked if word not in known.gold]):
        yield Note(f"ρ leaves out {counted(len(ungraded), 'ranked word')} without gold: {some(ungraded)}.")
    if unranked := [word for word in known.gold if word not in words and word not in unscored]:
        yield Note(f"ρ leaves out {counted(len(unranked), 'word')} with gold but no rank: {some(unranked)}.")
