// The view of the whole graph: each layer's nodes, narrowed by the filters.
import { address, nodeLink, replaceAddress } from "./address.js";
import { byId, counted, element, heading, note, number } from "./elements.js";
import { areFiltersOn, hiddenNote, passes } from "./filters.js";
import { allNodes, childrenOf, columnOf, doubtful, edgesOf, graph, layerOf, membersOf, senseOf } from "./graph.js";
import { pagedList } from "./lists.js";

const CARDS_SHOWN = 32;
const CHIPS_SHOWN = 120;
const CHILDREN_NAMED = 6;

const NODE_KINDS = new Map([
  ["all", { title: "All nodes", holds: () => true }],
  ["doubtful", { title: "Doubtful senses", holds: (node) => doubtful.has(node) }],
  [
    "no-sense",
    { title: "No WordNet sense", holds: (node) => columnOf.has(node) && senseOf(node)?.synsets.length === 0 },
  ],
  ["isolated", { title: "Isolated labels", holds: (node) => columnOf.has(node) && edgesOf[node].length === 0 }],
]);

function kindChoice(chosen) {
  const options = [...NODE_KINDS].map(([value, { title, holds }]) =>
    element("option", { value, selected: value === chosen }, `${title} (${number(allNodes.filter(holds).length)})`),
  );
  const onchange = ({ target }) => {
    replaceAddress({ show: target.value === "all" ? null : target.value });
    byId("show").focus();
  };
  return element("select", { id: "show", ariaLabel: "Nodes to show", onchange }, ...options);
}

// The next level of a deep hierarchy, or else the members.
function nodesUnder(node) {
  const isDeep = childrenOf[node].some((child) => childrenOf[child].length);
  return isDeep ? childrenOf[node] : membersOf[node];
}

function nodeCard(node) {
  const under = nodesUnder(node);
  const named = under.slice(0, CHILDREN_NAMED).map((child) => graph.plainNames[child]);
  const rest = under.length > named.length ? ` and ${number(under.length - named.length)} more` : "";
  return element("li", {}, nodeLink(node), element("div", { className: "note" }, named.join(", ") + rest));
}

function layerSection(layer, shown) {
  const areGroups = shown.some((node) => nodesUnder(node).length);
  const largestFirst = [...shown].sort((a, b) => membersOf[b].length - membersOf[a].length);
  const list = areGroups
    ? pagedList(largestFirst, nodeCard, "cards", CARDS_SHOWN)
    : pagedList(shown, (node) => element("li", {}, nodeLink(node)), "chips", CHIPS_SHOWN);
  return element("section", {}, heading(layer.name, shown.length, layer.size), list);
}

export function overview() {
  const kind = NODE_KINDS.has(address.get("show")) ? address.get("show") : "all";
  const ofKind = allNodes.filter(NODE_KINDS.get(kind).holds);
  const shown = areFiltersOn() ? ofKind.filter((node) => edgesOf[node].some(passes)) : ofKind;
  const sizes = [counted(columnOf.size, "label"), counted(allNodes.length - columnOf.size, "concept")];
  return [
    address.has("node") && element("p", { className: "doubtful" }, `This graph has no node “${address.get("node")}”.`),
    element("h1", {}, graph.title),
    note(`${sizes.join(" and ")}. Search, or open a node, to see what it means and why it is linked.`),
    kindChoice(kind),
    hiddenNote(ofKind.length - shown.length, "node"),
    ...graph.layers.map((layer, place) =>
      layerSection(
        layer,
        shown.filter((node) => layerOf[node] === place),
      ),
    ),
  ];
}
