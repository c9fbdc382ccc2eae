// The graph, and the look-ups that the views need. Nodes and edges are numbers.
const graph = JSON.parse(byId("content").textContent);
const { edges } = graph;
const allNodes = [...graph.names.keys()];
const allEdges = [...edges.source.keys()];

const layerOf = graph.layers.flatMap((layer, place) => Array(layer.size).fill(place));
const nodeOfKey = new Map(graph.keys.map((key, node) => [key, node]));
const columnOf = new Map(graph.labels.map((node, column) => [node, column]));
const doubtful = new Set(graph.doubts);

const [edgesOf, conceptsOf, membersOf, childrenOf] = [0, 1, 2, 3].map(() => allNodes.map(() => []));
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

const otherEnd = (edge, node) => (edges.source[edge] === node ? edges.target[edge] : edges.source[edge]);
const layerName = (node) => graph.layers[layerOf[node]].name;
const wordsOf = (synset) => graph.synsets[synset]?.[0] ?? "";
const glossOf = (synset) => graph.synsets[synset]?.[1] ?? "";

function senseOf(node) {
  if (!graph.senses[node]) return null;
  const [synsets, gloss, confidence, alternatives] = graph.senses[node];
  return { synsets, gloss, confidence, alternatives };
}

// From the root down to the node's parent.
function pathTo(node) {
  const path = [];
  for (let above = graph.parents[node]; above >= 0; above = graph.parents[above]) path.unshift(above);
  return path;
}

// The group of an edge as seen from one end: its direction and sign, with the words for them.
function groupOf(edge, node) {
  const direction = Math.sign(layerOf[otherEnd(edge, node)] - layerOf[node]);
  return graph.wording.groups.find((group) => group.direction === direction && group.sign === edges.sign[edge]);
}
