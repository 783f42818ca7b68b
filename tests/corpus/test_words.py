"""One word is one word, in every script and typography."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from indexed import indexed, write

from raysem.corpus.concordance import view
from raysem.corpus.spelling import spelling_key
from raysem.corpus.words import sentences_of, word_spans
from raysem.errors import InputError


def two(tmp_path, first, last, **dataset):
    return indexed(write(tmp_path, {"a.txt": first, "b.txt": last}) / "a.txt", tmp_path / "b.txt", **dataset)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("the bank's foot‐ball won't, o'clock _now_", "the bank 's foot‐ball won't o'clock now"),
        ("l’eau qu'il aujourd'hui dell'arte", "l’ eau qu' il aujourd'hui dell' arte"),
        ("geht's Über's Meer in’s Land", "geht 's Über's Meer in’s Land"),
        ("сім'я сімʼя il·lusió", "сім'я сімʼя il·lusió"),
        ('צה"ל אמר "כן"', 'צה"ל אמר כן'),
        ("می\u200cخواهم हिन्दी", "می\u200cخواهم हिन्दी"),
        ("我们喜欢音乐。", "我们 喜欢 音乐"),
        ("\x1b[1;32mThe bank\x1b[0m shut", "The bank shut"),
        ("see www.a.example, me@a.example or <a href=x>@me</a>--now", "see or now"),
    ],
)
def test_words_in_any_script(text, words):
    assert [text[start:end] for start, end in word_spans(text)] == words.split()


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Li won't go. She can.",
        "so we went home. she can.",
        "Он ушёл домой сам. Она нет.",
        "هل ذهب إلى البيت؟ لم يذهب.",
    ],
)
def test_sentences_in_any_script_and_case(text):
    assert [len(word_spans(sentence)) for sentence in sentences_of(text)] == [4, 2]


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("de", "Wasser Waſſer WASSER Was\xadser Ｗasser"),
        ("de", "Mühle Muͤhle Mu\u0308hle"),
        ("en", "fluffy ﬂuﬀy"),
        ("en", "to-day to‑day today"),
        ("uk", "сім'я сім’я сімʼя"),
        ("ru", "лес лѣсъ ле\u0301с"),
        ("tr", "ışık IŞIK Işık'ta"),
        ("el", "λόγος ΛΌΓΟΣ λὸγος"),
        ("ar", "كتاب كِتَاب كتـاب کتاب"),
        ("he", "ספר סֵפֶר"),
        ("la", "iuuenis juvenis iŭvĕnis"),
        ("ro", "țară ţară"),
    ],
)
def test_what_is_only_spelling_is_folded(language, spellings):
    assert len({spelling_key(word, language) for word in spellings.split()}) == 1


@pytest.mark.parametrize(
    ("language", "words"),
    [("de", "Maße Masse"), ("de", "schon schön"), ("tr", "sınır sinir"), ("uk", "ліс лис"), ("ru", "мой мои")],
)
def test_what_a_language_tells_apart_stays_apart(language, words):
    assert len({spelling_key(word, language) for word in words.split()}) == 2


@given(st.text(max_size=40))
def test_spans_are_in_order_and_a_view_holds_its_word(text):
    spans = word_spans(text)
    assert all(a < b for a, b in spans) and sorted(edges := [e for span in spans for e in span]) == edges
    words = [text[a:b] for a, b in spans]
    assert all(
        view(words[:n], word, words[n + 1 :]).target == word and spelling_key(word, None)
        for n, word in enumerate(words)
    )


def test_the_report_gets_the_text_as_written_and_the_encoder_one_spelling(tmp_path):
    found = two(tmp_path, "Dort ſteht die Muͤhle, an der STRASSE!", "Dort steht die Mühle an der Straße.", words="Mühle")
    assert found.written("Mühle")[0] == ["Dort ſteht die [Muͤhle], an der STRASSE!"]
    assert {own.view.text for own in found.samples()["Mühle"]} == {"Dort steht die Mühle an der Straße"}


def test_a_capital_tells_german_nouns_from_verbs(tmp_path):
    text = "Der Weg ist weit. Sie ist weg. Wir sagen es. Die Sagen sind alt. Er ist schon weg. Weg ist er."
    found = two(tmp_path, text, "Ein Weg und die Mühlen.", words="Weg\nsagen\nSage\nmühle", language="de")
    assert found.counts == {"Weg": [1, 1], "sagen": [1, 0], "Sage": [1, 0], "mühle": [0, 1]}
    assert two(tmp_path, text, "ein weg", words="Weg", language="de").counts == {"Weg": [4, 1]}


@pytest.mark.parametrize("opening", [": ", ": »", ", „", ' "', " – "])
def test_a_verb_that_opens_direct_speech_is_no_noun(tmp_path, opening):
    text = f"Du hast es, und du hast mehr. Er lief in Hast fort. Da fragte sie{opening}Hast du es?"
    assert two(tmp_path, text, "Die Hast ist da.", words="Hast", language="de").counts == {"Hast": [1, 1]}


def test_inflected_forms_are_found_or_listed(tmp_path):
    def forms(words, **options):
        return two(
            tmp_path, "The bank fell. Two banks rose, and the Mice ran.", "No more.", words=words, **options
        ).survey.forms

    assert forms("bank, mouse") == {"bank": ["bank", "banks"], "mouse": ["mice"]}
    assert forms("bank\nbanks") == {"bank": ["bank"], "banks": ["banks"]}
    assert forms("bank", language="none") == {"bank": ["bank"]}
    assert forms('sep=,\nTargets\nWord,Forms\nbank,"rose, ran"\n') == {"bank": ["bank", "ran", "rose"]}
    assert list(forms("bank,noun\nrise,verb")) == ["bank", "rise"]
    with pytest.raises(InputError, match="several words on a line"):
        forms("bank, mouse\nrose, cell")


def test_spellings_that_divide_by_period_are_one_word_and_unlike_words_are_not(tmp_path):
    rng = random.Random(0)

    def text(*sentences):
        return "\n".join(
            f"{' '.join(rng.choices('uvwxyz', k=6))} {own} {'ab'[n % 2]}{n}." for n, own in enumerate(sentences * 30)
        )

    old, new = (
        text("the thier ran", "some thieres fled", "in latter days"),
        text("the tier ran", "some tieres fled", "we later saw"),
    )
    found = two(tmp_path, f"{old}\nthe tier ran", new, words="tier\nlater", language="none")
    assert sorted(found.survey.variants) == [["thier", "tier"], ["thieres", "tieres"]]
    assert found.counts == {"tier": [31, 30], "later": [0, 30]}
    assert {own.view.target for own in found.samples()["tier"]} == {"tier"}


def test_a_german_ending_with_no_e_is_a_spelling_unless_it_is_a_verb(tmp_path):
    rng, stems = random.Random(0), ["ober", "unter", "inner", "früher", "äußer"]

    def text(ending):
        words = [*(stem + ending for stem in stems), "äußerte"] * 20
        return "\n".join(f"{' '.join(rng.choices('uvwxyz', k=9))} am {word} Ende" for word in words)

    found = dict(two(tmp_path, text("n"), text("en"), language="de").survey.variants)
    assert found == {f"{stem}n": f"{stem}en" for stem in stems[:-1]}


def test_german_nouns_keep_their_own_forms(tmp_path):
    phrases = "eine weiße Weste, der West, im Hause, ein Haus, ein Freier, des Freiers, ins Freie, im Freien"
    phrases += ", ein Gedanke, die Gedanken, des Gedankens, eine Stirne, eine Stirn"
    text = "\n".join(f"So x{n} {own} y{n} z{n}." for n, own in enumerate(phrases.split(", ") * 5))
    forms = two(tmp_path, text, text, language="de").survey.forms
    assert {word: len(own) for word, own in forms.items() if word.istitle()} == {
        "Weste": 1, "West": 1, "Haus": 2, "Freier": 2, "Freie": 2, "Gedanke": 3, "Stirn": 2
    }  # fmt: skip


def test_a_corpus_teaches_its_own_rule_of_spelling(tmp_path):
    rng, words = random.Random(0), ["mast", "rest", "list", "cost", "dust", "sand"]
    text = "\n".join(f"{' '.join(rng.choices('uvwxyz', k=9))} the {word} of it" for word in words * 20)
    assert len(two(tmp_path, text.replace("s", "f"), text, language="none").survey.variants) == len(words)


def test_where_nouns_have_capitals_a_name_is_told_by_having_no_article(tmp_path):
    text = "\n".join(
        f"So sah x{n} der Hund, y{n} und Anton z{n} und w{n} und v{n}: Aber u{n} aber t{n} aber." for n in range(12)
    )
    survey = two(tmp_path, text, text, language="de").survey
    assert survey.names == ["Anton"] and survey.words["aber"].total == [36, 36] and "Hund" in survey.words


def test_a_noun_is_not_sampled_from_the_documents_that_have_it_as_a_name(tmp_path):
    def novel(number, phrase):
        return " ".join(
            f"So x{number}n{n} {phrase} y{number}n{n} der Hund z{n} doktor w{n} doktor v{n} doktor." for n in range(12)
        )

    files = {f"{1850 + n % 2 * 100}-{n}.txt": novel(n, "der Stein" if n else "doktor Stein") for n in range(8)}
    found = indexed(write(tmp_path / "novels", files), periods="1850,1950", language="de")
    samples = found.samples(["Stein", "Hund"])
    assert found.survey.words["Stein"].total == [48, 48]
    assert len(samples["Hund"]) == 96 and [own.usage.before.split()[-1] for own in samples["Stein"]] == ["der"] * 84


def test_a_capital_that_only_one_period_gives_makes_no_noun(tmp_path):
    def text(spelt, ways):
        lines = [
            f"So a{n} aufs {spelt} b{n} der neue c{n} ganz neue d{n} ist weg e{n} ist weg f{n} ist weg."
            for n in range(30)
        ]
        lines += [f"So g{n} der Weg h{n} der Hund." for n in range(ways)]
        return "\n".join(lines + [f"So i{n} aufs Dach j{n} der Hund k{n} aufs Haus." for n in range(40)])

    words = two(tmp_path, text("Neue", 60), text("neue", 20), language="de").survey.words
    assert [word for word in words if word.lower().startswith("neu")] == ["neue"] and words["neue"].total == [90, 90]
    assert words["Weg"].total == [60, 20]
