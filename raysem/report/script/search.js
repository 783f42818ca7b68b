// Finding a word by any of its forms.

import { folded } from "#text";

/** The word itself comes first, then those that have it as a form, begin with it, or hold it. */
export function search(words, query) {
  const wanted = folded(query);
  const found = [[], [], [], [], []];
  for (const word of words) {
    word.keys ??= [word.word, ...(word.forms ?? [])].map(folded);
    const tests = [
      word.word === query.trim(),
      word.keys[0] === wanted,
      word.keys.includes(wanted),
      word.keys.some((key) => key.startsWith(wanted)),
      word.keys[0].includes(wanted),
    ];
    found[tests.indexOf(true)]?.push(word);
  }
  return found.flat();
}
