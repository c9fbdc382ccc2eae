// Finding nodes by name, id, synonym or sense, best match first.
import { allNodes, columnOf, glossOf, graph, senseOf, wordsOf } from "./graph.js";

let searchIndex = null;

// "BasketballDunk" and "Pokémon" become " basketball dunk " and " pokemon ". The spaces mark the ends of words.
function folded(text) {
  const unaccented = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  const words = unaccented.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return ` ${words.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim()} `;
}

const joined = (words) => words.replaceAll(" ", "");

function indexEntry(node) {
  const sense = senseOf(node);
  const written = graph.plainNames[node];
  const name = folded(written);
  const synsets = sense?.synsets ?? [];
  const synonyms = folded(synsets.map(wordsOf).join(" "));
  const codes = [graph.keys[node], graph.names[node], graph.ids[node] ?? "", ...synsets];
  const otherNames = [...written.split(","), ...wordsOf(synsets[0]).split(",")];
  return {
    written,
    lower: written.toLowerCase(),
    name,
    letters: joined(name),
    otherNames: otherNames.map((other) => joined(folded(other))),
    codes: codes.join("\n").toLowerCase(),
    words: name + synonyms,
    everything: name + synonyms + folded(synsets.map(glossOf).join(" ")),
  };
}

export function prepareSearch() {
  searchIndex ??= allNodes.map(indexEntry);
}

// The ways to match, from best to worst.
function matchTests(query) {
  const lower = query.toLowerCase();
  const letters = joined(folded(query));
  const words = folded(query).trim().split(" ");
  const isCode = (entry) => entry.codes.includes(lower) && entry.codes.split("\n").includes(lower);
  const holdsText = (entry) => entry.codes.includes(lower);
  const exact = [(entry) => entry.written === query, (entry) => entry.lower === lower];
  if (!letters) return [...exact, holdsText];
  const wholeWords = words.map((word) => ` ${word} `);
  const wordStarts = words.map((word) => ` ${word}`);
  const holdsAll = (field, parts) => (entry) => parts.every((part) => entry[field].includes(part));
  return [
    ...exact,
    (entry) => entry.letters === letters,
    isCode,
    (entry) => entry.otherNames.includes(letters),
    holdsAll("name", wholeWords),
    holdsAll("name", wordStarts),
    holdsAll("words", wordStarts),
    (entry) => entry.letters.includes(letters),
    holdsAll("everything", wholeWords),
    holdsAll("everything", wordStarts),
    holdsText,
  ];
}

export function rankedMatches(query) {
  prepareSearch();
  const tests = matchTests(query);
  const ranks = searchIndex.map((entry) => tests.findIndex((test) => test(entry)));
  const length = (node) => searchIndex[node].letters.length;
  const isBefore = (a, b) => ranks[a] - ranks[b] || columnOf.has(b) - columnOf.has(a) || length(a) - length(b);
  return allNodes.filter((node) => ranks[node] >= 0).sort(isBefore);
}
