// The reader's own names and assignments of senses. They are kept in the browser, and leave it as a table for --labels.

import { usagesOf } from "#data";
import { guarded, saveTable } from "#downloads";

export class Edits {
  /** `words` maps a word to its senses' `names` and the senses that usages were `moved` to, both by number. */
  constructor(ranking) {
    this.ranking = ranking;
    this.key = `raysem:${ranking.key}`;
    this.words = new Map(JSON.parse(this.#stored((storage) => storage.getItem(this.key)) ?? "[]"));
  }

  /** A page in a sandboxed frame, as MLflow shows it, has no storage. */
  #stored(use) {
    try {
      return use(localStorage);
    } catch {
      this.areLost = true;
      return null;
    }
  }

  #of(word) {
    return this.words.get(word.word) ?? { names: {}, moved: {} };
  }

  #change(word, change) {
    const own = this.#of(word);
    change(own);
    if (Object.keys({ ...own.names, ...own.moved }).length) this.words.set(word.word, own);
    else this.words.delete(word.word);
    this.#stored((storage) => storage.setItem(this.key, JSON.stringify([...this.words])));
  }

  senseOf(word, usage) {
    return this.#of(word).moved[usage.number] ?? usage.sense;
  }

  /** The word's senses as they now are. Once a usage has moved, they have no bands and no verdicts. */
  senses(word, usages) {
    const { names, moved } = this.#of(word);
    const named = (number) => (names[number] ? { number, sense: names[number], label: names[number] } : { number });
    if (!usages || !Object.keys(moved).length)
      return word.clusters.map((own, number) => ({ ...own, ...named(number) }));
    const counts = new Map();
    for (const usage of usages) {
      const number = this.senseOf(word, usage);
      if (!counts.has(number))
        counts.set(
          number,
          word.usages.map(() => 0),
        );
      counts.get(number)[usage.period] += 1;
    }
    return [...counts]
      .sort(([one], [other]) => one - other)
      .map(([number, own]) => {
        const { sense = String(number + 1), label = `sense ${sense}`, definition } = word.clusters[number] ?? {};
        const shares = own.map((count, period) => (word.usages[period] ? count / word.usages[period] : null));
        return { sense, label, definition, ...named(number), counts: own, shares };
      });
  }

  /** A name that another sense has merges the two. */
  rename(word, usages, number, name) {
    const same = this.senses(word, usages).find((own) => own.sense.toLowerCase() === name.toLowerCase());
    if (same && same.number !== number) return this.merge(word, usages, number, same.number);
    this.#change(word, ({ names }) => {
      if (name) names[number] = name;
      else delete names[number];
    });
  }

  merge(word, usages, number, into) {
    this.move(
      word,
      usages.filter((usage) => this.senseOf(word, usage) === number),
      into,
    );
  }

  move(word, usages, into) {
    this.#change(word, ({ moved }) => {
      for (const usage of usages) {
        if (usage.sense === into) delete moved[usage.number];
        else moved[usage.number] = into;
      }
    });
  }

  unusedNumber(word) {
    const given = word.clusters.map((own) => Number(own.sense) || 0);
    return Math.max(word.clusters.length, ...given, ...Object.values(this.#of(word).moved).map((own) => own + 1));
  }

  undo(word) {
    this.#change(word, (own) => Object.assign(own, { names: {}, moved: {} }));
  }

  /** With the words that this run already had labels for, so that the table can replace the former one. */
  async save() {
    const concordance = await this.ranking.concordance();
    const words = this.ranking.words.filter((word) => word.labelled || this.words.has(word.word));
    const rows = words.flatMap((word) => {
      const usages = usagesOf(concordance, word.word) ?? [];
      const names = new Map(this.senses(word, usages).map((own) => [own.number, own.sense]));
      return usages.map((usage) => {
        const span = [usage.start, usage.end].map((at) => at + guarded(usage.text).length - usage.text.length);
        return [word.word, names.get(this.senseOf(word, usage)), usage.document, usage.text, ...span];
      });
    });
    saveTable("labels.tsv", [["word", "sense", "document", "text", "start", "end"], ...rows]);
  }
}
