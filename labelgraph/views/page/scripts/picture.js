// The selected node with lines to its strongest neighbours. The lists below it hold them all.
import { nodeLink } from "./address.js";
import { byId, element, note, number } from "./elements.js";
import { graph, otherEnd } from "./graph.js";

const MOST_PICTURED = 6;
const SVG = "http://www.w3.org/2000/svg";

function pictureSide(node, groups) {
  const side = element("div", { className: "side" });
  for (const { group, shown } of groups) {
    const part = shown.length > MOST_PICTURED ? `: ${MOST_PICTURED} of ${number(shown.length)}` : "";
    side.append(note(group.title + part));
    for (const edge of shown.slice(0, MOST_PICTURED)) {
      side.append(Object.assign(nodeLink(otherEnd(edge, node)), { tabIndex: -1, sign: group.sign }));
    }
  }
  return side;
}

// What lies above goes left and what lies below goes right. Neighbours in its own layer fill the emptier side.
export function picture(node, groups) {
  const drawn = groups.filter(({ shown }) => shown.length);
  if (!drawn.length) return null;
  const [left, beside, right] = [-1, 0, 1].map((direction) =>
    drawn.filter(({ group }) => group.direction === direction),
  );
  for (const entry of beside) (left.length < right.length ? left : right).push(entry);
  const centre = element("b", { id: "centre" }, graph.names[node]);
  const lines = document.createElementNS(SVG, "svg");
  return element(
    "div",
    { id: "picture", ariaHidden: true },
    pictureSide(node, left),
    centre,
    pictureSide(node, right),
    lines,
  );
}

// The style sheet places the names, so the lines are drawn from where they ended up.
export function drawLines() {
  const lines = document.querySelector("#picture svg");
  if (!lines) return;
  const origin = lines.getBoundingClientRect();
  const centre = byId("centre").getBoundingClientRect();
  const isStacked = getComputedStyle(byId("centre")).order === "-1";
  const point = (x, y) => `${x - origin.left} ${y - origin.top}`;
  const middle = (box) => (box.top + box.bottom) / 2;

  function route(box) {
    if (isStacked) {
      const trunk = centre.left + 12;
      return `M${point(trunk, centre.bottom)} Q${point(trunk, middle(box))} ${point(box.left, middle(box))}`;
    }
    const [start, end] = box.left > centre.left ? [centre.right, box.left] : [centre.left, box.right];
    const bend = (start + end) / 2;
    return `M${point(start, middle(centre))} C${point(bend, middle(centre))} ${point(bend, middle(box))} ${point(end, middle(box))}`;
  }

  const paths = [...document.querySelectorAll("#picture a")].map((link) => {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", route(link.getBoundingClientRect()));
    path.classList.toggle("negative", link.sign < 0);
    return path;
  });
  lines.replaceChildren(...paths);
}
