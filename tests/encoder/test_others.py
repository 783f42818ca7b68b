"""Encoders that others trained are read as they were trained, or refused with the cause."""

import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import transformers

from raysem.encoder.blueprint import read_blueprint
from raysem.encoder.model import Encoder
from raysem.encoder.source import find_encoder, with_revision
from raysem.errors import InputError
from raysem.files import read_json, write_json
from raysem.notebook import embed

USAGES = pd.DataFrame({"text": ["the zebra of money", "river , the boat of music"], "start": [4, 0], "end": [9, 5]})


def edit_config(folder, **changes):
    write_json(folder / "config.json", read_json(folder / "config.json") | changes)


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    """Four layers, so that three quarters are not all."""
    folder = tiny.write_encoder(tmp_path_factory.mktemp("deep"), "xlm-roberta")
    config = transformers.AutoConfig.from_pretrained(folder, num_hidden_layers=4, initializer_range=0.5)
    config.vocab_size += 2
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def sentence_transformer(source, folder, marks=False, modules=("Transformer", "Pooling"), **pooling):
    shutil.copytree(source, folder)
    paths = {name: f"{number}_{name}" if number else "" for number, name in enumerate(modules)}
    write_json(
        folder / "modules.json", [{"type": f"sentence_transformers.models.{k}", "path": paths[k]} for k in paths]
    )
    (folder / "1_Pooling").mkdir()
    write_json(folder / "1_Pooling/config.json", pooling or {"pooling_mode_mean_tokens": True})
    if marks:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        tokenizer.add_tokens(["<t>", "</t>"], special_tokens=True)
        tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, lambda states: states.mean(0)),
        ({"pooling_mode": "cls"}, lambda states: states[0]),
    ],
)
def test_a_model_like_xl_lexeme_gets_its_marks_its_pooling_and_all_its_layers(deep, tmp_path, pooling, pool):
    folder = sentence_transformer(deep, tmp_path / "lexeme", marks=True, **pooling)
    tokenizer, model = (kind.from_pretrained(folder) for kind in (transformers.AutoTokenizer, transformers.AutoModel))
    for (text, start, end), found in zip(USAGES.itertuples(index=False), embed(USAGES, encoder=folder), strict=True):
        before, target, after = map(tokenizer.tokenize, (text[:start], text[start:end], text[end:]))
        ids = tokenizer.convert_tokens_to_ids(["<s>", *before, "<t>", *target, "</t>", *after, "</s>"])
        np.testing.assert_allclose(found, pool(model(torch.tensor([ids]))[0][0]).detach(), atol=1e-4)


def test_a_tuned_encoder_is_read_whole_and_an_untuned_one_three_quarters_up(deep, tmp_path):
    whole, lower = (embed(USAGES, encoder=deep, settings={"change.embedding.layers": layers}) for layers in (4, 3))
    assert np.array_equal(embed(USAGES, encoder=deep), lower) and not np.allclose(whole, lower, atol=0.01)
    Encoder(deep, max_length=40).save(tmp_path / "ours")
    member = shutil.copytree(deep, tmp_path / "members/bi/encoder")
    (member.parent / "member.json").touch()
    for tuned in (sentence_transformer(deep, tmp_path / "sentences"), tmp_path / "ours", member):
        np.testing.assert_allclose(embed(USAGES, encoder=tuned), whole, atol=1e-5)


@pytest.mark.parametrize("change", [{"attn_implementation": "eager"}, {"output_attentions": True}])
def test_a_configs_wishes_for_attention_have_no_effect(deep, tmp_path, change):
    edit_config(folder := shutil.copytree(deep, tmp_path / "changed"), **change)
    model = Encoder(folder, max_length=40).eval()
    batch = model.batch(model.rows([pair.first for pair in tiny.pairs(["balta"])]))
    embedded = model.transformer.embeddings(input_ids=batch.ids)
    as_on_a_gpu = model._layers(embedded)(embedded, batch.mask).take_along_dim(batch.read[..., None], dim=1)
    torch.testing.assert_close(as_on_a_gpu, model(batch), atol=1e-4, rtol=1e-4)
    model.save(tmp_path / "saved")
    assert np.array_equal(embed(USAGES, encoder=folder), embed(USAGES, encoder=deep))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "no vocabulary"),
        (lambda folder: edit_config(folder, model_type="gpt2"), "a decoder"),
        (lambda folder: edit_config(folder, model_type="novel", architectures=["NovelForCausalLM"]), "a decoder"),
        (lambda folder: edit_config(folder, is_decoder=True), "a decoder"),
        (lambda folder: edit_config(folder, model_type="t5", is_encoder_decoder=True), "an encoder-decoder"),
        (lambda folder: (folder / "bpe.codes").touch(), "where in the text its tokens stand"),
        (lambda folder: write_json(folder / "added_tokens.json", {"<t>": 1, "</t>": 2}), "lacks the modules.json"),
    ],
)
def test_what_would_mean_something_else_is_refused_before_it_is_loaded(deep, tmp_path, spoil, cause):
    spoil(folder := shutil.copytree(deep, tmp_path / "spoilt"))
    with pytest.raises(InputError, match=cause):
        find_encoder(str(folder))


def test_a_marked_model_with_further_modules_is_refused(deep, tmp_path):
    with pytest.raises(InputError, match="Dense"):
        read_blueprint(sentence_transformer(deep, tmp_path / "dense", True, ("Transformer", "Pooling", "Dense")))


def test_a_decoder_of_any_family_is_refused_once_it_is_loaded(deep, tmp_path):
    folder, sizes = shutil.copytree(deep, tmp_path / "decoder"), {"hidden_size": 16, "intermediate_size": 16}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2, "vocab_size": 200}
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model("granite", **sizes)).save_pretrained(folder)
    with pytest.raises(InputError, match="a decoder"):
        embed(USAGES, encoder=folder)


def test_a_hub_encoder_is_named_with_its_revision_and_a_partial_one_is_refused(deep, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    commit, repository = "a" * 40, tmp_path / "models--some--encoder"
    snapshot = shutil.copytree(deep, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    assert with_revision("some/encoder") == f"some/encoder@{commit}"
    assert find_encoder(f"some/encoder@{commit}") == snapshot
    (snapshot / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="could not be fetched"):
        find_encoder("some/encoder")


@pytest.mark.parametrize(
    ("usages", "message"),
    [
        (USAGES.drop(columns="end"), "no column end"),
        (USAGES.assign(end=[9, 99]), "row 1: 0:99 marks no word"),
        (USAGES.assign(start=[None, 0]), "row 0: nan:9 marks no word"),
        (USAGES.assign(text=["the zebra", None]), "row 1: the text is"),
    ],
)
def test_embed_names_a_bad_row(deep, usages, message):
    with pytest.raises(InputError, match=message):
        embed(usages, encoder=deep)


def test_embed_takes_any_index_letter_case_and_order_of_columns_and_no_rows(deep):
    shuffled = USAGES[["end", "text", "start"]].rename(columns=str.title).set_axis(["a", "a"]).astype({"End": float})
    assert np.array_equal(embed(shuffled, encoder=deep), embed(USAGES, encoder=deep))
    assert embed(USAGES[:0], encoder=deep).shape == (0, 16)
