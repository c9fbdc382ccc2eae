// The address holds the selected node and the filters, so links, Back and Forward always agree with the view.
import { element } from "./elements.js";
import { doubtful, graph, nodeOfKey, senseOf } from "./graph.js";

export let address = new URLSearchParams();

export function readAddress() {
  address = new URLSearchParams(location.hash.slice(1));
}

export const selectedNode = () => nodeOfKey.get(address.get("node")) ?? null;

// A value of null leaves its name out.
function addressWith(values) {
  const changed = new URLSearchParams(address);
  for (const [name, value] of Object.entries({ all: null, ...values })) {
    if (value === null) changed.delete(name);
    else changed.set(name, value);
  }
  return `#${changed.toString() || "all"}`;
}

export const addressOf = (node) => addressWith({ node: node === null ? null : graph.keys[node] });

export function openNode(node) {
  location.hash = addressOf(node);
}

// A change that Back passes over.
export function replaceAddress(values) {
  history.replaceState(history.state, "", addressWith(values));
  dispatchEvent(new Event("addressreplaced"));
}

export function nodeLink(node, className = doubtful.has(node) ? "doubtful" : "") {
  return element("a", { href: addressOf(node), className, title: senseOf(node)?.gloss ?? "" }, graph.names[node]);
}
