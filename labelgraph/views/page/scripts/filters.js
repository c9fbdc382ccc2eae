// Which edges are shown. The controls write to the address, and are set from it.
import { address, replaceAddress } from "./address.js";
import { button, byId, counted, element, note, number } from "./elements.js";
import { allEdges, edges, graph } from "./graph.js";

const NO_FILTERS = { positive: null, negative: null, reason: null, score: null };
export let passes = () => true;

export const areFiltersOn = () => Object.keys(NO_FILTERS).some((name) => address.has(name));
const resetFilters = () => replaceAddress(NO_FILTERS);

export function applyFilters() {
  const showsPositive = address.get("positive") !== "no";
  const showsNegative = address.get("negative") !== "no";
  const reason = address.get("reason") ?? "";
  const leastScore = Number(address.get("score") ?? -Infinity);
  const least = graph.scores.filter((score) => Number(score) < leastScore).length;
  passes = (edge) =>
    (edges.sign[edge] > 0 ? showsPositive : showsNegative) &&
    edges.score[edge] >= least &&
    (!reason || graph.wording.reasons[edges.reason[edge]] === reason);

  byId("positive").checked = showsPositive;
  byId("negative").checked = showsNegative;
  byId("reason").value = reason;
  byId("score").value = least;
  byId("least").value = byId("score").ariaValueText = address.get("score") ?? graph.scores[0] ?? "";
  byId("clear").disabled = !areFiltersOn();
  const part = areFiltersOn() ? `${number(allEdges.filter(passes).length)} of ` : "";
  byId("count").textContent = part + counted(allEdges.length, "edge");
}

export function hiddenNote(count, noun) {
  if (!count) return null;
  return note(`The filters hide ${counted(count, noun)}. `, button("Reset filters", resetFilters));
}

export function setUpFilters() {
  for (const code of new Set(edges.reason)) byId("reason").append(element("option", {}, graph.wording.reasons[code]));
  byId("score").max = graph.scores.length - 1;
  byId("score").disabled = graph.scores.length < 2;
  byId("clear").onclick = resetFilters;
  for (const sign of ["positive", "negative"]) {
    byId(sign).onchange = ({ target }) => replaceAddress({ [sign]: target.checked ? null : "no" });
  }
  byId("reason").onchange = ({ target }) => replaceAddress({ reason: target.value || null });
  // Browsers limit how often the address may change, so a drag takes effect when it ends.
  byId("score").oninput = ({ target }) => (byId("least").value = graph.scores[target.value]);
  byId("score").onchange = ({ target }) =>
    replaceAddress({ score: target.value > 0 ? graph.scores[target.value] : null });
}
