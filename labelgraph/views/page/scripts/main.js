// Starting the page, and showing what the address names.
import { addressOf, openNode, readAddress, selectedNode } from "./address.js";
import { byId } from "./elements.js";
import { applyFilters, setUpFilters } from "./filters.js";
import { graph } from "./graph.js";
import { overview } from "./overview.js";
import { drawLines } from "./picture.js";
import { followHistory, stepQueue } from "./queue.js";
import { focusReview, setUpReview, showReview } from "./review.js";
import { setUpSearch } from "./search.js";
import { selectionView } from "./selection.js";

function showAddress() {
  readAddress();
  applyFilters();
  const node = selectedNode();
  byId("view").replaceChildren(...(node === null ? overview() : selectionView(node)).filter(Boolean));
  byId("title").href = addressOf(null);
  document.title = node === null ? graph.title : `${graph.names[node]} · ${graph.title}`;
  drawLines();
  followHistory(node);
  showReview();
}

// The whole graph opens where it was left, and a node at its name, which an open review can push down on a phone.
let overviewScroll = 0;

function onNewAddress() {
  if (selectedNode() === null) overviewScroll = scrollY;
  showAddress();
  const view = byId("view");
  const nodeScroll = view.offsetTop > innerHeight / 2 ? view.offsetTop - byId("header").offsetHeight : 0;
  view.focus({ preventScroll: true });
  scrollTo(0, selectedNode() === null ? overviewScroll : nodeScroll);
}

const SHORTCUTS = {
  "/": () => byId("search").focus(),
  n: () => stepQueue(1),
  p: () => stepQueue(-1),
  c: () => byId("confirm")?.click(),
  r: focusReview,
  Escape: () => openNode(null),
};

function onShortcut(event) {
  const isTyping = event.target.matches('select, [type="search"], [type="text"]');
  if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const radio = document.getElementsByName("sense")[event.key - 1];
  const action = radio ? () => radio.click() : SHORTCUTS[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

history.scrollRestoration = "manual";
byId("title").textContent = graph.title;
setUpFilters();
setUpSearch();
setUpReview();
if (!location.hash && graph.start !== null) history.replaceState(null, "", addressOf(graph.start));
showAddress();

addEventListener("addressreplaced", showAddress);
addEventListener("hashchange", onNewAddress);
addEventListener("resize", drawLines);
document.addEventListener("keydown", onShortcut);
