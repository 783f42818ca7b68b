// What the page opens on: what was compared, and the ways into the words.

import { addressWith } from "#address";
import { html, note } from "#dom";
import { offerTables } from "#downloads";
import { wordLink } from "#table";
import { counted, whole } from "#text";
import { KINDS, VERDICTS } from "#wording";

const SHOWN = 18;

function way(ranking, verdict, title, about) {
  const words = ranking.words.filter(VERDICTS[verdict][1]);
  const all = html("a", { href: addressWith({ verdict, q: "", kind: "" }) }, `List all ${whole(words.length)}`);
  return html(
    "section",
    { class: "card" },
    html("h3", {}, title),
    note(about),
    html(
      "p",
      { class: "chips" },
      words.slice(0, SHOWN).map((word) => wordLink(word)),
    ),
    html("p", {}, words.length ? all : "None was found."),
  );
}

function ways(ranking) {
  const names = ranking.periods.map((period) => period.name);
  const [early, late] = ranking.areGroups ? [`in ${names[0]}`, `in ${names.at(-1)}`] : ["at first", "at the end"];
  return html(
    "div",
    { class: "cards" },
    way(ranking, "gained", "Gained a sense", `One of their senses is absent ${early}, or nearly so.`),
    way(ranking, "lost", "Lost a sense", `One of their senses is absent ${late}, or nearly so.`),
    way(ranking, "new", "New words", `The word itself is absent ${early}, or far rarer.`),
    way(ranking, "gone", "Gone words", `The word itself is absent ${late}, or far rarer.`),
  );
}

export const definitions = (entries) =>
  html(
    "dl",
    {},
    entries.map(([term, meaning]) => [html("dt", {}, term), html("dd", {}, meaning)]),
  );

export function overview(ranking) {
  const about = ranking.about.content.cloneNode(true);
  offerTables(about);
  const examined = counted(ranking.words.filter((word) => word.clusters).length, "word");
  const verdicts = [
    ["gained, lost", "A sense is absent on one side and present on the other, beyond what chance explains."],
    ["shifted", "A sense grew or shrank by a fifth of the word's usages, or more."],
    ["stable", "No such change was found. In a small corpus there may be one all the same."],
    ranking.words.some(VERDICTS.unexamined[1]) && [
      "not examined",
      `A quick screening picked the ${examined} whose usages were read. Nothing is known of the rest.`,
    ],
  ];
  const explained = [
    html("h3", {}, "Reading the list"),
    definitions([...verdicts.filter(Boolean), ...Object.entries(KINDS)]),
  ];
  if (ranking.periods.length) about.querySelector(".ways").replaceWith(ways(ranking), ...explained);
  return about;
}
