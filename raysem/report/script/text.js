// Numbers and words as the page shows them.

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

export const whole = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const figure = (value) => (Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(2));
export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
export const probability = (value) => (value < 0.001 ? "p < 0.001" : `p = ${value.toFixed(3)}`);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** By most of its letters, since a sentence in Hebrew may well begin with a name in Latin ones. */
export function direction(text) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

/** What a search ignores: letter case, accents, the shapes of letters, hyphens and apostrophes. */
export const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{Mn}\p{Cf}'’-]/gu, "")
    .replace(/[\s_]+/g, " ")
    .trim();
