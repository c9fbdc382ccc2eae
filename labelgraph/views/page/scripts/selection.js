// The view of one node: where it is, what it means, what it belongs to, and its neighbours.
import { addressOf, nodeLink } from "./address.js";
import { EDGE, MEMBERSHIP } from "./changes.js";
import { aside, counted, element, heading, note } from "./elements.js";
import { hiddenNote, passes } from "./filters.js";
import {
  columnOf,
  conceptsOf,
  edges,
  edgesOf,
  graph,
  groupOf,
  layerName,
  membersOf,
  otherEnd,
  pathTo,
} from "./graph.js";
import { pagedList } from "./lists.js";
import { picture } from "./picture.js";
import { strikeButton } from "./review.js";
import { senseCard } from "./senses.js";

const ROWS_SHOWN = 12;

function pathLine(node) {
  const links = [
    element("a", { href: addressOf(null) }, "Whole graph"),
    ...pathTo(node).map((above) => nodeLink(above)),
  ];
  return element("nav", { id: "path", ariaLabel: "Path" }, ...links.flatMap((link) => [link, aside(" › ")]));
}

function factsLine(node) {
  const facts = [
    columnOf.has(node) ? `label, column ${columnOf.get(node)}` : "concept",
    `layer ${layerName(node)}`,
    graph.ids[node] && `id ${graph.ids[node]}`,
  ];
  const rivals = new Set(graph.exclusive.filter((group) => group.includes(node)).flat()).size - 1;
  if (rivals > 0) facts.push(`declared to exclude ${counted(rivals, "other node")}`);
  return note(facts.filter(Boolean).join(" · "));
}

function relationRow(other, reason, score, change) {
  return element(
    "li",
    {},
    nodeLink(other),
    aside(reason),
    element("span", { className: "score" }, score),
    strikeButton(change),
  );
}

// A membership is no edge, so the filters leave it alone.
function membershipSection(id, title, node, others, pairWith) {
  if (!others.length) return null;
  const edgeTo = new Map(
    edgesOf[node].filter((edge) => edges.sign[edge] > 0).map((edge) => [otherEnd(edge, node), edge]),
  );
  const row = (other) => {
    const edge = edgeTo.get(other);
    const reason = edge === undefined ? graph.wording.indirect : groupOf(edge, node).reasons[edges.reason[edge]];
    return relationRow(other, reason, "", { kind: MEMBERSHIP, nodes: pairWith(other) });
  };
  return element("section", { id }, heading(title, others.length), pagedList(others, row, "rows", ROWS_SHOWN));
}

function edgeSection(node, { group, all, shown }) {
  if (!shown.length) return null;
  const row = (edge) => {
    const score = graph.scores[edges.score[edge]] + (graph.weights ? `, weight ${graph.weights[edge]}` : "");
    const change = { kind: EDGE, nodes: [edges.source[edge], edges.target[edge]] };
    return relationRow(otherEnd(edge, node), group.reasons[edges.reason[edge]], score, change);
  };
  const title = heading(group.title, shown.length, all.length, group.sign < 0 ? "negative" : "");
  return element("section", { className: "edges" }, title, pagedList(shown, row, "rows", ROWS_SHOWN));
}

export function selectionView(node) {
  const own = edgesOf[node];
  const groups = graph.wording.groups.map((group) => {
    const all = own.filter((edge) => groupOf(edge, node) === group);
    return { group, all, shown: all.filter(passes) };
  });
  return [
    pathLine(node),
    element("h1", {}, graph.names[node]),
    factsLine(node),
    senseCard(node),
    own.length ? hiddenNote(own.length - own.filter(passes).length, "edge") : note("No edges."),
    picture(node, groups),
    membershipSection("concepts", "Member of", node, conceptsOf[node], (concept) => [node, concept]),
    membershipSection("members", "Members", node, membersOf[node], (label) => [label, node]),
    ...groups.map((group) => edgeSection(node, group)),
  ];
}
