// The queue of doubtful senses. It keeps its place while the reader looks at other nodes.
import { nodeLink, openNode, selectedNode } from "./address.js";
import { chosenSynsets, review, saveReview } from "./changes.js";
import { aside, byId, element, number } from "./elements.js";
import { doubtful, graph, senseOf } from "./graph.js";
import { makeTabStop, pagedList } from "./lists.js";

const QUEUE_AHEAD = 100;

export const isReviewed = (node) => chosenSynsets(node) !== undefined;
export const isQueueAt = (node) => graph.doubts[review.place] === node;

// After a detour, Next first returns to a doubt that is still open.
function nextPlace(step) {
  const current = graph.doubts[review.place];
  const isLeftOpen = current !== undefined && current !== selectedNode() && !isReviewed(current);
  return step > 0 && isLeftOpen ? review.place : review.place + step;
}

export function stepQueue(step) {
  const place = nextPlace(step);
  if (graph.doubts[place] === undefined) return;
  goToPlace(place);
  openNode(graph.doubts[place]);
}

function goToPlace(place) {
  review.place = place;
  saveReview();
}

// Back and Forward through the doubts take the queue along. A doubt reached in another way is a detour.
export function followHistory(node) {
  if (history.state?.wasInQueue && doubtful.has(node)) goToPlace(doubtful.get(node));
  if (isQueueAt(node)) history.replaceState({ wasInQueue: true }, "");
}

function queueRow(node) {
  const place = doubtful.get(node);
  const link = nodeLink(node, "");
  link.onclick = () => goToPlace(place);
  const state = aside(isReviewed(node) ? "✓" : senseOf(node).confidence);
  return element("li", { ariaCurrent: place === review.place }, link, state);
}

export function showQueue() {
  const { doubts } = graph;
  byId("doubts").hidden = doubts.length === 0;
  byId("next").textContent = review.place < 0 ? "Start" : "Next";
  byId("next").disabled = nextPlace(1) >= doubts.length;
  byId("previous").disabled = nextPlace(-1) < 0;
  byId("place").textContent = review.place < 0 ? "" : `${number(review.place + 1)} of ${number(doubts.length)}`;
  const queue = byId("queue");
  queue.replaceChildren(pagedList(doubts, queueRow, "", review.place + QUEUE_AHEAD));
  const current = queue.querySelector('[aria-current="true"]');
  if (!current) return;
  makeTabStop(queue, current.firstChild);
  queue.scrollTop = current.offsetTop - queue.clientHeight / 3;
}
