// The table of words, and each word's view. Text from the corpus only ever goes into text nodes.
"use strict";

const PAGE = 200;
const CLUSTER_COLOURS = ["#b9a5dc", "#7fc8a9", "#f0d264", "#f2a9c4", "#b5b9c0"];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child !== null));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const chart = (label, height, ...children) =>
  svg("svg", { viewBox: `0 0 400 ${height}`, role: "img", "aria-label": label }, ...children);

const number = (value) => (value == null ? "" : Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3));
const probability = (value) => (value == null ? "" : value < 0.001 ? "< 0.001" : value.toFixed(3));
const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
const periodColour = (at, count) => `hsl(${205 + (175 * at) / (count - 1)} 75% 45%)`;
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });
const quote = (example) =>
  html("blockquote", { dir: "auto" }, example.before, html("mark", {}, example.word), example.after,
    html("cite", {}, example.source));

function verdict(word) {
  if (word.p_corrected == null) {
    return word.clusters
      ? "Not tested: a period has it in under two documents."
      : "Not examined: the first screening put other words ahead. Name it in a list of targets to examine it.";
  }
  const usual = word.usual_effect == null ? "" : `, where words of like frequency reach ${word.usual_effect.toFixed(3)}`;
  const figures = `corrected p ${word.p_corrected < 0.001 ? "" : "= "}${probability(word.p_corrected)}; ` +
    `effect ${word.effect.toFixed(3)}${usual}`;
  return `${word.changed ? "Changed" : "Not marked as changed"} (${figures}).`;
}

function sharesChart(word, periods) {
  return chart("Each group's share of the usages, by period", 30 * periods.length, periods.map((period, at) => {
    let x = 80;
    return [svg("text", { x: 0, y: 30 * at + 17 }, period.name), ...word.clusters.flatMap((cluster, n) => {
      const share = cluster.shares[at] ?? 0;
      const bar = svg("rect", { x, y: 30 * at + 2, width: 320 * share, height: 22, fill: CLUSTER_COLOURS[n] });
      const label = share < 0.1 ? null : svg("text", { x: x + 4, y: 30 * at + 17, style: "fill: black" }, percent(share));
      x += 320 * share;
      return [bar, label];
    })];
  }));
}

function mapChart(word, periods) {
  const scale = (axis, size) => {
    const values = word.map.map((point) => point[axis]), low = Math.min(...values);
    return (value) => 6 + ((size - 12) * (value - low)) / (Math.max(...values) - low || 1);
  };
  const across = scale(0, 400), down = scale(1, 170);
  return chart("A map of the usages", 170, word.map.map(([x, y, period]) =>
    svg("circle", { cx: across(x), cy: down(y), r: 3, opacity: 0.65, fill: periodColour(period, periods.length) })));
}

function pathChart(word, periods) {
  const known = word.path.filter((place) => place != null), low = Math.min(...known), high = Math.max(...known);
  const x = (at) => 35 + (330 * at) / (periods.length - 1), y = (place) => 110 - (100 * (place - low)) / (high - low || 1);
  const points = word.path.flatMap((place, at) => (place == null ? [] : [[x(at), y(place), at]]));
  const every = Math.ceil(periods.length / 6);
  return chart("The word's path over time", 135,
    svg("polyline", { points: points.map(([a, b]) => `${a},${b}`).join(" "), fill: "none", stroke: "#5d6675" }),
    points.map(([cx, cy, at]) => svg("circle", { cx, cy, r: 4, fill: periodColour(at, periods.length) })),
    periods.map((period, at) => (at % every ? null : svg("text", { x: x(at), y: 130, "text-anchor": "middle" }, period.name))));
}

function wordView(word, periods) {
  const interval = word.low == null ? "" : ` (interval ${number(word.low)} to ${number(word.high)})`;
  const view = [html("h3", { dir: "auto" }, word.word)];
  const forms = word.forms?.length > 1 ? ` Forms: ${word.forms.join(", ")}.` : "";
  if (periods.length) view.push(html("p", {}, verdict(word)));
  view.push(html("p", { class: "quiet" }, `Rank ${word.rank}, with the score ${number(word.score)}${interval}.${forms}`));
  if (word.clusters) {
    view.push(html("div", { class: "columns" },
      html("div", {}, html("h4", {}, "Groups of like usages"), sharesChart(word, periods),
        word.clusters.map((cluster, n) => html("p", {}, swatch(CLUSTER_COLOURS[n]), cluster.words.join(", ") || "no words of its own"))),
      html("div", {}, html("h4", {}, "The usages, like ones close together"), mapChart(word, periods)),
      word.path ? html("div", {}, html("h4", {}, `Over time: it turned in ${periods[word.turn].name}`), pathChart(word, periods)) : null));
  }
  view.push(html("div", { class: "columns" }, periods.map((period, at) => html("div", {},
    html("h4", {}, swatch(periodColour(at, periods.length)), `${period.name}: ${word[`count${at + 1}`]} usages`),
    html("p", {}, html("span", { class: "quiet" }, "Used like "), word.neighbours[at].join(", ") || "–"),
    html("p", {}, html("span", { class: "quiet" }, "Found beside "), word.collocates[at].join(", ") || "–"),
    (word.examples?.[at] ?? []).map(quote)))));
  (word.clusters ?? []).forEach((cluster, n) => view.push(
    html("h4", {}, swatch(CLUSTER_COLOURS[n]), `Typical of group ${n + 1} (${cluster.shares.map(percent).join(" → ")})`),
    ...cluster.examples.map(quote)));
  return view;
}

function showRanking(section) {
  const { periods, words } = JSON.parse(section.querySelector("script").textContent);
  words.forEach((word, at) => (word.rank = at + 1));
  const columns = [["rank", "#", String], ["word", "word", String], ["score", "score", number],
    ["changed", "changed", (changed) => (changed ? "yes" : "")]];
  if (periods.length) {
    columns.push(["p_corrected", "p", probability], ["count1", "before", String], [`count${periods.length}`, "after", String]);
  }
  const [search, changedOnly] = section.querySelectorAll("input"), more = section.querySelector(".more");
  let key = "rank", sign = 1, shown = PAGE, open = words[0];

  function compare(a, b) {
    if (a[key] == null || b[key] == null) return (a[key] == null) - (b[key] == null);
    return sign * (key === "word" ? a.word.localeCompare(b.word) : a[key] - b[key]);
  }

  function row(word) {
    const cells = columns.map(([name, , format]) =>
      html("td", {}, name === "word" ? html("button", {}, word.word) : format(word[name])));
    const node = html("tr", word === open ? { class: "open" } : {}, cells);
    node.onclick = () => {
      section.querySelector(".open")?.classList.remove("open");
      node.classList.add("open");
      section.querySelector("article").replaceChildren(...wordView((open = word), periods));
    };
    return node;
  }

  function draw() {
    const wanted = search.value.trim().normalize().toLowerCase();
    const found = words.filter((word) => word.word.toLowerCase().includes(wanted) && (word.changed || !changedOnly.checked));
    section.querySelector("tbody").replaceChildren(...found.sort(compare).slice(0, shown).map(row));
    section.querySelector("[role=status]").textContent = `${found.length} of ${words.length}`;
    section.querySelectorAll("th").forEach((header, at) =>
      header.setAttribute("aria-sort", columns[at][0] !== key ? "none" : sign > 0 ? "ascending" : "descending"));
    more.hidden = found.length <= shown;
  }

  section.querySelector("thead").append(html("tr", {}, columns.map(([name, title]) => {
    const button = html("button", {}, title);
    button.onclick = () => {
      [key, sign] = [name, name === key ? -sign : ["rank", "word", "p_corrected"].includes(name) ? 1 : -1];
      draw();
    };
    return html("th", {}, button);
  })));
  search.oninput = changedOnly.onchange = draw;
  more.onclick = () => {
    shown *= 3;
    draw();
  };
  draw();
  section.querySelector("article").replaceChildren(...wordView(open, periods));
}

document.querySelectorAll("section.ranking").forEach(showRanking);
