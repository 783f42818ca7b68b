"""The report in a browser, by mouse and by keyboard alone, on text with markup and in a right-to-left script."""

import csv
import random
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
import tiny

from raysem.notebook import study

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")

MARKUP = '</script><img src=x onerror="document.title=1">'
HEBREW = ["ספר", "בית", "מים", "שמש", "ילד", "לחם", "דרך", "עיר"]
FORMULA = "=HYPERLINK(1)"
SETTINGS = {"change.method": "sgns", "change.sgns": {"dimensions": 4, "epochs": 1}, "change.controls": 0}
TARGETS = {"balta": ["baltas"], "dorta": [], "toward": [], "war": [], "שלום": [], "gimta": [], "balko": []}


def text_of(year, rng):
    """balta moves in 1950, and dorta in part in 1930. gimta comes in 1960, and balko goes."""
    topics = {
        "balta": year >= 1950,
        "baltas": year >= 1950,
        "dorta": 2 * (year >= 1930 and year % 4 > 0),
        "war": 1,
        "toward": 0,
    }
    topics |= {"gimta": 0} if year >= 1960 else {"balko": 2}
    sides = {
        word: [" ".join(rng.sample(tiny.TOPICS[int(topic)], 5)) for _ in range(2)] for word, topic in topics.items()
    }
    lines = [f"=😀 {before} {word} {after} {MARKUP}." for word, (before, after) in sides.items()]
    return "\n\n".join([*lines, f"UN {' '.join(rng.sample(HEBREW, 4))} שלום {' '.join(rng.sample(HEBREW, 4))}."])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng, folder = random.Random(0), tmp_path_factory.mktemp("page")
    rows = [
        (f"<b>{year}</b>", year, FORMULA if year % 2 else "plain", text_of(year, rng)) for year in range(1900, 2000)
    ]
    table = pd.DataFrame(rows, columns=["id", "year", "wing", "text"])

    def run(out="out", **arguments):
        arguments = {"every": 10, "targets": TARGETS, "language": "none", "settings": SETTINGS} | arguments
        return study(table, workspace=folder, out=folder / out, **arguments), (folder / out / "report.html").as_uri()

    return run


@pytest.fixture(scope="module")
def made(run):
    return run()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, made):
    with browser.new_context(offline=True, viewport={"width": 1400, "height": 900}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.goto(made[1])
        page.wait_for_selector("article h2")
        yield page
        assert page.title() == "raysem: Which words changed?" and not page.locator("img, b").count() and not problems


class Mouse:
    def __init__(self, page):
        self.page = page

    def press(self, control):
        control.click()

    def choose(self, control, text):
        control.select_option(label=text)

    def write(self, control, text):
        control.fill(text)


class Keyboard(Mouse):
    def reach(self, control):
        """By the Tab key, and within a chart by an arrow key."""
        handle = control.element_handle()
        step = """node => (node.closest('a') ?? node) === document.activeElement ? null
            : node.ownerSVGElement?.contains(document.activeElement) ? 'ArrowRight'
            : node.compareDocumentPosition(document.activeElement) & 4 ? 'Shift+Tab' : 'Tab'"""
        for _ in range(150):
            if not (key := handle.evaluate(step)):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{control} cannot be reached")

    def press(self, control):
        self.reach(control)
        self.page.keyboard.press("Enter")

    def choose(self, control, text):
        self.reach(control)
        steps = control.locator("option").all_inner_texts().index(text) - control.evaluate("node => node.selectedIndex")
        for _ in range(abs(steps)):
            self.page.keyboard.press("ArrowDown" if steps > 0 else "ArrowUp")

    def write(self, control, text):
        self.reach(control)
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(text)


@pytest.fixture(params=[Mouse, Keyboard])
def user(request, page):
    return request.param(page)


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def listed(page):
    return page.locator(".list tbody a")


def open_word(user, word):
    user.press(listed(user.page).get_by_text(word, exact=True))
    expect(user.page.locator("article h2")).to_have_text(word)


def saved(user, control):
    with user.page.expect_download() as download:
        user.press(control)
    return download.value.path()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_overview_leads_to_the_words_and_the_list_filters_and_sorts(user, page, made):
    expect(listed(page)).to_have_text(made[0].ranking.word.tolist())
    expect(page.locator("article")).to_contain_text("10 periods are compared, from 1900-1909 to 1990-1999")
    expect(page.locator(".methods")).to_contain_text("(Benjamini and Hochberg 1995)")
    cards = [sorted(card.locator(".chips a").all_inner_texts()) for card in page.locator(".card").all()]
    assert cards == [["balta", "dorta"], ["balta"], ["gimta"], ["balko"]]
    user.press(page.locator(".card").first.get_by_text("List all 2"))
    for order in (["dorta", "balta"], ["balta", "dorta"]):
        user.press(page.get_by_role("columnheader").get_by_text("turn"))
        expect(listed(page)).to_have_text(order)
    user.choose(page.locator("nav").get_by_label("verdict"), "new word")
    expect(listed(page)).to_have_text(["gimta"])
    user.choose(page.locator("nav").get_by_label("verdict"), "any")
    user.choose(page.locator("nav").get_by_label("kind"), "sense")
    expect(listed(page)).to_have_text(["balta", "dorta"])
    table = rows_of(saved(user, page.get_by_label("Save words as CSV")))
    assert [(row["word"], row["turned"], row["1950-1959"]) for row in table] == [
        ("balta", "1950-1959", "20"),
        ("dorta", "1930-1939", "10"),
    ]


def test_search_always_answers_and_back_undoes_it(user, page):
    box, view = page.get_by_role("searchbox"), page.locator("article")
    user.write(box, "WAR")
    expect(listed(page)).to_have_text(["war", "toward"])
    for query, word, answer in [
        ("Baltas", "balta", "It gained a sense and lost a sense"),
        ("gimta", "gimta", "it occurs from 1960 to 1999. Not ranked: too rare. It has 40 occurrences"),
        ("river", "river", "Not ranked: it is not one of the targets"),
        (MARKUP, MARKUP, "is no word of this text"),
        ("constructor", "constructor", "is no word of this text"),
    ]:
        user.write(box, query)
        page.keyboard.press("Enter")
        expect(view.locator("h2")).to_have_text(word)
        expect(view).to_contain_text(answer)
    page.go_back()
    expect(box).to_have_value(MARKUP)
    expect(view.locator("h2")).to_have_text(MARKUP)
    expect(listed(page)).to_have_count(0)


def test_a_mark_leads_to_its_sentences_which_filter_sort_and_open(user, page, made):
    open_word(user, "balta")
    expect(page.locator(".finding")).to_contain_text("It turned in 1950-1959.")
    expect(page.locator("figure").first).to_contain_text("n = 20")
    user.press(page.locator("figure").first.get_by_role("button", name="1950-1959: 20 of 20 usages"))
    lines, part = page.locator(".lines details"), page.locator(".concordance")
    expect(lines).to_have_count(20)
    user.choose(part.get_by_label("Column"), "wing")
    user.choose(part.get_by_label("Value"), FORMULA)
    expect(lines).to_have_count(10)
    for order, side, step in (("right context", ".after", 1), ("left context", ".before", -1)):
        user.choose(part.get_by_label("Sort by"), order)
        page.wait_for_function(f"() => location.hash.includes('order={order.split()[0]}')")
        words = [text.split()[::step][:5] for text in lines.locator(side).all_text_contents()]
        assert words == sorted(words)
    user.press(lines.first.locator("summary"))
    expect(lines.first.locator("blockquote")).to_contain_text(MARKUP)
    expect(lines.first.locator("cite")).to_contain_text("</b> · id: <b>")
    assert lines.first.locator(".wider").count() and set(lines.locator("mark").all_inner_texts()) == {"balta", "baltas"}
    table = rows_of(saved(user, part.get_by_label("Save balta sentences as CSV")))
    assert len(table) == 10 and all(row["wing"] == f"'{FORMULA}" and row["before"][:3] == "'=😀" for row in table)
    shown = lines.locator("summary").all_inner_texts()
    page.reload()
    expect(lines.locator("summary")).to_have_text(shown, use_inner_text=True)
    user.choose(part.get_by_label("Sort by"), "date")
    user.press(page.locator("figure").last.get_by_role("button", name="1900-1909: 20 occurrences"))
    expect(lines.locator(".when")).to_have_text([str(1900 + n // 2) for n in range(20)])
    user.press(page.locator(".senses li").first.get_by_role("button", name="100 usages"))
    expect(part.get_by_role("status")).to_have_text("100 of the 200 examined usages.")
    user.press(part.get_by_text("Show more"))
    expect(lines).to_have_count(100)


def test_a_right_to_left_sentence_that_begins_in_latin_letters_runs_from_the_right(user, page):
    open_word(user, "שלום")
    line = page.locator(".lines details").first
    before, word, after = (line.locator(part).bounding_box()["x"] for part in (".before", "mark", ".after"))
    user.press(line.locator("summary"))
    assert before > word > after and line.locator("blockquote p").get_attribute("dir") == "rtl"


def test_edits_survive_a_reload_and_come_back_as_labels(user, page, run):
    senses, lines = page.locator(".senses li"), page.locator(".lines details")
    open_word(user, "dorta")
    user.press(senses.last.locator("summary"))
    user.press(senses.last.get_by_role("button", name="Merge"))
    expect(senses).to_have_count(1)
    open_word(user, "balta")
    user.press(senses.first.locator("summary"))
    user.write(senses.first.get_by_label("Name"), f"={MARKUP}")
    page.keyboard.press("Enter")
    user.press(lines.first.locator("summary"))
    user.choose(lines.first.get_by_label("Move to"), "a new sense")
    user.press(lines.first.get_by_role("button", name="Move"))
    page.reload()
    expect(senses).to_have_count(3)
    expect(senses.first.locator("h4")).to_have_text(f"={MARKUP}")
    expect(senses.last).to_contain_text("not tested since your edits · 1 usage")
    again, _ = run("again", labels=saved(user, page.get_by_role("button", name="Download labels.tsv")))
    sizes = again.senses.set_index("word").usages
    assert (sizes["dorta"], sorted(sizes["balta"])) == (100, [1, 99, 100]) and f"={MARKUP}" in set(again.senses.label)
    assert again.usages.query("word == 'balta' and sense == '3'").date.tolist() == ["1900"]
    user.press(page.get_by_role("button", name="Undo"))
    expect(senses).to_have_count(2)


def test_a_chart_saves_with_its_legend_and_the_senses_as_a_table(user, page, made):
    open_word(user, "balta")
    texts = set(ElementTree.parse(saved(user, page.get_by_label("Save balta senses as SVG"))).getroot().itertext())
    assert {*made[0].senses.query("word == 'balta'").label, "Share of the n usages", "1900-1909"} <= texts
    assert "Per million words" in saved(user, page.get_by_label("Save balta frequency as SVG")).read_text()
    table = rows_of(saved(user, page.get_by_label("Save balta senses as CSV")))
    assert [float(row["low"]) for row in table] == made[0].timeline.query("word == 'balta'").low.tolist()


def test_a_phone_shows_the_word_that_was_opened_and_print_shows_it_alone(page):
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    open_word(Mouse(page), "balta")
    expect(page.locator("article h2")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    cited = page.url
    page.goto("about:blank")
    page.goto(cited)
    expect(page.locator("article h2")).to_be_in_viewport()
    page.emulate_media(media="print")
    assert not page.locator("nav").is_visible() and page.locator("figure svg").first.is_visible()
    assert page.locator(".swatch").first.evaluate("node => getComputedStyle(node).printColorAdjust") == "exact"


def test_groups_get_bars_their_dates_and_no_turn(page, run):
    page.goto(run("groups", every=None, date_column="wing")[1] + "#word=balta")
    expect(page.locator("figure").first.locator("rect")).to_have_count(4)
    expect(page.locator(".when").first).to_have_text("1901")
    assert not page.get_by_role("columnheader").get_by_text("turn").count()


def test_a_page_with_no_room_says_where_the_sentences_are(page, run, monkeypatch):
    monkeypatch.setattr("raysem.report.page_data.MOST_USAGES", 250)
    found, address = run("full")
    page.goto(address)
    expect(page.locator("article .warning")).to_contain_text("lowest of the examined words. usages.tsv has them")
    open_word(Mouse(page), found.ranking.word.iloc[-1])
    expect(page.locator("article")).to_contain_text("no room for its sentences")
