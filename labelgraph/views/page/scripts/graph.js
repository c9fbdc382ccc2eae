// The graph, and the look-ups that the views need. Nodes and edges are numbers.
import { byId } from "./elements.js";

export const graph = JSON.parse(byId("content").textContent);
export const { edges } = graph;
export const allNodes = [...graph.names.keys()];
export const allEdges = [...edges.source.keys()];

export const layerOf = graph.layers.flatMap((layer, place) => Array(layer.size).fill(place));
export const nodeOfKey = new Map(graph.keys.map((key, node) => [key, node]));
export const columnOf = new Map(graph.labels.map((node, column) => [node, column]));
export const doubtful = new Map(graph.doubts.map((node, place) => [node, place]));

export const [edgesOf, conceptsOf, membersOf, childrenOf] = [0, 1, 2, 3].map(() => allNodes.map(() => []));
for (const edge of allEdges) {
  edgesOf[edges.source[edge]].push(edge);
  edgesOf[edges.target[edge]].push(edge);
}
graph.membership.labels.forEach((label, entry) => {
  const concept = graph.membership.concepts[entry];
  conceptsOf[label].push(concept);
  membersOf[concept].push(label);
});
graph.parents.forEach((parent, node) => childrenOf[parent]?.push(node));

export const otherEnd = (edge, node) => (edges.source[edge] === node ? edges.target[edge] : edges.source[edge]);
export const layerName = (node) => graph.layers[layerOf[node]].name;
export const wordsOf = (synset) => graph.synsets[synset]?.[1] ?? "";
export const glossOf = (synset) => graph.synsets[synset]?.[0] ?? "";

export function senseOf(node) {
  if (!graph.senses[node]) return null;
  const [synsets, confidence, alternatives] = graph.senses[node];
  return { synsets, gloss: glossOf(synsets[0]), confidence, alternatives };
}

// From the root down to the node's parent.
export function pathTo(node) {
  const path = [];
  for (let above = graph.parents[node]; above >= 0; above = graph.parents[above]) path.unshift(above);
  return path;
}

// Whether the label lies under the concept by way of another node too.
export function hasOtherRoute(label, concept) {
  const holders = new Set(conceptsOf[label]);
  const goesDown = (edge) => edges.isGrouping[edge] && edges.source[edge] === concept;
  return edgesOf[concept].some((edge) => goesDown(edge) && holders.has(edges.target[edge]));
}

// The group of an edge as seen from one end: its direction and sign, with the words for them.
export function groupOf(edge, node) {
  const direction = Math.sign(layerOf[otherEnd(edge, node)] - layerOf[node]);
  return graph.wording.groups.find((group) => group.direction === direction && group.sign === edges.sign[edge]);
}
