"""bf16, int8 and adapters, against float32 and against transformers' own forward pass."""

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from raysem.encoder.arithmetic import Int8Matrix, Int8Product, uses_int8
from raysem.encoder.model import Encoder
from raysem.encoder.settings import TrainingSettings
from raysem.encoder.torch_private import add_each

int8 = pytest.mark.skipif(not uses_int8("int8", 256), reason="this processor has no instructions for int8")
USAGES = [pair.first for pair in tiny.pairs(tiny.WORDS[:4])]
CPU = torch.device("cpu")


def error(found, expected):
    return float(torch.linalg.norm(torch.as_tensor(found - expected)) / torch.linalg.norm(torch.as_tensor(expected)))


@int8
@given(st.integers(1, 40), st.sampled_from([torch.float32, torch.bfloat16]), st.integers(0, 99))
def test_an_int8_product_is_near_the_true_one_and_a_row_ignores_its_batch(count, dtype, seed):
    torch.manual_seed(seed)
    matrix, bias = torch.randn(48, 64), torch.randn(48)
    rows = (torch.randn(count, 64) * 10 ** torch.randn(count, 1)).to(dtype)
    packed = Int8Matrix(matrix)
    assert error(packed.times(rows, bias).float(), rows.float() @ matrix.T + bias) < 0.03
    assert torch.equal(packed.times(rows)[-1:], packed.times(rows[-1:]))


@int8
def test_the_largest_factors_do_not_overflow_and_zeros_stay_zeros():
    rows = torch.tensor([[1.0], [-1.0], [0.0]]).expand(3, 512).contiguous()
    torch.testing.assert_close(Int8Matrix(torch.ones(4, 512)).times(rows), 512 * rows[:, :4], rtol=1e-4, atol=1e-6)


@int8
def test_damping_keeps_one_huge_input_from_drowning_the_others():
    torch.manual_seed(0)
    sizes = torch.tensor([300.0] + [1.0] * 63)
    rows, matrix = torch.randn(50, 64) * sizes, torch.randn(32, 64) / sizes
    plain, damped = (error(Int8Matrix(matrix, own).times(rows), rows @ matrix.T) for own in (None, sizes))
    assert damped < 0.03 < 0.3 < plain


@int8
def test_the_int8_gradient_is_near_the_true_one():
    torch.manual_seed(0)
    rows, matrix, gradient = torch.randn(9, 64, requires_grad=True), torch.randn(32, 64), torch.randn(9, 32)
    Int8Product.apply(rows, Int8Matrix(matrix), Int8Matrix(matrix.T), None).backward(gradient)
    assert error(rows.grad, gradient @ matrix) < 0.03


def test_add_each():
    add_each(sums := [torch.ones(2), torch.ones(1)], [torch.ones(2), torch.zeros(1)])
    assert [own.tolist() for own in sums] == [[2, 2], [1]]


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.01), ("int8", 0.02)])
def test_each_precision_is_near_the_exact_vectors(wide_encoder, precision, tolerance):
    exact, fast = (Encoder(wide_encoder, max_length=40, precision=p).fix().embed(USAGES) for p in ("exact", precision))
    assert error(fast, exact) < tolerance
    assert (error(fast, exact) > 1e-4) or not uses_int8(precision, 256)


def test_exact_is_transformers_own_forward_pass(wide_encoder):
    model = Encoder(wide_encoder, max_length=40, precision="exact").fix()
    (row,) = model.rows(USAGES[:1])
    start, _ = row.targets[0]
    with torch.no_grad():
        plain = AutoModel.from_pretrained(wide_encoder)(torch.tensor([row.ids])).last_hidden_state
    assert torch.equal(model(model.batch([row]))[0, 1], plain[0, start])


@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_adapters_alone_are_trained_and_are_saved_merged_and_trained_further(tmp_path, family):
    base = tiny.write_encoder(tmp_path / "base", family)
    settings = TrainingSettings(frozen_layers=1, adapter_rank=2, max_length=40)
    model, untuned = Encoder.for_training(base, settings), Encoder(base, max_length=40).embed(USAGES)
    trained = {name: weights for name, weights in model.named_parameters() if weights.requires_grad}
    assert trained and all(".layer.1." in name and name.endswith((".down", ".up")) for name in trained)
    np.testing.assert_allclose(model.embed(USAGES), untuned, atol=1e-6)
    for weights in trained.values():
        weights.data.normal_(std=0.3)
    tuned = model.embed(USAGES)
    assert error(tuned, untuned) > 0.01
    model.save(tmp_path / "tuned")
    for again in (
        Encoder(tmp_path / "tuned", max_length=40).fix(),
        Encoder.for_training(tmp_path / "tuned", settings),
        Encoder.for_training(tmp_path / "tuned", TrainingSettings(max_length=40)),
    ):
        np.testing.assert_allclose(again.embed(USAGES), tuned, atol=1e-4)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_the_adapters_gradients_are_near_the_exact_ones(wide_encoder, precision):
    def gradient(precision):
        torch.manual_seed(0)
        model = Encoder.for_training(wide_encoder, TrainingSettings(adapter_rank=4, precision=precision)).eval()
        model.all_targets(model.rows(USAGES)).sin().mean().backward()
        return torch.cat([own.grad.flatten() for own in model.parameters() if own.requires_grad])

    assert error(gradient(precision), gradient("exact")) < 0.05


@pytest.mark.parametrize("precision", ["exact", "float32", "bfloat16", "int8"])
def test_an_encoder_for_embedding_gives_the_same_vectors_and_holds_its_weights_once(wide_encoder, precision):
    reading = {"max_length": 40, "layers": None, "precision": precision}
    whole, lean = Encoder(wide_encoder, **reading).fix(), Encoder.for_embedding(wide_encoder, CPU, **reading)
    assert np.array_equal(lean.embed(USAGES), whole.embed(USAGES))
    held, every = (sum(own.numel() for own in model.transformer.encoder.parameters()) for model in (lean, whole))
    assert held < every / 50 if uses_int8(precision, 256) else held == every
