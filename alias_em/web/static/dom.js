// Elements are built here and nowhere else. A string always becomes a text node, so a cell's HTML stays text.

const SVG = "http://www.w3.org/2000/svg";
const flatten = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function dress(element, classes, rest) {
  const hasOptions = rest[0]?.constructor === Object;
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(hasOptions ? rest[0] : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...flatten(rest.slice(hasOptions ? 1 : 0)));
  return element;
}

/** `h("button.primary", { onclick }, "Save")`. The options may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return dress(document.createElement(tag || "div"), classes, rest);
}

export function shape(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return dress(document.createElementNS(SVG, tag), classes, rest);
}

export const fill = (element, ...children) => element.replaceChildren(...flatten(children));
export const button = (style, label, onclick, options = {}) => h(`button.${style}`, { onclick, ...options }, label);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
export const meter = (share, style = "") => h(`span.meter.${style}`, h("span", { style: { width: percent(share, 1) } }));
export const waiting = (text) => h("p.waiting", text);
export const blank = (title, text, ...actions) => h(".blank-state", h("h2", title), h("p", text), h(".row", actions));

export function notify(text, style = "") {
  const notice = h(`.notice.${style}`, { onclick: () => notice.remove() }, text);
  fill(document.querySelector("#notices"), notice);
  setTimeout(() => notice.remove(), style === "bad" ? 12000 : 3500);
}

export function dialog(title, ...content) {
  const close = button("quiet", "Close", () => box.close());
  const box = h("dialog", { "aria-label": title }, h(".dialog-head", h("h2", title), close), h(".dialog-body", content));
  box.addEventListener("close", () => box.remove());
  box.addEventListener("click", (event) => event.target === box && box.close());
  document.body.append(box);
  box.showModal();
  return box;
}

export function tabs(names, current, choose) {
  const tab = (name) => button("tab", name, () => choose(name), { role: "tab", "aria-selected": `${name === current}` });
  return h(".tabs", { role: "tablist" }, names.map(tab));
}

export function pager(start, { per_page: step, total }, go) {
  if (total <= step) return null;
  return h(
    ".row.pager",
    h("span.faint", `${number(start + 1)} to ${number(Math.min(start + step, total))} of ${number(total)}`),
    button("", "Previous", () => go(start - step), { disabled: start === 0 }),
    button("", "Next", () => go(start + step), { disabled: start + step >= total }),
  );
}
