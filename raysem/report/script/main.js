// Shows the ranking, the word and the filters that the address names.

import { go, opening, watch } from "#address";
import { loadRanking } from "#data";
import { choice, fill, html, labelled } from "#dom";
import { offerTables } from "#downloads";
import { Edits } from "#edits";
import { overview } from "#overview";
import { search } from "#search";
import { wordList } from "#table";
import { absentView, showWord } from "#word";

const holders = [...document.querySelectorAll(".ranking")];
const panes = new Map();
let [showing, latest] = [{}, null];

async function panesOf(holder) {
  const ranking = await loadRanking(holder);
  const [[list, drawList], article] = [wordList(ranking), html("article", {})];
  const names = holders.map(({ dataset }) => [dataset.name, dataset.name]);
  const sets = () => choice("Data set", names, ranking.name, (set) => go({ set, ...opening("") }));
  return { ranking, list, drawList, article, sets, edits: new Edits(ranking) };
}

/** The word that is open, or the text that names no word, or nothing for the overview. */
function subjectOf({ ranking }, { word, q }) {
  if (q?.trim() && !search(ranking.words, q).length) return q;
  return ranking.known.get(word) ?? word;
}

async function show(now) {
  latest = now;
  const holder = holders.find(({ dataset }) => dataset.name === now.set) ?? holders[0];
  if (!panes.has(holder)) panes.set(holder, panesOf(holder));
  const own = await panes.get(holder);
  const subject = subjectOf(own, now);
  const sentences = subject?.clusters && (await own.ranking.concordance());
  if (now !== latest) return;
  const { ranking, list, article } = own;
  if (showing.own !== own) {
    const sets = holders.length > 1 && html("div", { class: "controls" }, labelled("Data set", own.sets()));
    fill(document.querySelector("#words"), sets, html("div", { class: "panes" }, list, article));
  }
  own.drawList(now);
  document.body.classList.toggle("at-word", Boolean(subject));
  if (showing.own === own && showing.subject === subject && subject) {
    showing.view?.drawLines();
    return;
  }
  const view = subject?.word ? showWord(article, subject, ranking, own.edits, sentences) : null;
  if (!view) fill(article, subject ? absentView(subject, ranking) : overview(ranking));
  if (showing.own ? showing.word !== now.word && (now.word || !now.q) : now.word) {
    if (showing.own) article.querySelector("h2").focus({ preventScroll: true });
    const { top } = article.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) article.scrollIntoView();
  }
  showing = { own, subject, view, word: now.word, width: innerWidth };
  setTimeout(ranking.concordance, 200);
}

offerTables(document);
if (holders.length) watch(show);
addEventListener("resize", () => {
  if (showing.width !== innerWidth) showing.view?.drawCharts();
  showing.width = innerWidth;
});
