// Saving tables and charts. Text that a spreadsheet would run gets an apostrophe, as in raysem's own files.

import { button, html } from "#dom";

export const guarded = (cell) => (typeof cell === "string" && /^('*[=+\-@]|[\t\r])/.test(cell) ? `'${cell}` : cell);

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href, download: name.replace(/[^\p{L}\p{M}\p{N}.-]+/gu, "-") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The byte-order mark tells a spreadsheet that it is UTF-8. */
export function saveTable(name, rows) {
  const quoted = (cell) => (/["\t\r\n,;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lines = rows.map((row) => row.map((cell) => quoted(String(guarded(cell) ?? ""))));
  const separator = name.endsWith(".tsv") ? "\t" : ",";
  save(name, "text/csv", `\ufeff${lines.map((cells) => `${cells.join(separator)}\r\n`).join("")}`);
}

/** `rows` gives the header and the rows when they are asked for. */
export const tableButton = (name, rows) =>
  button("Save as CSV", () => saveTable(`${name}.csv`, rows()), { class: "save", "aria-label": `Save ${name} as CSV` });

export function chartButton(name, chart) {
  const onclick = () => save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(chart));
  return button("Save as SVG", onclick, { class: "save", "aria-label": `Save ${name} as SVG` });
}

/** For the tables that the page was written with. */
export function offerTables(root) {
  for (const table of root.querySelectorAll("table[data-name]")) {
    const value = (text) => (/^-?[\d,]*\.?\d+$/.test(text) ? Number(text.replaceAll(",", "")) : text);
    const rows = () => [...table.rows].map((row) => [...row.cells].map((cell) => value(cell.textContent)));
    table.parentNode.after(tableButton(table.dataset.name, rows));
  }
}
