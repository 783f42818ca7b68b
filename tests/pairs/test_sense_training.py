"""Training a bi-encoder on sense-marked text, and on a teacher's vectors."""

import random
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

from raysem.corpus.concordance import unpunctuated
from raysem.corpus.unlabelled import words_in
from raysem.data.records import Mark, MarkedText, Usage
from raysem.encoder.model import Encoder
from raysem.encoder.tokens import Tokens
from raysem.encoder.training import Saving
from raysem.errors import InputError
from raysem.files import Shelf, write_json
from raysem.pairs.borrowing import with_borrowed_senses
from raysem.pairs.bundles import Passage, bundles
from raysem.pairs.lessons import Course, Taught
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.sense_loss import SenseLoss
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import make_splits
from raysem.pairs.trial import PairTrial
from raysem.stats.metrics import best_cut, confusion, macro_f1

marks = st.builds(lambda w, s: Mark(0, 1, w, f"s{s}", f"g{s // 2}"), st.sampled_from("abc"), st.integers(0, 3))
SETTINGS = {"architecture": "bi", "adapter_rank": 4, "vector_size": 8, "frozen_layers": 1, "batch_tokens": 200}
SETTINGS |= {"dropout": 0, "fgm_epsilon": 0, "lr_encoder": 0.01, "lr_experts": 0.01, "epochs": 2}


def trial(encoder, pairs=(), **settings):
    splits, _ = make_splits(pairs, [], None, None, senses=tiny.senses(), held_out=0.2, seed=0)
    return PairTrial(PairSettings(**SETTINGS | settings), splits, encoder=encoder, lexicon=Lexicon(encoder / "none"))


@given(st.lists(marks, min_size=1, max_size=8), st.lists(marks, min_size=1, max_size=8))
def test_the_sense_loss_by_loops(earlier, now):
    torch.manual_seed(0)
    old, new = torch.randn(len(earlier), 3), torch.randn(len(now), 3)
    loss = SenseLoss(earlier + now, size=3, margin=0.9)
    loss.remember(old, earlier)
    remembered, expected = dict(zip(earlier, old, strict=True)), 0
    for counts, cost in (
        (lambda a, b: a == b, lambda distance: distance**2),
        (lambda a, b: a.word == b.word and a.group != b.group, lambda distance: max(0.9 - distance, 0) ** 2),
    ):
        means, weights = [], []
        for at, mark in enumerate(now):
            others = [(other, new[n]) for n, other in enumerate(now) if n != at] + list(remembered.items())
            if costs := [cost(cosine(new[at], vector)) for other, vector in others if counts(mark, other)]:
                means.append(np.mean(costs))
                weights.append((earlier + now).count(mark) ** -0.5)
        expected += np.average(means, weights=weights) / 4 if means else 0
    assert loss(new, now, loss.recall(now)).item() == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.lists(marks, min_size=1, max_size=3), max_size=40))
def test_bundles_hold_each_passage_once_and_a_full_one_contrasts_senses(texts):
    found = list(bundles([Passage(Tokens([0], [0], []), own) for own in texts], random.Random(0)))
    assert sorted(number for bundle in found for number in bundle) == list(range(len(texts)))
    for bundle in (bundle for bundle in found if len(bundle) > 1):
        groups = {(mark.word, mark.group) for number in bundle for mark in texts[number]}
        assert len(groups) > len({word for word, _ in groups})


@pytest.fixture(scope="module")
def short(encoder):
    return Encoder(encoder, max_length=16)


@given(st.lists(st.sampled_from([*tiny.WORDS, "zebra", "of"]), min_size=1, max_size=60), st.randoms())
def test_passages_hold_every_usage_once_and_whole(short, words, rng):
    usages = words_in(" ".join(words))
    usages = rng.sample(usages, rng.randint(1, len(usages)))
    (passages,) = short.passages([usages])
    assert sorted(number for _, numbers in passages for number in numbers) == list(range(len(usages)))
    for row, numbers in passages:
        read = [short.tokenizer.pretrained.decode(row.ids[start:stop]) for start, stop in row.targets]
        assert read == [usages[number].target for number in numbers] and len(row.ids) <= 16


def test_held_out_lemmas_are_never_trained_on_and_make_balanced_pairs():
    splits, _ = make_splits([], [], None, None, senses=tiny.senses(), held_out=0.2, seed=0)
    trained = {mark.word for _, own in splits.senses for mark in own}
    select, report = ({pair.word for pair in pairs} for pairs in (splits.select, splits.report))
    assert select and report and not (select & report or trained & (select | report))
    marked = {Usage(text, mark.start, mark.end): mark for text, own in tiny.senses() for mark in own}
    for pair in splits.select:
        first, second = (marked[usage] for usage in pair.usages)
        assert first.sense == second.sense if pair.label else first.group != second.group
    assert np.mean([pair.label for pair in splits.select]) == 0.5
    with pytest.raises(InputError, match="words with two senses, too few"):
        make_splits([], [], None, None, senses=tiny.senses(["balta"]), held_out=0.2, seed=0)


def test_pairs_that_are_both_selected_on_and_reported_are_counted():
    pairs = tiny.pairs(tiny.WORDS)
    swapped = [replace(pair, id="x", first=pair.second, second=pair.first) for pair in pairs[8:11]]
    _, notes = make_splits(pairs[40:], [], pairs[:16], swapped + pairs[16:24], pairs[15:17], held_out=0.2, seed=0)
    assert [note.partition(" are")[0] for note in notes] == ["3 of the 11 report pairs", "1 of the 2 test pairs"]


def test_sense_training_tells_the_senses_of_unseen_lemmas_apart(encoder, tmp_path):
    *_, last = trial(encoder, epochs=12, frozen_layers=0, evaluations_per_epoch=1).train(Saving(Shelf(tmp_path)))
    assert last.history[-1]["train_loss"] < last.history[0]["train_loss"] / 2
    assert max(row["select_macro_f1"] for row in last.history) > 0.8


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_killed_sense_trial_ends_with_identical_weights(wide_encoder, tmp_path, precision):
    """The resumed one has lost the frozen layers' states, which the other reuses in its second epoch."""
    whole, killed, resumed = (trial(wide_encoder, tiny.pairs(["zebra"]), precision=precision) for _ in range(3))
    *_, last = whole.train(Saving(Shelf(tmp_path / "whole")))
    list(islice(killed.train(Saving(Shelf(tmp_path / "killed"), every_seconds=0)), last.steps // 2 + 3))
    assert next(iter(steps := list(resumed.train(Saving(Shelf(tmp_path / "killed")))))).step == last.steps // 2 + 2
    assert [row | {"time": 0} for row in steps[-1].history] == [row | {"time": 0} for row in last.history]
    for name, weights in whole.model.state_dict().items():
        assert torch.equal(weights, resumed.model.state_dict()[name]), name


def test_the_frozen_layers_see_a_batch_once_however_many_epochs_there_are(encoder, tmp_path):
    def passes(epochs):
        own, calls = trial(encoder, epochs=epochs), []
        own.model.encoder.transformer.encoder.layer[0].output.dense.register_forward_hook(lambda *_: calls.append(1))
        list(own.train(Saving(Shelf(tmp_path / str(epochs)))))
        return len(calls)

    assert passes(4) == passes(1)


def test_budgets_cut_the_lessons_and_pairs_can_come_last(encoder):
    own = trial(encoder, tiny.pairs(["zebra", "yak"]), sense_tokens=500, pair_tokens=10, pairs_last=True)
    course = Course(own.model, own.pairs, own.splits.senses, (), 0)
    *senses, pairs = (course.lessons[number] for (number,) in course.batches(1))
    assert 500 <= sum(len(row.ids) for lesson in senses for row in lesson.rows) < 650 and len(pairs.rows) == 16


def test_a_student_learns_its_teachers_vectors(encoder, tmp_path):
    pieces = tiny.corpus(False)[:200]
    usages = [usage for piece in pieces for usage in words_in(piece)]
    teacher = Encoder(tiny.write_encoder(tmp_path / "teacher", "roberta"), max_length=128).embed(usages)
    teacher -= teacher.mean(0)
    write_json(tmp_path / "pieces.json", pieces)
    np.save(tmp_path / "vectors.npy", teacher)
    student = trial(encoder, vector_size=16, sense_tokens=1, epochs=6, frozen_layers=0)

    def likeness():
        return torch.cosine_similarity(torch.tensor(student.model.encoder.embed(usages)), torch.tensor(teacher)).mean()

    before = likeness()
    list(student.train(Saving(Shelf(tmp_path / "shelf")), [Taught(tmp_path / "pieces.json", tmp_path / "vectors.npy")]))
    assert before < 0.2 < 0.4 < likeness()


def test_a_weak_signal_and_skewed_labels_get_a_cut_that_suits_macro_f1():
    rng = np.random.default_rng(0)
    logits = rng.normal(-1.5, 0.4, 20_000)
    labels = rng.random(len(logits)) < 1 / (1 + np.exp(-logits))
    best = max(macro_f1(confusion(labels, logits > cut)) for cut in np.linspace(-2.5, 0, 200))
    assert (
        macro_f1(confusion(labels, logits > 0)) + 0.08
        < best
        < macro_f1(confusion(labels, logits > best_cut(logits))) + 0.005
    )


def test_a_bi_encoder_with_a_weak_signal_gives_both_answers(encoder):
    model, pairs = trial(encoder, vector_size=None).model, tiny.pairs(tiny.WORDS)
    labels = [int(number % 7 == 0) for number in range(len(pairs))]
    assert 0.05 < np.mean(model.calibrate(model.prepare(pairs, None), labels) > 0.5) < 0.5


def test_a_borrowed_sense_is_a_new_group_of_another_word_and_every_mark_stays_on_its_word():
    texts = tiny.senses()
    changed = with_borrowed_senses(texts, 0.3, random.Random(0))
    assert all(text[mark.start : mark.end] == mark.word for text, marks in changed for mark in marks)
    borrowed = Counter((mark.word, mark.group) for _, marks in changed for mark in marks if " " in mark.group)
    assert 0.3 * len(texts) <= borrowed.total() < 0.3 * len(texts) + 3 and min(borrowed.values()) > 1
    assert all(word != group.split()[0] for word, group in borrowed)


def test_text_without_punctuation_keeps_its_marks():
    marks = [Mark(1, 4, "the", "", ""), Mark(5, 9, "bank", "", ""), Mark(19, 22, "off", "", "")]
    text, moved = unpunctuated(MarkedText('"The bank\'s, well, off!"', marks))
    assert text == "the bank's well off" and [text[mark.start : mark.end] for mark in moved] == ["the", "bank", "off"]
    inside_a_word = MarkedText("A foot-ball.", [Mark(7, 11, "ball", "", "")])
    assert unpunctuated(inside_a_word) == inside_a_word


def test_only_marked_senses_of_trained_words_with_rival_senses_are_defined():
    senses = [(word, sense) for word in [*tiny.WORDS, "river"] for sense in ("s0", "only", "unmarked")]
    definitions = [MarkedText(f"{word}: {sense}", [Mark(0, len(word), word, sense, "g0")]) for word, sense in senses]
    splits, _ = make_splits([], [], None, [], senses=tiny.senses(), definitions=definitions, held_out=0.2, seed=0)
    trained = set(tiny.WORDS) - {mark.word for _, marks in splits.held_out for mark in marks}
    assert len(trained) == 10 and {text for text, _ in splits.senses if ":" in text} == {
        f"{word}: s0" for word in trained
    }
