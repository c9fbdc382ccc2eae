// Making elements. Text from the graph enters the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const note = (...parts) => element("p", { className: "note" }, ...parts);
export const aside = (text) => element("span", { className: "note" }, text);
export const button = (text, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, text);
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;

export function heading(title, shown, total = shown, className = "") {
  const count = shown < total ? `${number(shown)} of ${number(total)}` : number(total);
  return element("h2", { className }, `${title} `, aside(`(${count})`));
}
