// Making elements. Text from the corpus only ever goes into text nodes and attribute values.

export function html(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const button = (text, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, text);

export const note = (...children) => html("p", { class: "quiet" }, children);

/** A word or a name within English text. */
export const isolated = (text) => html("bdi", {}, text);

/** `options` are pairs of a value and its text. */
export function choice(label, options, value, choose, attributes = {}) {
  const onchange = (event) => choose(event.target.value);
  const node = html(
    "select",
    { "aria-label": label, onchange, ...attributes },
    options.map(([own, text]) => html("option", { value: own }, text)),
  );
  node.value = options.some(([own]) => String(own) === String(value)) ? value : options[0][0];
  return node;
}

export const labelled = (text, control) => html("label", {}, html("span", {}, text), control);

/** Replaces a part of the page, and gives the focus back to the control that has the same `data-key` as before. */
export function redraw(node, ...children) {
  const key = node.contains(document.activeElement) ? document.activeElement.dataset.key : null;
  fill(node, children);
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}
