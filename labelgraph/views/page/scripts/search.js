// The search box and its list of matches.
import { openNode } from "./address.js";
import { aside, byId, counted, element } from "./elements.js";
import { graph, layerName, pathTo, senseOf, wordsOf } from "./graph.js";
import { prepareSearch, rankedMatches } from "./ranking.js";

const MOST_MATCHES = 50;
let matches = [];
let activeMatch = 0;

function matchRow(node, place) {
  const where = [
    layerName(node),
    ...pathTo(node)
      .slice(-1)
      .map((parent) => `under ${graph.names[parent]}`),
  ];
  const sense = senseOf(node);
  const synonyms = wordsOf(sense?.synsets[0]);
  const meaning = [synonyms !== graph.plainNames[node] && synonyms, sense?.gloss].filter(Boolean).join(": ");
  return element(
    "li",
    { id: `match-${place}`, role: "option", onclick: () => openMatch(node) },
    element("b", {}, graph.names[node]),
    aside(` · ${where.join(", ")}`),
    meaning && element("div", { className: "note" }, meaning),
  );
}

function showMatches() {
  const query = byId("search").value.trim();
  const found = query ? rankedMatches(query) : [];
  matches = found.slice(0, MOST_MATCHES);
  byId("results").replaceChildren(...matches.map(matchRow));
  const part = found.length > matches.length ? `The best ${matches.length} of ` : "";
  byId("matches").textContent = found.length
    ? part + counted(found.length, "match", "matches")
    : `Nothing matches “${query}”.`;
  setMatchesOpen(Boolean(query));
  activateMatch(0);
}

function setMatchesOpen(isOpen) {
  byId("found").hidden = !isOpen;
  byId("search").ariaExpanded = isOpen;
}

function activateMatch(place) {
  activeMatch = Math.max(0, Math.min(place, matches.length - 1));
  const rows = [...byId("results").children];
  rows.forEach((row, own) => (row.ariaSelected = own === activeMatch));
  rows[activeMatch]?.scrollIntoView({ block: "nearest" });
  byId("search").setAttribute("aria-activedescendant", rows[activeMatch]?.id ?? "");
}

function closeSearch() {
  byId("search").value = "";
  byId("view").focus({ preventScroll: true });
}

function openMatch(node) {
  closeSearch();
  openNode(node);
}

function onSearchKey(event) {
  const action = {
    ArrowDown: () => activateMatch(activeMatch + 1),
    ArrowUp: () => activateMatch(activeMatch - 1),
    Enter: () => matches.length && openMatch(matches[activeMatch]),
    Escape: closeSearch,
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
}

export function setUpSearch() {
  const search = byId("search");
  search.oninput = showMatches;
  search.onkeydown = onSearchKey;
  search.onblur = () => setMatchesOpen(false);
  search.onfocus = () => {
    showMatches();
    setTimeout(prepareSearch); // while the reader reaches for the first key
  };
  byId("found").onmousedown = (event) => event.preventDefault(); // keeps the list open until the click
}
