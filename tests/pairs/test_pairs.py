from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from raysem.data.records import Usage
from raysem.data.vectors import VectorTable
from raysem.encoder.inference import TOKENS
from raysem.encoder.training import CHECKPOINT, Saving, Task, Trainer
from raysem.errors import InputError, Interrupted
from raysem.files import Shelf, write_json
from raysem.pairs.bi_encoder import contrastive_loss
from raysem.pairs.cross_encoder import match
from raysem.pairs.ensemble import Ensemble
from raysem.pairs.experts import BiLstmExpert, JointGate, SeparateGate, SymbolTable
from raysem.pairs.lexicon import Lexicon, split_usage
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import make_splits
from raysem.pairs.tagger import nltk_tagger, tagger_files
from raysem.pairs.trial import PairTrial

VOCABULARY = ["the", "of", *(word for topic in tiny.TOPICS for word in topic), "unseen"]


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    """Random vectors, and NLTK's tagger trained on one sentence."""
    from nltk.tag import PerceptronTagger

    folder, tagger = tmp_path_factory.mktemp("lexicon"), PerceptronTagger(load=False)
    vectors = np.random.default_rng(0).normal(size=(len(VOCABULARY), 6)).astype(np.float32)
    VectorTable.write(folder / "vectors", zip(VOCABULARY, vectors, strict=True))
    tagger.train([[("the", "DT"), ("river", "NN"), ("of", "IN"), ("money", "NN"), (".", ".")]])
    (folder / "tagger").mkdir()
    for file, part in zip(tagger_files(folder / "tagger"), tagger.encode_json_obj(), strict=True):
        write_json(file, part)
    return Lexicon(folder)


@pytest.fixture
def trial(encoder, lexicon):
    splits, _ = make_splits(tiny.pairs(tiny.WORDS[:8]), [], None, None, held_out=0.2, seed=0)
    return lambda **settings: PairTrial(
        PairSettings(**{"epochs": 2, "mlp_size": 8, "lr_encoder": 1e-3} | settings),
        splits,
        encoder=encoder,
        lexicon=lexicon,
    )


def logits(model, examples):
    return model._logits(model.encoder.batch([own.tokens for own in examples]), model._other_encodings(examples))


def cosine(model, example):
    return torch.cosine_similarity(*(model.encoder.all_targets([row]) for row in example))


def test_an_expert_equals_a_whole_bilstm_read_at_the_target(lexicon):
    expert = BiLstmExpert("word", SymbolTable(["river"], 6), size=4, width=8)
    reference = torch.nn.LSTM(6, 4, bidirectional=True)
    backward = {f"{name}_reverse": weights for name, weights in expert.leftward.state_dict().items()}
    reference.load_state_dict(expert.rightward.state_dict() | backward)
    texts = [split_usage(pair.first) for pair in tiny.pairs(["river"])] + [split_usage(Usage("Unseen", 0, 6))]
    expected = [reference(torch.tensor(lexicon.vectors.of(t.words)))[0][t.target] for t in texts]
    torch.testing.assert_close(expert([expert.read(text, lexicon) for text in texts]), torch.stack(expected))


@given(st.lists(st.sampled_from([*VOCABULARY, ".", "1999", "well-known"]), max_size=12))
def test_the_tags_are_nltks(lexicon, words):
    assert lexicon.tags(words) == [tag for _, tag in nltk_tagger(lexicon.folder / "tagger").tag(words)]


def test_the_gates_follow_the_papers_equations():
    encodings = torch.randn(3, 5)
    separate, joint = SeparateGate(width=5), JointGate(width=5, experts=3)
    expected = [torch.sigmoid(separate.theta(torch.cat([separate.task, encoding]))) for encoding in encodings]
    torch.testing.assert_close(separate(encodings), torch.cat(expected))
    torch.testing.assert_close(joint(encodings), torch.softmax(joint.theta(torch.cat(list(encodings))), 0))


def test_the_matching_layer_and_its_ablations(trial):
    first, second, cls = torch.tensor([[5.0], [3.0], [7.0]])
    assert match(first, second, cls, PairSettings().matching).tolist() == [5, 3, 2, 15, 7]
    assert match(first, second, cls, ["targets", "cls"]).tolist() == [5, 3, 7]
    assert trial().model.mlp[0].in_features == 9 * 16
    assert trial(architecture="j_gate", experts=["pos"], pooling="mean").model.gate.theta.weight.shape == (2, 2 * 16)


@pytest.mark.parametrize("architecture", ["base", "s_gate", "j_gate", "bi"])
def test_a_trial_killed_in_mid_epoch_ends_with_identical_weights(trial, architecture, tmp_path):
    whole = trial(architecture=architecture)
    *_, expected = whole.train(Saving(Shelf(tmp_path / "whole")))
    shelf = Shelf(tmp_path / "broken")
    for progress in trial(architecture=architecture).train(Saving(shelf)):
        if progress.step == 3:  # One step past the checkpoint, which is then all that is left.
            break
    with pytest.raises(Interrupted):
        list(trial(architecture=architecture).train(Saving(shelf, should_stop=lambda: True)))
    resumed = trial(architecture=architecture)
    steps = list(resumed.train(Saving(shelf)))
    assert (progress.saved_step, steps[0].step, steps[-1].step) == (2, 3, 8)
    for name, weights in whole.model.state_dict().items():
        assert torch.equal(weights, resumed.model.state_dict()[name]), name
    assert [row | {"time": 0} for row in steps[-1].history] == [row | {"time": 0} for row in expected.history]
    assert len(list(shelf.folder.glob("weights-*"))) == 1


def test_fgm_shares_the_experts_and_gives_the_gradients_of_two_whole_passes(trial, lexicon):
    ours, plain = (trial(architecture="j_gate", dropout=0, max_grad_norm=1e9, fgm_epsilon=0.3) for _ in range(2))
    examples, labels = ours.model.prepare(ours.pairs[:8], lexicon), torch.tensor([p.label for p in ours.pairs[:8]])
    task = Task(ours.model, ours.model.encoder, [1], lambda _: ours.model.loss(examples, labels), lambda _: {}, 0.1)
    trainer, gradients = Trainer(task, ours.settings, seed=0), {}
    trainer.optimizer.register_step_pre_hook(
        lambda *_: gradients.update({name: weights.grad.clone() for name, weights in ours.model.named_parameters()})
    )
    list(islice(trainer.run(), 2))
    matrix = plain.model.eval().encoder.word_embeddings.weight
    torch.nn.functional.cross_entropy(logits(plain.model, examples), labels).backward()
    matrix.data += 0.3 * matrix.grad / matrix.grad.norm()
    torch.nn.functional.cross_entropy(logits(plain.model, examples), labels).backward()
    for name, weights in plain.model.named_parameters():
        torch.testing.assert_close(gradients[name], weights.grad, atol=1e-6, rtol=1e-3)


def test_pairs_that_share_a_text_stay_together_and_keep_their_cosines(trial, lexicon):
    model, pairs = trial(architecture="bi").model.eval(), tiny.pairs(["balta"])
    pairs[5] = replace(pairs[5], second=pairs[2].first)
    examples = model.prepare(pairs, lexicon)
    assert sorted(model.groups(examples)) == [[0], [1], [2, 5], [3], [4], [6], [7]]
    labels = torch.tensor([pair.label for pair in pairs])
    expected = contrastive_loss(torch.cat([cosine(model, example) for example in examples]), labels, 0.5)
    torch.testing.assert_close(model.loss(examples, labels).of(), expected)


@pytest.mark.parametrize("architecture", ["base", "j_gate", "bi"])
def test_probabilities_in_threads_are_those_of_each_pair_alone(trial, lexicon, architecture, monkeypatch):
    model, pairs = trial(architecture=architecture).model.eval(), tiny.pairs(["balta", "dorko"])
    examples = model.prepare([*pairs, replace(pairs[5], second=pairs[2].first)], lexicon)
    alone = torch.cat(
        [cosine(model, own) if architecture == "bi" else logits(model, [own]) for own in examples]
    ).detach()
    if architecture == "bi":
        model.slope_and_intercept.data = torch.tensor([3.0, -2.0])
    expected = (3 * alone - 2).sigmoid() if architecture == "bi" else alone.softmax(-1)[:, 1]
    monkeypatch.setitem(TOKENS, "cpu", 50)
    torch.set_num_threads(2)
    try:
        np.testing.assert_allclose(model.probabilities(examples), expected, atol=1e-6)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_a_checkpoint_from_a_later_release_is_refused(trial, tmp_path):
    torch.save({"format": 2}, tmp_path / CHECKPOINT)
    with pytest.raises(InputError, match="format version 2"):
        next(trial().train(Saving(Shelf(tmp_path))))


def test_training_fits_its_pairs(trial, tmp_path):
    *_, last = trial(architecture="s_gate", epochs=40, lr_experts=0.02, fgm_epsilon=0).train(Saving(Shelf(tmp_path)))
    assert last.history[-1]["train_loss"] < 0.2 < 0.6 < last.history[0]["train_loss"]


def test_the_contrastive_loss_by_hand():
    loss = contrastive_loss(torch.tensor([0.8, 0.8, 0.3]), torch.tensor([1, 0, 0]), margin=0.5)
    assert loss.item() == pytest.approx((0.2**2 + 0.3**2 + 0) / 3 / 2)


def test_a_bi_encoder_is_calibrated_on_the_cosines_of_its_usage_vectors(trial, lexicon, tmp_path):
    trained = trial(architecture="bi", epochs=10, clean=False)
    list(trained.train(Saving(Shelf(tmp_path))))
    trained.load_weights(next(tmp_path.glob("weights-*")))
    pairs, model = trained.splits.select, trained.model
    probabilities = model.probabilities(model.prepare(pairs, lexicon))
    first, second = (torch.tensor(model.encoder.embed([pair.usages[n] for pair in pairs])) for n in (0, 1))
    logits = np.log(probabilities / (1 - probabilities))
    assert abs(np.corrcoef(logits, torch.cosine_similarity(first, second))[0, 1]) == pytest.approx(1, abs=1e-3)
    assert 0 < (probabilities > 0.5).mean() < 1


def test_a_saved_ensemble_predicts_as_its_members_did_and_knows_new_words(trial, lexicon, tmp_path):
    models = {name: trial(architecture=name).model for name in ("base", "j_gate")}
    Ensemble.save(tmp_path / "model", models.items(), lexicon)
    pairs = tiny.pairs(["unseen"])
    expected = [model.probabilities(model.prepare(pairs, lexicon)) for model in models.values()]
    saved = Ensemble(tmp_path / "model", device="cpu")
    np.testing.assert_allclose(saved.probabilities(pairs), np.mean(expected, axis=0), atol=1e-6)
    assert saved.lexicon.vectors.of(["Unseen"]).any()


def test_an_excerpt_answers_as_the_whole_lexicon(lexicon, tmp_path):
    usage = Usage("The river of zebras", 4, 9)
    lexicon.write_excerpt(tmp_path, [usage])
    excerpt, words = Lexicon(tmp_path), split_usage(usage).words
    assert excerpt.tags(words) == lexicon.tags(words) and not excerpt.vectors.of(["money"]).any()
    assert np.array_equal(excerpt.vectors.of(words), lexicon.vectors.of(words))


def test_splits_share_no_word_and_augmentation_only_trains():
    augment = tiny.pairs([*tiny.WORDS, "extra"], seed=1)
    splits, notes = make_splits(tiny.pairs(tiny.WORDS), augment, None, None, held_out=0.25, seed=0)
    train, select, report = (
        {p.word for p in part} for part in (splits.training(PairSettings()), splits.select, splits.report)
    )
    assert (len(train), len(select), len(report), len(train | select | report)) == (7, 3, 3, 13)
    assert "extra" not in {pair.word for pair in splits.training(PairSettings(augment=False))}
    assert any(note.startswith("Left out of pairs.augment: 48 pairs") for note in notes)
