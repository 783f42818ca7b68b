"""Tokens, FGM and the training loop, on a tiny random model of each family."""

import copy
import shutil

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from raysem.data.records import Usage
from raysem.encoder.dropout import dropout
from raysem.encoder.fgm import backward_with_fgm
from raysem.encoder.model import Encoder, pool
from raysem.encoder.settings import TrainingSettings
from raysem.encoder.source import check_fits, find_encoder
from raysem.encoder.tokens import token_ids
from raysem.encoder.training import Loss, Task, Trainer, epoch_batches
from raysem.errors import InputError

words = st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=7)
sides = st.lists(words, max_size=25)
usages = st.builds(
    lambda before, target, after, marks: Usage.between(
        "".join(f"{word} " for word in before) + marks[0], target, marks[1] + "".join(f" {word}" for word in after)
    ),
    sides,
    words,
    sides,
    st.sampled_from([("", ""), ("(", ")"), ("#", "!"), ("é ", ",")]),
)


@pytest.fixture(scope="module", params=tiny.FAMILIES)
def model(request, tmp_path_factory):
    return Encoder(tiny.write_encoder(tmp_path_factory.mktemp("encoder"), request.param), max_length=40).eval()


@given(usages, usages)
def test_each_target_survives_truncation_whole(model, first, second):
    (row,) = model.tokenizer.pairs([(first, second)])
    assert len(row.ids) == len(row.types) <= 40
    for usage, (start, stop) in zip((first, second), row.targets, strict=True):
        assert model.tokenizer.pretrained.decode(row.ids[start:stop]).replace("##", "").strip() == usage.target


def test_short_texts_are_joined_as_the_tokenizer_itself_joins_them(model):
    first, second = Usage("the river of money", 4, 9), Usage("music , river", 8, 13)
    (row,) = model.tokenizer.pairs([(first, second)])
    reference = model.tokenizer.pretrained(first.text, second.text).encodings[0]
    assert (row.ids, row.types) == (reference.ids, reference.type_ids)
    assert [stop - 1 for _, stop in row.targets] == [reference.char_to_token(8, 0), reference.char_to_token(12, 1)]


def test_a_usage_vector_is_the_mean_of_its_subwords_whatever_the_batch(model):
    usage = Usage("the zebra of money", 4, 9)
    encoded = model.tokenizer.pretrained(usage.text, return_tensors="pt")
    inside = sorted({encoded.char_to_token(position) for position in range(4, 9)})
    if encoded.tokens()[inside[0]] == "▁":
        inside = list(range(inside[0] + 1, inside[-1] + 1))
    expected = model.transformer(encoded.input_ids).last_hidden_state[0, inside].mean(0).detach()
    others = [pair.first for pair in tiny.pairs(["balta"])]
    np.testing.assert_allclose(model.embed([*others, usage, *others])[len(others)], expected, atol=1e-5)


@pytest.mark.parametrize("frozen", [None, 1])
def test_fgm_gives_the_gradients_of_perturbing_the_matrix(model, frozen):
    ours, plain = copy.deepcopy(model), copy.deepcopy(model)
    ours.freeze(frozen)
    batch = model.batch(model.tokenizer.pairs([pair.usages for pair in tiny.pairs(["balta"])]))

    def loss(encoder):
        return pool(encoder(batch), batch.targets, "first_last").sin().mean()

    backward_with_fgm(lambda: loss(ours), ours.word_embeddings, 0.5)
    loss(plain).backward()
    matrix = plain.word_embeddings.weight
    clean = {name: weights.grad.clone() for name, weights in plain.named_parameters()}
    matrix.data += 0.5 * matrix.grad / matrix.grad.norm()
    loss(plain).backward()

    assert torch.equal(ours.word_embeddings.weight, model.word_embeddings.weight)
    learned = {name: weights.grad for name, weights in ours.named_parameters() if weights.requires_grad}
    assert any("layer.0" in name for name in learned) == (frozen is None)
    for name, gradient in learned.items():
        torch.testing.assert_close(gradient, plain.get_parameter(name).grad, atol=1e-6, rtol=1e-3)
    assert not all(torch.allclose(gradient, 2 * clean[name], atol=1e-6) for name, gradient in learned.items())


def test_no_gradient_has_to_pass_a_frozen_layer(model):
    frozen = copy.deepcopy(model)
    frozen.freeze(1)
    assert all(("layer.1." in name) == weights.requires_grad for name, weights in frozen.named_parameters())


def test_fgm_skips_a_zero_gradient():
    embeddings, bias = torch.nn.Embedding(3, 2), torch.zeros(1, requires_grad=True)
    backward_with_fgm(lambda: embeddings(torch.tensor([[1, 2]])).sum() * 0 + bias.sum(), embeddings, 1.0)
    assert bias.grad == 1 and not embeddings.weight.grad.any()


@pytest.mark.parametrize(("training", "much_padding"), [(False, True), (True, True), (True, False)])
def test_states_and_gradients_are_those_of_the_plain_model_on_each_row_alone(model, training, much_padding):
    ours, plain = copy.deepcopy(model).train(training), AutoModel.from_pretrained(model.transformer.name_or_path)
    for module in ours.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 1e-12  # Takes the way of dropout, and drops nothing.
    whole, shorter = Usage("the zebra of money of music of the river", 4, 9), Usage("the zebra of money", 4, 9)
    varied = [pair.usages for pair in tiny.pairs(["balta", "zebra"])] + [(Usage("river", 0, 5),) * 2] * 16
    rows = model.tokenizer.pairs(varied if much_padding else [(whole, shorter), (whole, whole)])
    batch = ours.batch(rows)
    states = ours(batch)
    found = torch.cat([states[:, :1], pool(states, batch.targets, "mean")], dim=1)
    segments = plain.config.type_vocab_size > 1
    whole = [plain(torch.tensor([r.ids]), token_type_ids=torch.tensor([r.types]) * segments)[0][0] for r in rows]
    expected = torch.stack(
        [
            torch.stack([own[0], *(own[a:b].mean(0) for a, b in row.targets)])
            for own, row in zip(whole, rows, strict=True)
        ]
    )
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    for vectors in (found, expected):
        vectors.sin().mean().backward()
    for name, weights in ours.transformer.named_parameters():
        torch.testing.assert_close(weights.grad, plain.get_parameter(name).grad, atol=1e-6, rtol=1e-3)


def test_usages_that_share_a_text_get_the_vectors_that_they_get_alone(model):
    text = "the zebra of money"
    usages = [Usage(text, 4, 9), Usage("a river", 2, 7), Usage(text, 13, 18), Usage(text, 4, 9)]
    np.testing.assert_allclose(model.embed(usages), np.concatenate([model.embed([u]) for u in usages]), atol=1e-5)


def test_pooling():
    states, targets = torch.arange(5.0).view(1, 5, 1), torch.tensor([[[1, 4], [4, 5]]])
    assert pool(states, targets, "first").tolist() == [[[1], [4]]]
    assert pool(states, targets, "mean").tolist() == [[[2], [4]]]
    assert pool(states, targets, "first_last").tolist() == [[[1, 3], [4, 4]]]


@given(st.lists(st.integers(1, 50), min_size=1, max_size=300), st.integers(1, 9), st.booleans())
def test_an_epoch_holds_each_example_once(lengths, size, grouped):
    batches = epoch_batches(lengths, TrainingSettings(batch_size=size, group_by_length=grouped), 0, 0)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


def test_two_learning_rates_warm_up_and_decay(encoder):
    body, head = Encoder(encoder, max_length=40), torch.nn.Linear(1, 1)
    task = Task(
        torch.nn.ModuleList([body, head]), body, [1] * 20, lambda _: Loss(head.bias.sum), lambda _: {}, lr_new=0.1
    )
    trainer = Trainer(task, TrainingSettings(batch_size=1, epochs=1, lr_encoder=0.001), seed=0)

    def rate(weights):
        return next(group["lr"] for group in trainer.optimizer.param_groups if weights in set(group["params"]))

    rates = np.array([(rate(body.word_embeddings.weight), rate(head.bias)) for _ in trainer.run()])
    np.testing.assert_allclose(rates, np.outer([0.5, 1, *np.linspace(1, 0, 19)], [0.001, 0.1]), atol=1e-12)


def test_training_only_the_used_embeddings_gives_the_weights_of_training_them_all(model):
    rows = model.tokenizer.pairs([pair.usages for pair in tiny.pairs(["balta"])])
    settings = TrainingSettings(batch_size=3, epochs=2, lr_encoder=0.01, weight_decay=0.5, fgm_epsilon=0.5)

    def trained(ids):
        body = copy.deepcopy(model)

        def loss(batch):
            return Loss(lambda: body(body.batch([rows[index] for index in batch])).sin().mean())

        task = Task(body, body, [len(row.ids) for row in rows], loss, lambda _: {}, 0.1, token_ids=ids)
        list(Trainer(task, settings, seed=0).run())
        return body.word_embeddings.weight

    ours, unused = trained(token_ids(rows)), sorted(set(range(5, 100)) - token_ids(rows))
    torch.testing.assert_close(ours, trained(()), atol=1e-5, rtol=1e-4)
    assert ours[unused].norm() < 0.99 * model.word_embeddings.weight[unused].norm()


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed(rate):
    ones = torch.ones(301, 333)
    torch.manual_seed(0)
    first, second = dropout(ones, rate), dropout(ones, rate)
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-4)
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(rate**2, abs=0.005)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones, rate), first)


def test_a_tokenizer_is_shared_by_equal_folders_and_loaded_anew_from_a_changed_one(encoder, tmp_path):
    first, copied = (Encoder(f, max_length=40) for f in (encoder, shutil.copytree(encoder, tmp_path / "copy")))
    assert first.tokenizer.pretrained is copied.tokenizer.pretrained
    changed = AutoTokenizer.from_pretrained(encoder)
    changed.add_tokens("xylophone")
    changed.save_pretrained(tmp_path / "copy")
    assert Encoder(tmp_path / "copy", max_length=40).tokenizer.pretrained.tokenize("xylophone") == ["xylophone"]


def test_impossible_encoders_are_refused(encoder, tmp_path):
    with pytest.raises(InputError, match="no encoder here"):
        find_encoder(str(tmp_path))
    with pytest.raises(InputError, match=r"max_length is 400, .* allows 300"):
        check_fits(encoder, TrainingSettings(max_length=400))


def test_deberta_v3_loads_as_it_is_published(tmp_path):
    """The hub has it as pytorch_model.bin, with a SentencePiece model and no tokenizer.json."""
    import sentencepiece
    from safetensors.torch import load_file

    tiny.write_encoder(tmp_path, "deberta-v2")
    torch.save(load_file(tmp_path / "model.safetensors"), tmp_path / "pytorch_model.bin")
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).unlink()
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    special = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    options = {f"{name}_id": n for n, name in enumerate(special)} | {f"{k}_piece": v for k, v in special.items()}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(tiny.corpus(False)),
        model_prefix=tmp_path / "spm",
        vocab_size=50,
        minloglevel=2,
        **options,
    )
    model, usage = Encoder(find_encoder(str(tmp_path)), max_length=40), Usage("the river of money", 4, 9)
    (row,) = model.tokenizer.usages([usage])
    assert model.tokenizer.pretrained.decode(row.ids[slice(*row.targets[0])]).strip() == "river"
    assert model.embed([usage]).shape == (1, 16)
