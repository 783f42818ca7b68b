// The page's state, which is all in its address, so that a view can be cited and Back undoes a step.

const listeners = [];

export const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address with these changes. An empty value removes its key. */
export function addressWith(changes) {
  const entries = Object.entries({ ...state(), ...changes }).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(entries)}`;
}

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressWith(changes));
  tell();
}

/** The changes that open a word, with none of the former word's filters. */
export const opening = (word) => ({ word, sense: "", period: "", column: "", value: "", order: "" });

export function watch(listener) {
  listeners.push(listener);
  listener(state());
}

function tell() {
  for (const listener of listeners) listener(state());
}

addEventListener("hashchange", tell);
