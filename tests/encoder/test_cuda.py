"""The CUDA path against the CPU's. These need neither Ray nor MLflow."""

import copy

import numpy as np
import pytest
import tiny
import torch

from raysem.change.settings import ClassifierSettings
from raysem.change.time_classifier import TimeClassifier
from raysem.corpus.unlabelled import words_in
from raysem.data.vectors import VectorTable
from raysem.encoder.fgm import backward_with_fgm
from raysem.encoder.model import Encoder, pool
from raysem.encoder.training import Saving
from raysem.files import Shelf
from raysem.pairs.ensemble import Ensemble
from raysem.pairs.lexicon import Lexicon
from raysem.pairs.settings import PairSettings
from raysem.pairs.splits import make_splits
from raysem.pairs.trial import PairTrial

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def distance(found, expected):
    found, expected = (torch.cat([part.detach().cpu().flatten() for part in parts]) for parts in (found, expected))
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("frozen", [None, 1])
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_replayed_fgm_gives_the_cpus_losses_and_gradients(family, frozen, tmp_path):
    cpu = Encoder(tiny.write_encoder(tmp_path, family), max_length=70).train()
    cpu.freeze(frozen)
    for module in cpu.modules():
        module.p = 0.0
    gpu = copy.deepcopy(cpu).cuda()
    rows = cpu.tokenizer.pairs([pair.usages for pair in tiny.pairs(tiny.WORDS)])

    def step(model, chosen):
        model.zero_grad(set_to_none=False)
        batch = model.batch(chosen)
        loss = backward_with_fgm(
            lambda: pool(model(batch), batch.targets, "first_last").sin().mean(), model.word_embeddings, 0.1
        )
        return loss.item(), [weights.grad for weights in model.parameters() if weights.requires_grad]

    with gpu.replaying():
        for chosen in (rows[:8], rows[8:11], rows[16:24], rows[:8]):
            (loss, gradients), (expected_loss, expected) = step(gpu, chosen), step(cpu, chosen)
            assert loss == pytest.approx(expected_loss, abs=1e-3) and distance(gradients, expected) < 0.02
    usages = [pair.first for pair in tiny.pairs(["balta"])]
    np.testing.assert_allclose(gpu.embed(usages), cpu.embed(usages), atol=0.02)


@pytest.mark.parametrize("architecture", ["base", "s_gate", "j_gate", "bi"])
def test_a_trial_resumes_on_the_gpu_and_its_model_predicts_on_the_cpu(architecture, encoder, tmp_path):
    VectorTable.write(tmp_path / "lexicon/vectors", zip(tiny.TOPICS[0], np.eye(8), strict=True))
    splits, _ = make_splits(tiny.pairs(tiny.WORDS[:8]), [], None, None, held_out=0.2, seed=0)
    settings = PairSettings(architecture=architecture, experts=["word"], epochs=3, lr_encoder=1e-3)
    lexicon = Lexicon(tmp_path / "lexicon")
    whole, broken, resumed = (
        PairTrial(settings, splits, encoder=encoder, lexicon=lexicon, device="cuda") for _ in range(3)
    )
    *_, expected = whole.train(Saving(Shelf(tmp_path / "whole")))
    next(progress for progress in broken.train(Saving(Shelf(tmp_path / "broken"))) if progress.step == 5)
    first, *_, last = resumed.train(Saving(Shelf(tmp_path / "broken")))
    assert first.step == 4 and distance(resumed.model.parameters(), whole.model.parameters()) < 1e-4
    assert last.history[-1]["train_loss"] == pytest.approx(expected.history[-1]["train_loss"], rel=1e-3)
    Ensemble.save(tmp_path / "model", [("only", resumed.model)], lexicon)
    found = [Ensemble(tmp_path / "model", device=device).probabilities(splits.report) for device in ("cpu", "cuda")]
    np.testing.assert_allclose(*found, atol=0.02)


def test_the_time_classifier_learns_on_the_gpu(encoder, tmp_path):
    texts = [tmp_path / "river", tmp_path / "money"]
    for text in texts:
        text.write_text(f"the {text.name} of music\n" * 100)
    classifier = TimeClassifier(encoder, ClassifierSettings(lr_encoder=0.01, epochs=8)).cuda()
    assert list(classifier.fit(texts, Saving(Shelf(tmp_path / "shelf"))))[-1].history[-1]["accuracy"] == 1


@pytest.mark.parametrize("frozen", [0, 1])
@pytest.mark.parametrize("family", ["xlm-roberta", "deberta-v2"])
def test_adapters_learn_senses_on_the_gpu_as_on_the_cpu_and_resume(family, frozen, tmp_path):
    encoder = tiny.write_encoder(tmp_path / "encoder", family, width=64)
    splits, _ = make_splits(tiny.pairs(["zebra"]), [], None, None, senses=tiny.senses(), held_out=0.2, seed=0)
    settings = {"architecture": "bi", "adapter_rank": 4, "vector_size": 8, "frozen_layers": frozen, "epochs": 3}
    settings |= {"batch_tokens": 200, "dropout": 0, "fgm_epsilon": 0, "lr_encoder": 1e-3, "lr_experts": 1e-3}
    cpu, whole, broken, resumed = (
        PairTrial(PairSettings(**settings), splits, encoder=encoder, lexicon=Lexicon(encoder / "none"), device=device)
        for device in ("cpu", "cuda", "cuda", "cuda")
    )
    losses = [
        [row["train_loss"] for row in list(trial.train(Saving(Shelf(tmp_path / name))))[-1].history]
        for name, trial in (("cpu", cpu), ("whole", whole))
    ]
    assert losses[1] == pytest.approx(losses[0], rel=0.1) and losses[1][-1] < losses[1][0]
    next(step for step in broken.train(Saving(Shelf(tmp_path / "broken"), every_seconds=0)) if step.step == 20)
    first, *_ = resumed.train(Saving(Shelf(tmp_path / "broken")))
    assert first.step == 20 and distance(resumed.model.parameters(), whole.model.parameters()) < 1e-3


@pytest.mark.parametrize("precision", ["int8", "bfloat16", "float32", "exact"])
def test_every_precision_embeds_repeated_texts_as_the_cpu_does(precision, wide_encoder):
    usages = [usage for text in tiny.corpus(False)[:300] * 2 for usage in words_in(text)]
    expected = Encoder(wide_encoder, max_length=64, precision="exact").fix().embed(usages)
    found = Encoder(wide_encoder, max_length=64, precision=precision).fix().to("cuda").embed(usages)
    np.testing.assert_allclose(found, expected, atol=1e-4 if precision == "exact" else 0.03)
