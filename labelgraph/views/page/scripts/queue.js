// The queue of doubtful senses. It keeps its place while the reader looks at other nodes.
const QUEUE_AHEAD = 100;

const isReviewed = (node) => chosenSynsets(node) !== undefined;

// After a detour, Next first returns to a doubt that is still open.
function nextPlace(step) {
  const current = graph.doubts[review.place];
  const isLeftOpen = current !== undefined && current !== selectedNode() && !isReviewed(current);
  return step > 0 && isLeftOpen ? review.place : review.place + step;
}

function stepQueue(step) {
  const place = nextPlace(step);
  if (graph.doubts[place] === undefined) return;
  goToPlace(place);
  openNode(graph.doubts[place]);
}

function goToPlace(place) {
  review.place = place;
  saveReview();
}

function queueRow(node, place) {
  const link = nodeLink(node, "");
  link.onclick = () => goToPlace(place);
  return element("li", { ariaCurrent: place === review.place }, link, aside(isReviewed(node) ? "✓" : senseOf(node).confidence));
}

function showQueue() {
  const { doubts } = graph;
  byId("doubts").hidden = doubts.length === 0;
  byId("next").textContent = review.place < 0 ? "Start" : "Next";
  byId("next").disabled = nextPlace(1) >= doubts.length;
  byId("previous").disabled = nextPlace(-1) < 0;
  byId("place").textContent = review.place < 0 ? "" : `${number(review.place + 1)} of ${number(doubts.length)}`;
  const queue = byId("queue");
  queue.replaceChildren(pagedList([...doubts.entries()], ([place, node]) => queueRow(node, place), "", review.place + QUEUE_AHEAD));
  const current = queue.querySelector('[aria-current="true"]');
  if (!current) return;
  makeTabStop(queue, current.firstChild);
  queue.scrollTop = current.offsetTop - queue.clientHeight / 3;
}
