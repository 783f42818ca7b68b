"""From dated text to senses, timelines, new words and labels. The context words' vectors stand in for an encoder's."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
from indexed import indexed, write

from raysem.errors import InputError
from raysem.notebook import embed, study
from raysem.senses.grain import Grain, write_grain

FAST = {"change.method": "sgns", "change.sgns": {"dimensions": 4, "epochs": 1}, "change.controls": 0}
TARGETS = ["balta", "dorta", "fenta", "gimta", "balko"]


def sentence(rng, word, topic):
    before, after = (" ".join(rng.sample(tiny.TOPICS[topic], 5)) for _ in range(2))
    return f"{before} {word} {after}."


@pytest.fixture(scope="module")
def years():
    """balta moves in 1950, dorta moves from 1930 to 1959, fenta never does, gimta comes in 1960, and balko goes."""
    rng = random.Random(0)

    def text(year):
        topics = {"balta": year >= 1950, "dorta": 2 * (1930 <= year < 1960), "fenta": 1}
        topics |= {"gimta": 0} if year >= 1960 else {"balko": 2}
        return " ".join(sentence(rng, word, int(topic)) for word, topic in [*topics.items()] * 2)

    return pd.DataFrame(
        [(year, "ab"[year % 2], text(year)) for year in range(1900, 2000)], columns=["year", "wing", "text"]
    )


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


def by_decade(table, workspace, **arguments):
    return study(table, every=10, targets=TARGETS, language="none", settings=FAST, workspace=workspace, **arguments)


@pytest.fixture(scope="module")
def found(years, workspace):
    return by_decade(years, workspace, out=workspace / "out")


def test_ten_controls_are_too_few_for_topics_and_changed_senses_are_still_marked(years, workspace, capsys):
    settings = FAST | {"change.controls": 10, "change.vocabulary_count": 5}
    ranking = study(years, every=50, targets=TARGETS, language="none", settings=settings, workspace=workspace).ranking
    assert "change.controls is 10, and over 10 are needed" in capsys.readouterr().out
    assert ranking.set_index("word").changed["balta"] == 1 and "topic" not in set(ranking.kind)


def test_two_targets_of_one_form_are_both_measured(years, workspace):
    settings = FAST | {"change.method": "blend", "change.weights": {"sgns": 1, "contexts": 1}}
    targets = ["balta_nn", "balta_vb", "dorta", "fenta"]
    ranking = study(years, every=50, targets=targets, language="none", settings=settings, workspace=workspace).ranking
    found = ranking.set_index("word")[["sgns", "contexts", "score", "neighbours"]]
    assert found.loc["balta_vb"].tolist() == found.loc["balta_nn"].tolist()
    assert found.contexts["balta_vb"] > 5 * found.contexts["fenta"]


def test_the_context_words_score_every_word_and_one_that_a_side_lacks_as_usual(years, workspace):
    settings = {"change.weights": {"contexts": 1}, "change.controls": 0}
    ranking = study(years, every=10, targets=TARGETS, language="none", settings=settings, workspace=workspace).ranking
    found = ranking.set_index("word").contexts
    assert found.idxmax() == "balta" and found["balta"] > 5 * found["fenta"]
    assert found["gimta"] == pytest.approx(found.drop("gimta").median(), abs=1e-3)


def test_only_a_word_that_changed_has_turns_and_one_that_reverts_has_both(found):
    ranking = found.ranking.set_index("word")
    assert ranking[["changed", "gained", "lost", "reverted"]].T.to_dict("list") == {
        "balta": [1, 1, 1, 0],
        "dorta": [1, 1, 1, 1],
        "fenta": [0, 0, 0, 0],
    }
    assert ranking.turned["balta"] == "1950-1959" and pd.isna(ranking.turned["fenta"])
    assert sorted(zip(found.turns.word, found.turns.period, strict=True)) == [
        ("balta", "1950-1959"),
        ("dorta", "1930-1939"),
        ("dorta", "1960-1969"),
    ]
    assert found.senses.groupby("word").verdict.agg(sorted).to_dict() == {
        "balta": ["gained", "lost"],
        "dorta": ["reverted", "reverted"],
        "fenta": ["stable"],
    }


def test_the_tables_agree_with_each_other_and_with_the_text(found, years):
    usages, timeline = found.usages, found.timeline.set_index(["word", "sense", "period"])
    assert all(row.text[row.start : row.end] == row.form == row.word for row in usages.itertuples())
    assert all(row.text in years.text[int(row.document.removeprefix("index "))] for row in usages.itertuples())
    assert (usages.wing == [years.wing[int(date) - 1900] for date in usages.date]).all()
    shares = usages.groupby(["word", "period"]).sense.value_counts(normalize=True).swaplevel()
    assert shares.reindex(timeline.index, fill_value=0).tolist() == pytest.approx(timeline.share.tolist())
    assert (timeline.low <= timeline.share).all() and (timeline.share <= timeline.high).all()
    assert set(timeline["count"]) == {20} and timeline.per_million.tolist() == pytest.approx([1e6 / 44] * 50, rel=0.02)
    assert found.senses.set_index(["word", "sense"]).share6.tolist() == timeline.share[:, :, "1950-1959"].tolist()


def test_new_and_gone_words_have_counts_dates_and_sentences(found):
    rows = found.turnover.set_index("word")
    assert rows[["verdict", "count1", "count10", "first_date", "last_date"]].T.to_dict("list") == {
        "gimta": ["new", 0, 20, "1960", "1999"],
        "balko": ["gone", 20, 0, "1900", "1959"],
    }
    assert "gimta" in rows.first_usage["gimta"]


def test_a_thin_period_widens_the_band_and_drops_no_word(years, encoder):
    thin = years[~years.year.between(1910, 1919) & (years.year <= 1990)]
    settings = {"change.controls": 0, "change.sgns": FAST["change.sgns"]}
    found = study(thin, every=10, targets=TARGETS, language="none", encoder=encoder, settings=settings)
    assert set(found.ranking.word) == set(TARGETS) and found.ranking.score.notna().all()
    assert set(found.ranking.word[found.ranking.sgns.isna()]) == {"gimta", "balko"}
    own = found.timeline.query("word == 'fenta' and sense == '1'").set_index("period")
    assert "1910-1919" not in own.index and (own.high - own.low).idxmax() == "1990-1999"


def test_three_hundred_periods_share_a_words_usages_and_more_are_refused(years):
    spread = pd.concat(
        [years.assign(year=years.year * 3 - 4000 + n, text=years.text.str.replace("river", f"r{n}")) for n in range(3)]
    )
    found = study(spread, every=1, targets=["balta"], language="none", settings=FAST | {"change.word_usages": 300})
    assert found.usages.period.is_unique and found.ranking.changed[0] and abs(int(found.ranking.turned[0]) - 1850) < 4
    with pytest.raises(InputError, match="from 1700 to 2000, which --every 1 makes into 301 periods"):
        study(pd.concat([spread, years[:1].assign(year=2000)]), every=1)


def test_labels_rename_merge_and_correct_and_the_senses_are_tested_again(found, years, workspace):
    labels = found.usages.copy()
    balta, fenta = labels.word == "balta", labels.word == "fenta"
    labels.loc[balta, "sense"] = np.where(labels.date[balta] < "1950", "=water", "Money")
    labels.loc[balta & (labels.index % 7 > 0), "sense"] = ""
    labels.loc[labels.word == "dorta", "sense"] = "one"
    labels.loc[fenta & (labels.date >= "1970"), "sense"] = "2"
    again = by_decade(years, workspace, labels=labels.sample(frac=1, random_state=0))
    assert again.senses.set_index(["word", "sense"]).verdict.to_dict() == {
        ("balta", "=water"): "lost",
        ("balta", "Money"): "gained",
        ("dorta", "one"): "stable",
        ("fenta", "1"): "lost",
        ("fenta", "2"): "gained",
    }
    own = again.usages[again.usages.word == "balta"]
    assert ((own.sense == "Money") == (own.date >= "1950")).all() and "Money" in set(again.senses.label)


@pytest.mark.parametrize("separator", ["\t", ";", ","])
def test_the_table_as_a_spreadsheet_saves_it_changes_nothing(found, years, workspace, tmp_path, separator):
    table = pd.read_csv(workspace / "out/usages.tsv", sep="\t").astype({"sense": float}).rename(columns=str.upper)
    (tmp_path / "labels.csv").write_text("My senses\n\n" + table.to_csv(sep=separator, index=False), "utf-8-sig")
    pd.testing.assert_frame_equal(by_decade(years, workspace, labels=tmp_path / "labels.csv").senses, found.senses)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="sense"), "no header with word, sense and text"),
        (lambda table: table.assign(sense=""), "no row has a sense"),
        (lambda table: table.assign(start="x"), 'line 2: the start "x" is no offset'),
        (lambda table: pd.concat([table[:1], table[:1].assign(sense="b")]), "line 3: this usage of .* on line 2"),
        (lambda table: table.assign(text=table.text + " more"), "none of the labelled usages is among those"),
    ],
)
def test_labels_that_cannot_be_used_are_refused(found, years, workspace, change, message):
    with pytest.raises(InputError, match=message):
        by_decade(years, workspace, labels=change(found.usages))


def test_labels_that_fit_no_usage_are_counted(found, years, workspace, capsys):
    by_decade(years, workspace, labels=pd.concat([found.usages, found.usages[:2].assign(word="absent")]))
    assert "not used for 2 usages that this run does not have: absent (2)" in capsys.readouterr().out


def test_the_vectors_are_the_usages_row_for_row_and_a_formula_stays_text(encoder, tmp_path):
    texts = ["=river boat balta", "-fish balta wave", "money balta", "loan dorta", "dorta coin debt", "song dorta"]
    table = pd.DataFrame([(year, text) for year in (1900, 2000) for text in texts], columns=["year", "text"])
    settings = {"change.method": "encoder", "change.controls": 0}
    found = study(table, targets=["dorta", "balta"], encoder=encoder, vectors=True, settings=settings, out=tmp_path)
    saved = pd.read_csv(tmp_path / "usages.tsv", sep="\t")
    assert set(found.usages.text) == set(texts) and "'=river boat balta" in set(saved.text)
    assert all(row.text[row.start : row.end] == row.word for own in (saved, found.usages) for row in own.itertuples())
    plain = found.usages.assign(text=found.usages.text.str.replace("^[=-]", " ", regex=True))
    np.testing.assert_allclose(found.vectors, embed(plain, encoder=encoder), atol=1e-4)
    np.testing.assert_array_equal(found.vectors, np.load(tmp_path / "vectors.npy"))


def test_groups_are_compared_within_like_years(years, capsys):
    rng = np.random.default_rng(0)
    table = years.assign(wing=np.where(rng.random(100) < np.where(years.year < 1950, 0.15, 0.85), "left", "right"))
    arguments = {"targets": ["balta"], "language": "none", "date_column": "wing", "settings": FAST}
    matched = study(table, **arguments)
    assert "compared within like years" in (said := capsys.readouterr().out) and "% of left" in said
    assert (matched.ranking.changed[0], study(table, all_years=True, **arguments).ranking.changed[0]) == (0, 1)
    assert matched.usages.date.astype(int).between(1900, 1999).all()
    study(years.assign(wing=np.where(years.year < 1950, "left", "right")), **arguments)
    assert "hardly any years in common" in capsys.readouterr().out


def test_a_notebook_plots_a_word(found):
    from matplotlib.figure import Figure

    axes = found.plot("dorta", Figure().subplots())
    shares = found.timeline.query("word == 'dorta' and sense == '1'").share
    assert axes.lines[0].get_ydata().tolist() == shares.tolist() and len(axes.get_legend().texts) == 2
    assert [line.get_xdata()[0] for line in axes.lines[2:]] == [2.5, 5.5]
    with pytest.raises(InputError, match="dortaa was not examined"):
        found.plot("dortaa")


ENGLISH = (
    "The energies of the people were great. We need more energy for the United States. The united states of mind are "
    "few. They were united. States differ. Some mice ran and a mouse runs. It is the United States' energy."
)


def test_the_vocabulary_is_of_lemmas(tmp_path):
    write(tmp_path, {"a.txt": ENGLISH, "b.txt": ENGLISH + " The Energy of it."})
    found = indexed(tmp_path / "a.txt", tmp_path / "b.txt", language="en")
    assert found.survey.words["energy"][:2] == ([3, 4], [3, 3]) and "energies" not in found.survey.words
    assert found.survey.forms["energy"] == ["energy", "energies"]
    assert {own.usage.target for own in found.samples(["energy"])["energy"]} == {"energy", "energies"}


@pytest.mark.parametrize("name", ["United States", "United_States", "united  states"])
def test_a_phrase_is_a_target(tmp_path, name):
    write(tmp_path, {"a.txt": ENGLISH, "b.txt": "In the United States we live."})
    found = indexed(tmp_path / "a.txt", tmp_path / "b.txt", words=f"{name}\nmouse", language="en")
    assert found.counts == {name: [3, 1], "mouse": [2, 0]}
    assert found.written(name)[1] == ["In the [United States] we live."]
    assert found.samples()[name][-1].view.target.lower() == "united states"
    assert found.lines("words.txt")[1][0].split()[2] == "_".join(name.split())


def test_english_senses_are_defined_where_wordnet_is_here_and_otherwise_that_is_said(
    encoder, tmp_path, monkeypatch, capsys
):
    write_grain(calibrated := shutil.copytree(encoder, tmp_path / "encoder"), Grain(2, "en"))
    monkeypatch.setenv("RAYSEM_DATA", str(tmp_path / "data"))
    table = pd.DataFrame({"year": [1900, 2000], "text": ENGLISH})
    settings = {"change.method": "encoder", "change.controls": 0}
    arguments = {
        "targets": ["energy"],
        "language": "en",
        "encoder": calibrated,
        "settings": settings,
        "workspace": tmp_path,
    }
    assert study(table, **arguments).senses.definition.tolist() == [""]
    assert "`raysem data get wordnet` adds them" in capsys.readouterr().out
    files = {name: "" for kind in ("noun", "verb", "adj", "adv") for name in (f"data.{kind}", f"{kind}.exc")}
    files |= {
        "index.sense": "energy%1:19:00:: 00000001 1 3\n",
        "data.noun": "00000001 19 n 01 energy 0 000 | usable power\n",
    }
    shutil.make_archive(tmp_path / "data/wordnet/corpora/wordnet", "zip", write(tmp_path / "wordnet", files))
    assert study(table, **arguments).senses.definition.tolist() == ["usable power"]
