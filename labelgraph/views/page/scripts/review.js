// The review panel: the list of changes and the download, and the buttons that strike things out.
import { addressOf } from "./address.js";
import {
  EDGE,
  SENSE,
  hasChange,
  loadReview,
  makeChange,
  recipeText,
  review,
  strikeBehind,
  undoChange,
} from "./changes.js";
import { button, byId, counted, element, note } from "./elements.js";
import { graph } from "./graph.js";
import { pagedList } from "./lists.js";
import { isReviewed, showQueue, stepQueue } from "./queue.js";

const RECIPE_NAME = `${graph.title.replace(/[^\p{L}\p{N}_.]+/gu, "-").replace(/^[-.]+/, "")}-review.json`;
const CHANGES_SHOWN = 100;

function changeText({ kind, nodes, synsets }) {
  const [first, second] = nodes.map((node) => graph.names[node]);
  if (kind === SENSE) return `${first} means ${synsets}`;
  return kind === EDGE ? `No edge between ${first} and ${second}` : `${first} is no member of ${second}`;
}

function changeRow(change) {
  const link = element("a", { href: addressOf(change.nodes[0]) }, changeText(change));
  const undo = () => {
    undoChange(change);
    focusReview(); // the button is gone
  };
  return element("li", {}, link, button("Undo", undo));
}

export function strikeButton(change) {
  const strike = () => (hasChange(change) ? change : strikeBehind(change));
  const made = button("", () => (strike() ? undoChange(strike()) : makeChange(change)), "strike");
  made.title = changeText(change);
  made.showReview = () => {
    made.ariaPressed = Boolean(strike());
    made.textContent = strike() ? "Restore" : "Strike";
  };
  made.showReview();
  return made;
}

export function focusReview() {
  byId("review").open = true;
  byId("review").querySelector("summary").focus();
}

export function showReview() {
  const changes = [...review.changes.values()].reverse();
  const open = graph.doubts.filter((node) => !isReviewed(node)).length;
  const doubts = graph.doubts.length ? `${counted(open, "doubt")} left, ` : "no doubts, ";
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

export function setUpReview() {
  loadReview();
  const { files } = graph.review;
  byId("review").open = getComputedStyle(byId("review")).position === "sticky";
  byId("command").textContent = `labelgraph build --recipe ${RECIPE_NAME}`;
  if (files.length) byId("needs").textContent = `Save the recipe beside ${files.join(", ")}.`;
  byId("download").onclick = downloadRecipe;
  byId("next").onclick = () => stepQueue(1);
  byId("previous").onclick = () => stepQueue(-1);
  addEventListener("reviewchanged", showReview);
  addEventListener("storage", () => {
    loadReview(); // another tab has changed it
    showReview();
  });
}
