"use strict";
// Only the rows in view exist as elements, and only their edges are drawn, so size costs nothing.
// Text from the graph enters the page through textContent alone.
const ROW = 20, TALLEST_ROW = 48, MOST_LINES = 2500, MOST_LISTED = 300;
const byId = (id) => document.getElementById(id);
const graph = JSON.parse(byId("graph").textContent);
const { source, target, sign, score, reason } = graph.edges;

const isolated = new Set(graph.isolated);
const isDoubtful = (node) => Boolean(graph.senses[node]?.[3]);
const searchable = graph.names.map((name, node) => `${name} ${graph.ids[node] ?? ""}`.toLowerCase());
const layerOf = [];
graph.layers.forEach((layer, number) => layer.nodes.forEach((node) => (layerOf[node] = number)));
const edgesOf = graph.names.map(() => []);
source.forEach((node, edge) => { edgesOf[node].push(edge); edgesOf[target[edge]].push(edge); });
const otherEnd = (edge, node) => source[edge] + target[edge] - node;
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const strengths = graph.weights ?? score, strongest = largest(strengths) || 1;

let selected = graph.start;
let passes = () => true;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const columns = graph.layers.map((layer) => {
  const heading = element("h2"), rows = element("div"), list = element("div", { className: "list" }, rows);
  byId("columns").append(element("section", { className: "column" }, heading, list));
  list.addEventListener("scroll", paint);
  return { layer, heading, rows, list, shown: [], buttons: new Map() };
});

function select(node) {
  selected = node;
  byId("search").value = "";
  byId("show").value = "all";
  update();
}

// Apply the filters, the search and the selection.
function update() {
  const least = Number(byId("score").value), wanted = byId("reason").value;
  const positive = byId("positive").checked, negative = byId("negative").checked;
  passes = (edge) => (sign[edge] > 0 ? positive : negative) && Math.abs(score[edge]) >= least && (!wanted || reason[edge] === Number(wanted));
  byId("least").value = least.toFixed(2);
  byId("count").textContent = `${source.reduce((count, _, edge) => count + passes(edge), 0).toLocaleString()} edges`;

  const query = byId("search").value.trim().toLowerCase();
  const kind = { all: () => true, doubtful: isDoubtful, isolated: (node) => isolated.has(node) }[byId("show").value];
  const near = selected === null ? null : new Set([selected, ...edgesOf[selected].filter(passes).map((edge) => otherEnd(edge, selected))]);
  for (const column of columns) {
    const { name, nodes } = column.layer;
    column.shown = nodes.filter((node) => (!near || near.has(node)) && kind(node) && searchable[node].includes(query));
    const part = column.shown.length < nodes.length ? `${column.shown.length.toLocaleString()} of ` : "";
    column.heading.textContent = `${name} (${part}${nodes.length.toLocaleString()})`;
  }
  describe();
  paint();
}

function nodeButton(node) {
  const marks = [isDoubtful(node) && "doubtful", isolated.has(node) && "isolated"].filter(Boolean);
  const onclick = () => select(node === selected ? null : node);
  return element("button", { className: ["node", ...marks].join(" "), textContent: graph.names[node], title: graph.names[node], onclick });
}

// Show a column's rows in view, and note where their lines attach.
function placeRows(column, places, origin) {
  const { list, rows, shown, buttons } = column, height = list.clientHeight, box = list.getBoundingClientRect();
  const step = Math.min(TALLEST_ROW, Math.max(ROW, Math.floor(height / shown.length)));
  const margin = Math.max(0, (height - step * shown.length) / 2) + (step - ROW) / 2;
  rows.style.height = `${step * shown.length}px`;
  const first = Math.floor(list.scrollTop / step), inView = shown.slice(first, first + Math.ceil(height / step) + 1);
  for (const [node, button] of buttons) if (!inView.includes(node)) { button.remove(); buttons.delete(node); }
  inView.forEach((node, index) => {
    if (!buttons.has(node)) rows.insertBefore(buttons.set(node, nodeButton(node)).get(node), rows.children[index] ?? null);
    const top = margin + (first + index) * step, middle = top - list.scrollTop + ROW / 2 - 1;
    buttons.get(node).style.top = `${top}px`;
    buttons.get(node).classList.toggle("selected", node === selected);
    if (middle > 0 && middle < height) places.set(node, { left: box.left - origin.left, right: box.right - origin.left, y: box.top - origin.top + middle });
  });
}

function paint() {
  const canvas = byId("lines"), origin = canvas.getBoundingClientRect(), places = new Map();
  columns.forEach((column) => placeRows(column, places, origin));
  const zoom = Math.min(devicePixelRatio, 16000 / origin.width);
  Object.assign(canvas, { width: origin.width * zoom, height: origin.height * zoom });
  const pen = canvas.getContext("2d"), colours = getComputedStyle(canvas);
  pen.scale(zoom, zoom);
  const own = selected === null ? [...places.keys()].flatMap((node) => edgesOf[node].filter((edge) => target[edge] === node)) : edgesOf[selected];
  const edges = own.filter((edge) => places.has(source[edge]) && places.has(target[edge]) && passes(edge)).slice(0, MOST_LINES);
  for (const edge of edges) {
    const from = places.get(source[edge]), to = places.get(target[edge]), isPositive = sign[edge] > 0;
    const isWithin = from.left === to.left, end = isWithin ? to.right : to.left;
    const bend = isWithin ? from.right + 20 + 130 * Math.sqrt(Math.abs(to.y - from.y) / origin.height) : (from.right + end) / 2;
    pen.strokeStyle = colours.getPropertyValue(isPositive ? "--positive" : "--negative");
    pen.setLineDash(isPositive ? [] : [5, 4]);
    pen.lineWidth = isPositive || graph.weights ? 0.4 + (1.6 * Math.abs(strengths[edge])) / strongest : 1;
    pen.globalAlpha = Math.min(1, (isPositive ? 10 : 5) / Math.sqrt(edges.length));
    pen.beginPath();
    pen.moveTo(from.right, from.y);
    pen.bezierCurveTo(bend, from.y, bend, to.y, end, to.y);
    pen.stroke();
  }
  canvas.dataset.drawn = edges.length;
}

function describe() {
  const note = (...parts) => element("p", { className: "note" }, ...parts);
  if (selected === null) {
    const doubtful = Object.keys(graph.senses).filter(isDoubtful).length;
    byId("details").replaceChildren(
      note("Click a node to see its sense and its neighbours. Each column scrolls, and lines join the rows in view."),
      note(element("span", { className: "doubtful" }, `${doubtful.toLocaleString()} doubtful senses ?`)),
      note(element("span", { className: "isolated" }, `${isolated.size.toLocaleString()} isolated labels`)),
    );
    return;
  }
  const parts = [element("h2", {}, graph.names[selected]), note([graph.layers[layerOf[selected]].name, graph.ids[selected]].filter(Boolean).join(" · "))];
  if (graph.senses[selected]) {
    const [synsets, gloss, confidence, doubtful, alternatives] = graph.senses[selected];
    parts.push(element("p", {}, element("b", {}, synsets.join(" + ") || "No WordNet sense"), element("br"), gloss));
    if (synsets.length) parts.push(element("p", {}, element("span", { className: doubtful ? "doubtful" : "" }, `confidence ${confidence.toFixed(2)}`)));
    if (alternatives.length) parts.push(note(`Alternatives: ${alternatives.join(", ")}`));
  }
  const edges = edgesOf[selected].filter(passes).sort((a, b) => sign[b] - sign[a] || Math.abs(strengths[b]) - Math.abs(strengths[a]));
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = edges.slice(0, MOST_LISTED).map((edge) => {
    const other = otherEnd(edge, selected), link = element("button", { textContent: graph.names[other], onclick: () => select(other) });
    return row("td", [sign[edge] > 0 ? "+" : "−", link, graph.reasons[reason[edge]], score[edge].toFixed(2), ...(graph.weights ? [graph.weights[edge].toFixed(2)] : [])]);
  });
  parts.push(edges.length ? element("table", {}, row("th", ["", "neighbour", "reason", "score", ...(graph.weights ? ["weight"] : [])]), ...rows) : note("No edges."));
  if (edges.length > MOST_LISTED) parts.push(note(`The first ${MOST_LISTED} of ${edges.length.toLocaleString()}; the columns list all.`));
  byId("details").replaceChildren(...parts, note(element("button", { textContent: "← Whole graph (Esc)", onclick: () => select(null) })));
}

document.title = byId("title").textContent = graph.title;
byId("score").max = Math.max(1, largest(score));
for (const code of [...new Set(reason)].sort()) byId("reason").append(element("option", { value: code }, graph.reasons[code]));
for (const id of ["positive", "negative", "reason"]) byId(id).addEventListener("change", update);
byId("score").addEventListener("input", update);
const startOver = () => { selected = null; update(); };
byId("search").addEventListener("input", startOver);
byId("show").addEventListener("change", startOver);
byId("search").addEventListener("keydown", ({ key }) => {
  if (key === "Enter") select(columns.flatMap((column) => column.shown).at(-1) ?? null);
});
addEventListener("keydown", ({ key }) => key === "Escape" && select(null));
addEventListener("resize", paint);
update();
