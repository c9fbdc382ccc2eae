// Lists that grow on request, so that size costs nothing, and that take one Tab however long they are.
import { button, element, number } from "./elements.js";

const ROWS_ADDED = 500;
const controlsIn = (parent) => [...(parent?.querySelectorAll("a, button") ?? [])];

export function pagedList(items, makeRow, className, first) {
  const list = element("ul", { className, onkeydown: moveFocus });
  list.addEventListener("focusin", ({ target }) => makeTabStop(list, target));
  const more = button("", () => controlsIn(addRows(ROWS_ADDED)[0])[0].focus(), "more");

  function addRows(count) {
    const start = list.children.length;
    const rows = items.slice(start, start + count).map(makeRow);
    list.append(...rows);
    const left = items.length - list.children.length;
    more.textContent = left > ROWS_ADDED ? `Show ${ROWS_ADDED} more of ${number(left)}` : `Show ${left} more`;
    more.hidden = left === 0;
    makeTabStop(list, controlsIn(list)[0]);
    return rows;
  }

  addRows(first);
  return element("div", {}, list, more);
}

export function makeTabStop(list, chosen) {
  for (const control of controlsIn(list)) control.tabIndex = control === chosen ? 0 : -1;
}

function moveFocus(event) {
  if (event.altKey || event.metaKey || event.ctrlKey) return;
  const row = event.target.closest("li");
  const column = controlsIn(row).indexOf(event.target);
  const controls = controlsIn(event.currentTarget);
  const place = controls.indexOf(event.target);
  const target = {
    ArrowDown: controlsIn(row.nextElementSibling)[column],
    ArrowUp: controlsIn(row.previousElementSibling)[column],
    ArrowRight: controls[place + 1],
    ArrowLeft: controls[place - 1],
    Home: controls[0],
    End: controls.at(-1),
  }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
}
