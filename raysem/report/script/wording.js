// What a word's figures mean, in words.

import { counted, figure, percent, probability, sum } from "#text";

export const KINDS = {
  sense: "Its senses changed their shares, also outside any fixed phrase.",
  formula: "A fixed phrase came or went, and accounts for most of the difference.",
  grammar: "It is a function word, so what moved is the way that sentences are built.",
  topic: "It stands in other company than before, but keeps its senses.",
};

/** Each verdict that the table filters by: its name, and whether a word has it. */
export const VERDICTS = {
  changed: ["changed in any way", (word) => word.changed],
  gained: ["gained a sense", (word) => word.gained],
  lost: ["lost a sense", (word) => word.lost],
  reverted: ["changed, and changed back", (word) => word.reverted],
  stable: ["stable", (word) => word.clusters && !word.changed],
  unexamined: ["not examined", (word) => word.rank && word.changed == null],
  new: ["new word", (word) => word.new],
  gone: ["gone word", (word) => word.gone],
};

export function shortVerdict(word) {
  const own = ["gained", "lost", "new", "gone"].filter((name) => word[name]);
  if (word.reverted) return "reverted";
  if (own.length) return own.join(", ");
  if (word.changed != null) return word.changed ? "shifted" : "stable";
  return word.rank ? "not examined" : "not ranked";
}

export function verdict(word, { periods, words }) {
  const coming = [word.new && "It is new", word.gone && "It is gone, or nearly so"].filter(Boolean).join(". ");
  const own = word.new ?? word.gone;
  const dates = own ? `${coming}: it occurs from ${own.first} to ${own.last}. ` : "";
  if (!word.rank) {
    const isListed = words.every((other) => !other.rank || other.clusters);
    const reason = word.reason ?? (isListed ? "it is not one of the targets" : "it is too rare");
    return `${dates}Not ranked: ${reason}. It has ${counted(word.total, "occurrence")}.`;
  }
  if (!periods.length) return `It is in the ${word.changed ? "upper" : "lower"} half of the ranking.`;
  if (!word.clusters) return `${dates}Not examined: the screening put other words ahead. Name it with --targets.`;
  if (word.p_value == null) return `${dates}Not tested: it is in under two documents on one side.`;
  const fates = [word.gained && "gained a sense", word.lost && "lost a sense"].filter(Boolean).join(" and ");
  const change = word.changed ? `It ${fates || "changed the shares of its senses"}` : "No change of sense was found";
  return `${dates}${change}${word.reverted ? ", and changed back" : ""}.`;
}

export function turns(word, { periods }) {
  const sentence = ([period, earliest, latest]) => {
    const span = ` (any time from ${periods[earliest].name} to ${periods[latest].name} fits)`;
    return `It turned in ${periods[period].name}${earliest === latest ? "" : span}.`;
  };
  return (word.turns ?? [])
    .toSorted(([one], [other]) => one - other)
    .map(sentence)
    .join(" ");
}

export function fate(sense) {
  if (!sense.verdict) return "not tested since your edits";
  if (sense.p_corrected == null) return sense.shares.every((share) => share !== 0) ? "stable" : "not tested";
  return `${sense.verdict}, ${sense.course.map(percent).join(" → ")}, ${probability(sense.p_corrected)}`;
}

/** Pairs of a figure and its meaning. */
export function figures(word, ranked) {
  const interval = word.low == null ? "" : ` (${figure(word.low)} to ${figure(word.high)} with other documents)`;
  const usual =
    word.usual_effect == null ? "" : ` Nine in ten words as frequent stay under ${figure(word.usual_effect)}.`;
  return [
    [`Rank ${word.rank} of ${ranked}`, `By the score ${figure(word.score)}${interval}. A score only orders the words.`],
    word.usages && [
      `${counted(sum(word.usages), "usage")} examined`,
      `A random sample of its ${counted(word.total, "occurrence")}, spread over documents and periods.`,
    ],
    word.effect != null && [
      `Effect ${figure(word.effect)}`,
      `How much its first and last usages differ in any way: 0 is not at all, and 1 wholly.${usual}`,
    ],
    word.p_corrected != null && [
      probability(word.p_corrected),
      "How easily shuffled documents give such an effect, allowing for the number of words.",
    ],
  ].filter(Boolean);
}
