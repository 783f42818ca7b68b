// One word's view.

import { addressWith, go, opening } from "#address";
import { frequencyChart, sharesChart } from "#charts";
import { concordance, quote, sourceOf } from "#concordance";
import { usagesOf } from "#data";
import { html, isolated, note, redraw } from "#dom";
import { chartButton } from "#downloads";
import { definitions } from "#overview";
import { listed, senseList } from "#senses";
import { figures, KINDS, turns, verdict } from "#wording";

const back = () => html("a", { href: addressWith({ ...opening(""), q: "" }), class: "back" }, "← Overview");

export function absentView(query, { findable }) {
  const reason = `is no word of this text that occurs five times or more, among its ${findable} commonest.`;
  return [back(), html("h2", { tabindex: -1 }, isolated(query)), html("p", {}, isolated(query), ` ${reason}`)];
}

function figure(title, name, chart, about) {
  return html("figure", {}, html("h3", {}, title, " ", chartButton(name, chart)), chart, html("figcaption", {}, about));
}

function charts(view, width) {
  const { word, senses, ranking, usages } = view;
  if (!ranking.periods.length) return [];
  const open = usages && view.open;
  const bands = ranking.periods.length > 2 && !ranking.areGroups ? "Bands" : "Lines";
  const about = [
    senses?.[0].lows && `${bands} show where the share lies, 95 times in 100. `,
    senses?.[0].lows && word.turns.length > 0 && "A dashed line is a turn, and the bar over it its interval. ",
    open && html("span", { class: "hint" }, "Choose a mark to read its sentences."),
  ];
  const frequency = frequencyChart(word, ranking, width, open && ((period) => open(null, period)));
  return [
    senses &&
      figure("Its senses by period", `${word.word} senses`, sharesChart(word, senses, ranking, width, open), about),
    figure(
      "Its frequency",
      `${word.word} frequency`,
      frequency,
      "All its occurrences, with repeated text counted once.",
    ),
  ];
}

function company(word, { eras }) {
  const card = (era, at) => [
    html("h4", {}, isolated(era)),
    note("Used like ", word.neighbours[at].length ? listed(word.neighbours[at]) : "–"),
    note("Found beside ", word.collocates[at].length ? listed(word.collocates[at]) : "–"),
  ];
  const cards = html(
    "div",
    { class: "cards" },
    eras.map((era, at) => html("section", {}, card(era, at))),
  );
  return [html("h3", {}, "Its company in the whole text"), cards];
}

function summary(word, ranking) {
  const examples = (word.new ?? word.gone)?.examples ?? [];
  const ranked = ranking.words.findLast((own) => own.rank).rank;
  return {
    above: [
      html("p", { class: "finding" }, verdict(word, ranking), " ", KINDS[word.kind], " ", turns(word, ranking)),
      word.formulas?.length > 0 && note("Phrases that came or went: ", listed(word.formulas)),
      word.forms?.length > 1 && note("Forms: ", listed(word.forms)),
    ],
    below: [
      examples.length > 0 && html("h3", {}, "From its first usage to its last"),
      examples.map(({ word: form, source, ...sides }) => quote({ form, ...sides }, isolated(source))),
      word.neighbours && company(word, ranking),
      word.rank && [html("h3", {}, "Its figures"), definitions(figures(word, ranked))],
    ],
  };
}

/** Fills `article`. Returns the functions that draw its charts and its sentences again. */
export function showWord(article, word, ranking, edits, sentences) {
  const [drawn, senses, lines] = ["charts", "sense-list", "concordance"].map((name) =>
    html("section", { class: name }),
  );
  const usages = sentences && usagesOf(sentences, word.word);
  const view = { word, ranking, edits, usages, columns: sentences?.columns, opened: new Set() };
  const drawCharts = () => redraw(drawn, charts(view, Math.min(article.clientWidth, 900)));
  const drawLines = (shown) => usages && concordance(view, lines, shown);
  view.quote = (usage) => quote({ ...usage, earlier: "", later: "" }, sourceOf(usage));
  view.open = (sense, period) => {
    go({ sense: sense == null ? "" : sense + 1, period: ranking.periods[period]?.name, column: "", value: "" });
    lines.querySelector("h3").focus();
    lines.scrollIntoView();
  };
  view.edited = () => {
    view.senses = word.clusters && edits.senses(word, usages);
    if (view.senses) redraw(senses, senseList(view));
    drawCharts();
    drawLines(view.shown);
  };
  const { above, below } = summary(word, ranking);
  const absent = word.clusters && !usages && note("The page has no room for its sentences. They are in usages.tsv.");
  redraw(
    article,
    back(),
    html("h2", { tabindex: -1 }, isolated(word.word)),
    above,
    drawn,
    senses,
    absent,
    lines,
    below,
  );
  view.edited();
  return { drawCharts, drawLines };
}
