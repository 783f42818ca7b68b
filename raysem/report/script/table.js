// The list of words, with its search, filters and order.

import { addressWith, go, opening } from "#address";
import { button, choice, html, isolated, labelled, redraw } from "#dom";
import { tableButton } from "#downloads";
import { search } from "#search";
import { counted, whole } from "#text";
import { KINDS, shortVerdict, VERDICTS } from "#wording";

const PAGE = 200;

export const wordLink = (word, attributes = {}) =>
  html("a", { href: addressWith(opening(word.word)), ...attributes }, isolated(word.word));

function columnsOf({ periods, areGroups }) {
  const turn = (word) => word.turns?.[0]?.[0];
  return [
    { name: "rank", title: "#", value: (word) => word.rank, about: "The most changed word is first" },
    { name: "word", value: (word) => word.word },
    { name: "verdict", value: shortVerdict, about: "What the tests of its senses found" },
    periods.length && {
      name: "kind",
      value: (word) => word.kind,
      about: "A sense, a formula, grammar, or only a topic",
    },
    periods.length > 2 &&
      !areGroups && {
        name: "turn",
        value: turn,
        text: (word) => periods[turn(word)]?.name,
        about: "Its strongest turn",
      },
    periods.length && { name: "count", value: (word) => word.total, about: "Its occurrences in all periods" },
  ].filter(Boolean);
}

/** The words that the address asks for, in its order. */
export function chosenWords(ranking, { q, kind, verdict, sort = "" }) {
  const listed = q?.trim() ? search(ranking.words, q) : ranking.words.filter((word) => word.rank || verdict);
  const has = Object.hasOwn(VERDICTS, verdict) ? VERDICTS[verdict][1] : () => true;
  const words = listed.filter((word) => has(word) && (!kind || word.kind === kind));
  const column = columnsOf(ranking).find((own) => own.name === sort.replace("-", ""));
  const { compare } = new Intl.Collator();
  const order = (a, b) => {
    const [one, other] = [column.value(a), column.value(b)];
    if (one == null || other == null) return (one == null) - (other == null);
    return (sort[0] === "-" ? -1 : 1) * (typeof one === "string" ? compare(one, other) : one - other);
  };
  return column ? words.sort(order) : words;
}

function exported(words, { periods }) {
  const names = ["rank", "word", "score", "changed", "gained", "lost", "kind", "turned", "effect", "p_corrected"];
  const rows = words.map((word) => [...names.map((name) => word[name]), shortVerdict(word), ...(word.counts ?? [])]);
  return [[...names, "verdict", ...periods.map((period) => period.name)], ...rows];
}

/** Returns the pane, and the function that brings it up to date with the address. */
export function wordList(ranking) {
  // The address follows when typing pauses, since browsers limit how often it may change. One search is one step back.
  let [typing, draft] = [null, null];
  function ask(changes) {
    clearTimeout(typing);
    typing = null;
    go({ q: query.value, ...changes }, { replace: location.hash === draft });
    draft = changes ? null : location.hash;
  }
  const onkeydown = (event) => {
    const text = query.value.trim();
    if (event.key === "Enter" && text) ask(opening(search(ranking.words, text)[0]?.word ?? text));
  };
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(ask, 120);
  };
  const query = html("input", { type: "search", dir: "auto", oninput, onkeydown });
  const verdicts = Object.entries(VERDICTS).map(([name, [text]]) => [name, text]);
  const filters = Object.entries({ verdict: verdicts, kind: Object.keys(KINDS).map((name) => [name, name]) }).map(
    ([name, options]) => [name, choice(name, [["", "any"], ...options], "", (value) => go({ [name]: value }))],
  );
  const [status, list, columns] = [
    html("span", { role: "status" }),
    html("div", { class: "list" }),
    columnsOf(ranking),
  ];
  let [shown, words] = [PAGE, []];

  function heading({ name, title = name, about }, sort) {
    const sorted = { [name]: "ascending", [`-${name}`]: "descending" }[sort];
    const onclick = () => go({ sort: sort === name ? `-${name}` : name });
    return html("th", { "aria-sort": sorted, class: name }, button(title, onclick, { title: about, "data-key": name }));
  }

  function row(word, open) {
    const cell = ({ name, value, text = value }) => {
      const own = name === "word" ? wordLink(word, { "data-key": `word ${word.word}` }) : text(word);
      return html("td", { class: name }, typeof own === "number" ? whole(own) : own);
    };
    const attributes = { "aria-current": word.word === open && "true", class: word.changed == null && "quiet" };
    return html("tr", attributes, columns.map(cell));
  }

  function draw(now) {
    if (!typing && query.value !== (now.q ?? "")) query.value = now.q ?? "";
    for (const [name, control] of filters) control.value = now[name] ?? "";
    words = chosenWords(ranking, now);
    status.textContent = counted(words.length, "word");
    const head = html(
      "thead",
      {},
      html(
        "tr",
        {},
        columns.map((column) => heading(column, now.sort)),
      ),
    );
    const rows = words.slice(0, shown).map((word) => row(word, now.word));
    const more = () => {
      shown *= 3;
      draw(now);
    };
    const table = html("table", { "aria-label": "Words" }, head, html("tbody", {}, rows));
    redraw(list, table, words.length > shown && button("Show more", more, { "data-key": "more" }));
  }

  const controls = [
    labelled("Find a word", query),
    ranking.periods.length > 0 && filters.map((own) => labelled(...own)),
  ];
  const saving = html(
    "p",
    { class: "quiet" },
    status,
    " ",
    tableButton("words", () => exported(words, ranking)),
  );
  return [html("nav", { "aria-label": "Words" }, html("div", { class: "controls" }, controls), saving, list), draw];
}
