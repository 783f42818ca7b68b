// The table of a word's senses, in which they are renamed and merged.

import { colour } from "#charts";
import { button, choice, html, isolated, labelled, note } from "#dom";
import { tableButton } from "#downloads";
import { counted, sum } from "#text";
import { fate } from "#wording";

export const swatch = (sense) => html("span", { class: "swatch", style: `background: ${colour(sense)}` });

export const listed = (words) => words.flatMap((word, at) => [at ? ", " : "", isolated(word)]);

function editing({ word, usages, senses, edits, edited }, sense) {
  const onchange = (event) => edited(edits.rename(word, usages, sense.number, event.target.value.trim()));
  const value = sense.label === sense.sense ? sense.sense : "";
  const others = senses.filter((other) => other !== sense).map((other) => [other.number, other.label]);
  const merge = (into) => edited(edits.merge(word, usages, sense.number, Number(into)));
  const target = choice("Merge into", others.length ? others : [["", ""]], "", () => {});
  return html(
    "details",
    { class: "editing", open: Boolean(value) },
    html("summary", { "data-key": `edit ${sense.number}` }, others.length ? "Rename or merge" : "Rename"),
    html(
      "div",
      { class: "controls" },
      labelled("Name", html("input", { value, dir: "auto", onchange, "data-key": `name ${sense.number}` })),
      others.length > 0 && [labelled("Merge into", target), button("Merge", () => merge(target.value))],
    ),
  );
}

function entry(view, sense) {
  const count = counted(sum(sense.counts), "usage");
  const typical = view.usages?.[sense.typical?.[0]];
  return html(
    "li",
    {},
    html("h4", {}, swatch(sense), isolated(sense.label)),
    html(
      "p",
      {},
      html("strong", {}, fate(sense)),
      " · ",
      view.usages ? button(count, () => view.open(sense.number, ""), { class: "link" }) : count,
    ),
    sense.definition && note("WordNet: ", sense.definition),
    sense.substitutes?.length > 0 && note("Could be replaced by ", listed(sense.substitutes)),
    sense.words?.length > 0 && note("Found beside ", listed(sense.words)),
    typical && view.quote(typical),
    view.usages && editing(view, sense),
  );
}

function exported({ word, senses, ranking }) {
  const header = ["word", "sense", "label", "verdict", "period", "usages", "examined", "share", "low", "high", "count"];
  const rows = senses.flatMap((sense) =>
    ranking.periods.map((period, at) => [
      ...[word.word, sense.sense, sense.label, sense.verdict, period.name, sense.counts[at], word.usages[at]],
      ...[sense.shares[at], sense.lows?.[at], sense.highs?.[at], word.counts[at]],
    ]),
  );
  return [header, ...rows];
}

export function senseList(view) {
  const { word, edits, edited } = view;
  const kept = edits.areLost
    ? "This browser cannot keep them, so they last until you reload."
    : "They are kept in this browser.";
  return [
    html(
      "h3",
      {},
      "Senses ",
      tableButton(`${word.word} senses`, () => exported(view)),
    ),
    note(
      "p is how easily shuffled documents move a sense's share so far, allowing for all the senses that were tested.",
    ),
    html(
      "ol",
      { class: "senses" },
      view.senses.map((sense) => entry(view, sense)),
    ),
    edits.words.size > 0 &&
      html(
        "p",
        { class: "edited" },
        `You have edited ${counted(edits.words.size, "word")}. ${kept} To test them, run again with --labels labels.tsv. `,
        button("Download labels.tsv", () => edits.save()),
        " ",
        edits.words.has(word.word) && button("Undo this word's edits", () => edited(edits.undo(word))),
      ),
  ];
}
