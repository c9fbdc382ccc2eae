// Starting the page, and showing what the address names.
function showAddress() {
  readAddress();
  applyFilters();
  const node = selectedNode();
  byId("view").replaceChildren(...(node === null ? overview() : selectionView(node)).filter(Boolean));
  byId("title").href = addressOf(null);
  document.title = node === null ? graph.title : `${graph.names[node]} · ${graph.title}`;
  drawLines();
  showReview();
}

function onShortcut(event) {
  const isTyping = event.target.matches('select, [type="search"], [type="text"]');
  if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = {
    "/": () => byId("search").focus(),
    n: () => stepQueue(1),
    p: () => stepQueue(-1),
    Escape: () => openNode(null),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

byId("title").textContent = graph.title;
setUpFilters();
setUpSearch();
setUpReview();
if (!location.hash && graph.start !== null) history.replaceState(null, "", addressOf(graph.start));
showAddress();

addEventListener("addressreplaced", showAddress);
addEventListener("hashchange", () => {
  showAddress();
  byId("view").focus({ preventScroll: true });
  // On a phone, an open review would push the node out of sight.
  scrollTo(0, 0);
  document.querySelector("h1").scrollIntoView({ block: byId("view").offsetTop > innerHeight / 2 ? "start" : "nearest" });
});
addEventListener("resize", drawLines);
document.addEventListener("keydown", onShortcut);
