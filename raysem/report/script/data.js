// A ranking's words and usages, unpacked from the page.

import { sum } from "#text";

async function unpacked(node) {
  const letters = atob(node.textContent);
  const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** `words` has every word that the page knows: the ranked ones, the new and the gone, and then all others. */
export async function loadRanking(holder) {
  const { words, others, turnover, ...facts } = await unpacked(holder.querySelector(".words"));
  const known = new Map(words.map((word, at) => [word.word, { ...word, rank: at + 1 }]));
  const unranked = new Map(others.map(([word, counts, forms, reason]) => [word, { word, counts, forms, reason }]));
  for (const own of turnover) {
    const word = known.get(own.word) ?? unranked.get(own.word) ?? { word: own.word, counts: own.counts, forms: [] };
    known.set(own.word, Object.assign(word, { [own.verdict]: own }));
  }
  for (const [name, word] of unranked) if (!known.has(name)) known.set(name, word);
  for (const word of known.values()) word.total = sum(word.counts ?? []);
  let concordance;
  return {
    ...facts,
    ...holder.dataset,
    about: holder.querySelector("template"),
    words: [...known.values()],
    known,
    concordance: () => {
      concordance ??= unpacked(holder.querySelector(".usages"));
      return concordance;
    },
  };
}

/** A word's usages, or null if the page has no room for them. `start` and `end` count characters as Python does. */
export function usagesOf(concordance, word) {
  const { texts, sources, usages } = concordance;
  if (!Object.hasOwn(usages, word)) return null;
  return usages[word].map(([earlier, own, later, start, end, period, sense, source], number) => {
    const [letters, [document, date, ...cells]] = [Array.from(texts[own]), sources[source]];
    const [before, form, after] = [[0, start], [start, end], [end]].map((span) => letters.slice(...span).join(""));
    const wider = { earlier: texts[earlier], later: texts[later] };
    return {
      number,
      text: texts[own],
      start,
      end,
      before,
      form,
      after,
      ...wider,
      period,
      sense,
      document,
      date,
      cells,
    };
  });
}
