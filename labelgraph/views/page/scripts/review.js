// The review panel: the list of changes and the download, and the buttons that strike things out.
const RECIPE_NAME = `${graph.title.replace(/[^\p{L}\p{N}_.]+/gu, "-").replace(/^[-.]+/, "")}-review.json`;
const CHANGES_SHOWN = 100;

function changeText({ kind, nodes, synsets }) {
  const [first, second] = nodes.map((node) => graph.names[node]);
  if (kind === SENSE) return `${first} means ${synsets}`;
  return kind === EDGE ? `No edge between ${first} and ${second}` : `${first} is no member of ${second}`;
}

function changeRow(change) {
  const link = element("a", { href: addressOf(change.nodes[0]) }, changeText(change));
  return element("li", {}, link, button("Undo", () => undoChange(change)));
}

function strikeButton(change) {
  const made = button("", () => (hasChange(change) ? undoChange(change) : makeChange(change)), "strike");
  made.title = changeText(change);
  made.showReview = () => {
    made.ariaPressed = hasChange(change);
    made.textContent = hasChange(change) ? "Restore" : "Strike";
  };
  made.showReview();
  return made;
}

function showReview() {
  const changes = [...review.changes.values()].reverse();
  const open = graph.doubts.filter((node) => !isReviewed(node)).length;
  const doubts = graph.doubts.length ? `${counted(open, "doubt")} left, ` : "";
  byId("progress").textContent = doubts + counted(changes.length, "change");
  const hint = note("None yet. Open a node to choose its sense, or to strike an edge or a membership.");
  byId("changes").replaceChildren(changes.length ? pagedList(changes, changeRow, "", CHANGES_SHOWN) : hint);
  byId("download").disabled = changes.length === 0;
  showQueue();
  // In place, so that the keyboard's focus stays where it is.
  for (const control of document.querySelectorAll(".strike, #sense")) control.showReview?.();
}

function downloadRecipe() {
  const href = URL.createObjectURL(new Blob([recipeText()], { type: "application/json" }));
  element("a", { href, download: RECIPE_NAME }).click();
}

function setUpReview() {
  loadReview();
  const { files } = graph.review;
  byId("review").open = getComputedStyle(byId("review")).position === "sticky";
  byId("command").textContent = `labelgraph build --recipe ${RECIPE_NAME}`;
  byId("needs").textContent = files.length ? `Save the recipe beside ${files.join(", ")}, or run the command there.` : "";
  byId("download").onclick = downloadRecipe;
  byId("next").onclick = () => stepQueue(1);
  byId("previous").onclick = () => stepQueue(-1);
  addEventListener("reviewchanged", showReview);
  addEventListener("storage", () => {
    loadReview(); // another tab has changed it
    showReview();
  });
}
