// A word's senses and its frequency over the periods. Each chart holds its own legend and styles, so it can be saved.

import { area, axisBottom, axisLeft, line, scaleBand, scaleLinear, select, symbol, symbolsFill } from "#d3";
import { counted, figure, percent, whole } from "#text";

const COLOURS = document.documentElement.dataset.colours.split(" ");
const [INK, FAINT] = ["#1c2330", "#d9dde3"];
const [LEFT, RIGHT, ROW, LETTER] = [58, 10, 18, 6.6];

export const colour = (sense) => COLOURS[sense.number % COLOURS.length];
const shape = (sense, size) => symbol(symbolsFill[sense.number % symbolsFill.length], size)();

function set(selection, attributes) {
  for (const [name, value] of Object.entries(attributes)) selection.attr(name, value);
  return selection;
}
const add = (parent, tag, attributes = {}) => set(parent.append(tag), attributes);

function wrapped(text, width) {
  return text.match(new RegExp(`\\S.{0,${Math.max(Math.floor(width / LETTER), 8)}}(?=\\s|$)|\\S+`, "gu")) ?? [""];
}

/** Axes, with `rows` of text under each period. Returns the scales, and where the legend may begin. */
function frame(label, periods, { width, height, most, title, format, under }) {
  const svg = select(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
  set(svg, { role: "group", "aria-label": label, "font-family": "system-ui, sans-serif", "font-size": 12, fill: INK });
  const x = scaleBand(periods.keys(), [LEFT, width - RIGHT]).padding(0.15);
  const y = scaleLinear([0, most], [height, 10]).nice(4);
  const left = add(svg, "g", { transform: `translate(${LEFT})`, color: INK });
  left.call(
    axisLeft(y)
      .ticks(4)
      .tickFormat(format)
      .tickSize(LEFT + RIGHT - width)
      .tickPadding(6),
  );
  left.selectAll("line").attr("stroke", FAINT);
  left.select(".domain").remove();
  add(svg, "text", { transform: `translate(12 ${height / 2 + 5}) rotate(-90)`, "text-anchor": "middle" }).text(title);
  const longest = Math.max(...periods.flatMap((own) => own.name.split(" ").map((part) => part.length)), 7) * LETTER;
  const every = Math.ceil((longest + 6) / x.step());
  const shown = x.domain().filter((at) => at % every === 0);
  const bottom = add(svg, "g", { transform: `translate(0 ${height})`, color: INK });
  bottom.call(axisBottom(x).tickValues(shown).tickFormat("").tickSizeOuter(0));
  const labels = shown.map((at) => [...wrapped(periods[at].name, every * x.step() - 6), ...under(at)]);
  labels.forEach((rows, number) => {
    const centre = x(shown[number]) + x.bandwidth() / 2;
    const middle = Math.min(centre, width - (Math.max(...rows.map((row) => row.length)) * LETTER) / 2);
    for (const [at, row] of rows.entries()) {
      add(svg, "text", { x: middle, y: height + 20 + 14 * at, "text-anchor": "middle", "font-size": 11 }).text(row);
    }
  });
  return { svg, x, y, end: height + 16 + 14 * Math.max(...labels.map((rows) => rows.length)) };
}

/** One stop of the Tab key for the chart, and the arrow keys within it. */
function finished(svg, width, height) {
  const marks = svg.selectAll("[role=button]").nodes();
  marks.forEach((mark, at) => {
    mark.setAttribute("tabindex", at ? -1 : 0);
    mark.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      if (step) marks.at((at + step) % marks.length).focus();
      else if (event.key === "Enter" || event.key === " ") mark.dispatchEvent(new Event("click"));
      else return;
      event.preventDefault();
    });
  });
  return set(svg, { viewBox: `0 0 ${width} ${height}`, width, height }).node();
}

function leading(mark, text, open) {
  mark.append("title").text(text);
  if (open) set(mark, { role: "button", "aria-label": text }).on("click", open);
}

/** `open` gets a sense's number and a period's. Two periods, or groups, get bars, and a timeline gets lines. */
export function sharesChart(word, senses, { periods, areGroups }, width, open) {
  const under = (at) => [`n = ${whole(word.usages[at])}`];
  const sizes = { width, height: 210, most: 1, title: "Share of the n usages", format: percent, under };
  const { svg, x, y, end } = frame(`The senses of ${word.word}, by period`, periods, sizes);
  const asBars = areGroups || periods.length < 3;
  const within = scaleBand(senses.keys(), [0, x.bandwidth()]).paddingInner(0.1).paddingOuter(0.4);
  const centre = (at) => x(at) + x.bandwidth() / 2;
  const held = x.domain().filter((at) => word.usages[at]);
  for (const [period, earliest, latest] of senses[0].verdict ? word.turns : []) {
    const edge = (at) => x(at) - (x.step() - x.bandwidth()) / 2;
    add(svg, "path", { d: `M${edge(period)} ${y(0)}V4`, stroke: INK, "stroke-dasharray": "4 3" });
    add(svg, "path", { d: `M${edge(earliest) - 2} 4H${edge(latest) + 2}`, stroke: INK, "stroke-width": 3 });
  }
  for (const sense of asBars ? [] : senses) {
    const band = area(
      centre,
      (at) => y(sense.lows[at]),
      (at) => y(sense.highs[at]),
    );
    if (sense.lows) add(svg, "path", { d: band(held), fill: colour(sense), opacity: 0.16 });
    const path = line(centre, (at) => y(sense.shares[at]))(held);
    add(svg, "path", { d: path, fill: "none", stroke: colour(sense), "stroke-width": held.length > 60 ? 1 : 2 });
  }
  senses.forEach((sense, place) => {
    for (const at of held) {
      const [mark, share] = [add(svg, "g", { fill: colour(sense) }), sense.shares[at]];
      const across = asBars ? x(at) + within(place) + within.bandwidth() / 2 : centre(at);
      if (asBars) {
        const [wide, top] = [Math.min(within.bandwidth(), 64), Math.min(y(share), y(0) - 2)];
        add(mark, "rect", { x: across - wide / 2, y: top, width: wide, height: y(0) - top });
        if (sense.lows) add(mark, "path", { d: `M${across} ${y(sense.lows[at])}V${y(sense.highs[at])}`, stroke: INK });
      }
      const dot = { d: shape(sense, Math.min(56, 4 * x.step())), stroke: asBars ? INK : "white", "stroke-width": 0.7 };
      add(mark, "path", { ...dot, transform: `translate(${across} ${y(share)})` });
      const text = `${sense.label}, ${periods[at].name}: ${sense.counts[at]} of ${counted(word.usages[at], "usage")}`;
      leading(mark, text, open && (() => open(sense.number, at)));
    }
  });
  let top = end;
  for (const sense of senses) {
    add(svg, "path", { d: shape(sense, 80), fill: colour(sense), transform: `translate(${LEFT - 40} ${top + 10})` });
    for (const row of wrapped(sense.label, width - LEFT)) {
      top += ROW;
      add(svg, "text", { x: LEFT - 28, y: top - 4 }).text(row);
    }
  }
  return finished(svg, width, top + 4);
}

/** `open` gets a period's number. */
export function frequencyChart(word, { periods }, width, open) {
  const rates = word.counts.map((count, at) => (1e6 * count) / (periods[at].words || 1));
  const under = (at) => [`${whole(word.counts[at])} in all`];
  const sizes = { width, height: 110, most: Math.max(...rates, 1), title: "Per million words", format: whole, under };
  const { svg, x, y, end } = frame(`The frequency of ${word.word}, by period`, periods, sizes);
  const wide = Math.min(x.bandwidth(), 96);
  rates.forEach((rate, at) => {
    if (!rate) return;
    const [left, top] = [x(at) + (x.bandwidth() - wide) / 2, Math.min(y(rate), y(0) - 2)];
    const bar = add(svg, "rect", { x: left, y: top, width: wide, height: y(0) - top, fill: "#7b8696" });
    const text = `${periods[at].name}: ${counted(word.counts[at], "occurrence")}, ${figure(rate)} per million words`;
    leading(bar, text, open && (() => open(at)));
  });
  return finished(svg, width, end);
}
