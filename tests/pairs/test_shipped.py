"""The models that come with raysem."""

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import try_to_load_from_cache

from raysem.change.distances import unit
from raysem.config.loading import load_config
from raysem.data.pair_files import pairs_from_records
from raysem.encoder.blueprint import read_blueprint
from raysem.files import files_under, read_json
from raysem.notebook import embed
from raysem.pairs.ensemble import Ensemble
from raysem.pairs.manifest import NAMES, SHIPPED, Manifest
from raysem.pairs.settings import PairSettings
from raysem.senses.grain import read_grain

TEXTS = {
    "bank": ["We fished from the bank of the river.", "Reeds grew on the muddy bank.", "The bank raised its rates."],
    "Schloss": ["Der König wohnte im Schloss.", "Wir besichtigten das Schloss.", "Der Schlüssel steckt im Schloss."],
    "avocat": ["Son avocat a plaidé au tribunal.", "Le juge écoute un avocat.", "Je mange un avocat bien mûr."],
}
"""The first two have one sense, and the third another."""


@pytest.mark.parametrize("name", NAMES)
def test_a_model_is_its_presets_adapters_over_a_pinned_encoder(name):
    manifest, preset = Manifest.read(name), load_config(name).pairs
    settings = PairSettings(**read_json(manifest.member("bi") / "member.json")["settings"])
    assert settings == preset.variant("bi").settings
    assert (
        read_blueprint(manifest.usage_encoder()).base == settings.encoder and len(settings.encoder.split("@")[1]) == 40
    )
    assert 0.05 < read_grain(manifest.usage_encoder()).distance < 0.5
    sources = [*preset.senses, *preset.train, *preset.augment, *(preset.teacher.texts if preset.teacher else ())]
    free = {"semcor", "wordnet", "am2ico", "eltec_deu"}
    assert {source.removeprefix("data:").split("/")[0] for source in sources} <= free and preset.select is None


def test_they_take_under_40_mb():
    assert sum(file.stat().st_size for file in files_under(SHIPPED)) < 40e6


def test_a_model_folder_of_the_users_own_comes_before_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small").mkdir()
    assert Manifest.read("small").folder == SHIPPED / "small"
    Manifest(tmp_path / "small", ["mine"]).write()
    assert Manifest.read("small").members == ["mine"]


def test_small_tells_senses_apart_in_three_languages_with_and_without_approximations():
    repository, revision = read_blueprint(Manifest.read("small").usage_encoder()).base.split("@")
    if not isinstance(try_to_load_from_cache(repository, "model.safetensors", revision=revision), str):
        pytest.skip(f"{repository} is not in the hub's cache")
    rows = [(text, text.index(word), text.index(word) + len(word)) for word in TEXTS for text in TEXTS[word]]
    usages = pd.DataFrame(rows, columns=["text", "start", "end"])
    fast, exact = unit(embed(usages)), unit(embed(usages, settings={"exact": True}))
    assert fast.shape == (9, 256) and (fast * exact).sum(1).min() > 0.97
    assert all(
        first @ second > max(first @ other, second @ other) + 0.1 for first, second, other in fast.reshape(3, 3, -1)
    )
    pairs = [{"word": word, "text1": own[0], "text2": text} for word, own in TEXTS.items() for text in own[1:]]
    assert np.array_equal(Ensemble("small").probabilities(pairs_from_records(pairs)) > 0.5, [True, False] * 3)
