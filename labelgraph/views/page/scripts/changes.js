// The reader's changes: kept in the browser between visits, and written out as a recipe for `build`.
import { graph, hasOtherRoute } from "./graph.js";

const STORAGE_KEY = `labelgraph-review-${graph.review.id}`;
export const SENSE = "senses";
export const EDGE = "remove";
export const MEMBERSHIP = "remove_members";

// A change is { kind, nodes, synsets }. An edge's nodes are coarse then fine; a membership's, label then concept.
const changeId = ({ kind, nodes }) => `${kind} ${nodes}`;
export const review = { changes: new Map(), place: -1 };

export function loadReview() {
  try {
    const { changes, place } = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? { changes: [], place: -1 };
    Object.assign(review, { changes: new Map(changes), place });
  } catch {
    // Without storage, a review lasts until the page closes.
  }
}

export function saveReview() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ changes: [...review.changes], place: review.place }));
  } catch {
    onbeforeunload = review.changes.size ? (event) => event.preventDefault() : null;
  }
  dispatchEvent(new Event("reviewchanged"));
}

export const hasChange = (change) => review.changes.has(changeId(change));
export const chosenSynsets = (node) => review.changes.get(changeId({ kind: SENSE, nodes: [node] }))?.synsets;

// Another strike that takes this with it: that of an edge's membership, or of the only edge that holds a membership.
export function strikeBehind({ kind, nodes }) {
  const pairs = [nodes, [...nodes].reverse()];
  const others = pairs.map((pair) => ({ kind: kind === EDGE ? MEMBERSHIP : EDGE, nodes: pair }));
  const behind = others.find(hasChange);
  return behind && (kind === EDGE || !hasOtherRoute(...nodes)) ? behind : undefined;
}

export function makeChange(change) {
  review.changes.set(changeId(change), change);
  saveReview();
}

export function undoChange(change) {
  review.changes.delete(changeId(change));
  saveReview();
}

export function recipeText() {
  const ofKind = (kind) => [...review.changes.values()].filter((change) => change.kind === kind);
  const chosen = ofKind(SENSE).map(({ nodes, synsets }) => [graph.review.senseKeys[nodes[0]], synsets]);
  const senses = [...graph.review.senses, ...chosen];
  const strikes = [EDGE, MEMBERSHIP]
    .map((kind) => [kind, ofKind(kind).map(({ nodes }) => nodes.map((node) => graph.keys[node]))])
    .filter(([, pairs]) => pairs.length);
  const edits = [...graph.review.edits, ...(strikes.length ? [Object.fromEntries(strikes)] : [])];
  const sections = [
    senses.length && `"senses": ${JSON.stringify(Object.fromEntries(senses), null, 2)}`,
    edits.length && `"edits": [\n  ${edits.map((edit) => JSON.stringify(edit)).join(",\n  ")}\n]`,
    ...graph.review.settings,
  ];
  return `{\n${sections.filter(Boolean).join(",\n")}\n}\n`;
}
