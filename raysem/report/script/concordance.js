// A word's usages as a concordance: the word in the middle, and each line opening to its wider context.

import { go, state } from "#address";
import { button, choice, html, isolated, labelled, redraw } from "#dom";
import { tableButton } from "#downloads";
import { swatch } from "#senses";
import { counted, direction } from "#text";

const [PAGE, REACH, MOST_VALUES] = [50, 120, 2000];
const ORDERS = [
  ["", "date"],
  ["left", "left context"],
  ["right", "right context"],
  ["form", "form"],
];

export function quote({ earlier, before, form, after, later }, source) {
  const sentence = [before, html("mark", {}, form), after];
  const wider = (text) => text && html("span", { class: "wider" }, text);
  const text = html("p", { dir: direction(before + form + after) }, wider(earlier), " ", sentence, " ", wider(later));
  return html("blockquote", {}, text, source && html("cite", {}, source));
}

export const sourceOf = ({ date, document }) => [date && [isolated(date), document && ", "], isolated(document)];

function columnsOf({ columns }) {
  const own = columns.map((name, at) => [name, (usage) => usage.cells[at]]);
  return new Map([...["form", "document", "date"].map((name) => [name, (usage) => usage[name]]), ...own]);
}

function chosen(view, { sense, period, column, value, order }) {
  const cell = value && columnsOf(view).get(column);
  const usages = view.usages.filter(
    (usage) =>
      (!sense || view.edits.senseOf(view.word, usage) === sense - 1) &&
      (!period || view.ranking.periods[usage.period].name === period) &&
      (!cell || cell(usage) === value),
  );
  const words = (text) => text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const keys = {
    left: (usage) => words(usage.before).reverse().join(" "),
    right: (usage) => words(usage.after).join(" "),
    form: (usage) => usage.form,
  };
  const inTime = (usage) => `${usage.period} ${usage.date.match(/\d{4}/)} ${usage.date} ${usage.document}`;
  const key = Object.hasOwn(keys, order) ? keys[order] : inTime;
  const { compare } = new Intl.Collator(undefined, { numeric: true, sensitivity: "accent" });
  const keyed = usages.map((usage) => [key(usage), usage]);
  return keyed.sort(([one], [other]) => compare(one, other)).map(([, usage]) => usage);
}

function controls(view, now) {
  const pick = (label, name, options, more = {}) => {
    const choose = (value) => go({ [name]: value, ...more }, { replace: true });
    return labelled(label, choice(label, options, now[name] ?? "", choose, { "data-key": name }));
  };
  const any = (values) => [["", "any"], ...values.map((value) => [value, value])];
  const columns = columnsOf(view);
  const values = columns.has(now.column) ? [...new Set(view.usages.map(columns.get(now.column)))].filter(Boolean) : [];
  return html(
    "div",
    { class: "controls" },
    pick("Sense", "sense", [["", "any"], ...view.senses.map((sense) => [sense.number + 1, sense.label])]),
    pick("Period", "period", any(view.ranking.periods.map((period) => period.name))),
    pick("Column", "column", any([...columns.keys()]), { value: "" }),
    columns.has(now.column) && pick("Value", "value", any(values.sort().slice(0, MOST_VALUES))),
    pick("Sort by", "order", ORDERS),
  );
}

function details(view, usage, sense) {
  const { word, edits, senses } = view;
  const options = [...senses.map((own) => [own.number, own.label]), [edits.unusedNumber(word), "a new sense"]];
  const target = choice("Move to", options, sense.number, () => {});
  const move = () => view.edited(edits.move(word, [usage], Number(target.value)));
  const described = view.columns.map(
    (name, at) => usage.cells[at] && [" · ", isolated(name), ": ", isolated(usage.cells[at])],
  );
  const moving = [labelled("Move to", target), button("Move", move, { "data-key": `move ${usage.number}` })];
  return [quote(usage, [sourceOf(usage), described]), html("div", { class: "controls" }, moving)];
}

function row(view, usage) {
  const sense = view.senses.find((own) => own.number === view.edits.senseOf(view.word, usage));
  const side = (name, text) => html("span", { class: name }, html("span", {}, text));
  const parts = [
    side("before", usage.before.slice(-REACH)),
    html("mark", {}, usage.form),
    side("after", usage.after.slice(0, REACH)),
  ];
  const when = html(
    "span",
    { class: "when", title: sense.label },
    swatch(sense),
    usage.date || view.ranking.periods[usage.period].name,
  );
  const [body, kwic] = [html("div", {}), html("span", { class: "kwic", dir: direction(usage.text) }, parts)];
  const ontoggle = (event) => {
    view.opened[event.target.open ? "add" : "delete"](usage.number);
    if (event.target.open && !body.firstChild) redraw(body, details(view, usage, sense));
  };
  if (view.opened.has(usage.number)) redraw(body, details(view, usage, sense));
  const summary = html("summary", { "data-key": `line ${usage.number}` }, when, kwic);
  return html("details", { open: view.opened.has(usage.number), ontoggle }, summary, body);
}

function exported(view, usages) {
  const names = new Map(view.senses.map((sense) => [sense.number, sense.label]));
  const rows = usages.map((usage) => [
    ...[
      view.ranking.periods[usage.period].name,
      usage.date,
      usage.document,
      names.get(view.edits.senseOf(view.word, usage)),
    ],
    ...[usage.before, usage.form, usage.after, ...usage.cells],
  ]);
  return [["period", "date", "document", "sense", "before", "form", "after", ...view.columns], ...rows];
}

export function concordance(view, node, shown = PAGE) {
  const usages = chosen(view, state());
  const more = button("Show more", () => concordance(view, node, 4 * shown), { "data-key": "more" });
  redraw(
    node,
    html(
      "h3",
      { tabindex: -1 },
      "Sentences ",
      tableButton(`${view.word.word} sentences`, () => exported(view, usages)),
    ),
    controls(view, state()),
    html(
      "p",
      { class: "quiet", role: "status" },
      `${usages.length} of the ${counted(view.usages.length, "examined usage")}.`,
    ),
    html(
      "div",
      { class: "lines" },
      usages.slice(0, shown).map((usage) => row(view, usage)),
    ),
    usages.length > shown && more,
  );
  view.shown = shown;
}
