// A node's sense, and the choice of another. A compound name has a head synset, and then one for each modifier.
import { SENSE, chosenSynsets, makeChange } from "./changes.js";
import { aside, button, element, note } from "./elements.js";
import { doubtful, glossOf, graph, senseOf, wordsOf } from "./graph.js";
import { isQueueAt, isReviewed, stepQueue } from "./queue.js";

const NO_SENSE = "none";

const chooseSense = (node, synsets) => makeChange({ kind: SENSE, nodes: [node], synsets: synsets.join(" ") });

function presentSynsets(node) {
  const { synsets } = senseOf(node);
  return chosenSynsets(node)?.split(" ") ?? (synsets.length ? synsets : [NO_SENSE]);
}

function synsetText(synset, prefix = "") {
  const meaning = synset === NO_SENSE ? "no WordNet sense" : glossOf(synset);
  const synonyms = wordsOf(synset).includes(",") && aside(`(${wordsOf(synset)})`);
  return element("span", {}, prefix, element("b", {}, synset), ` ${meaning} `, synonyms);
}

function confidenceNote(node, sense) {
  if (!sense.synsets.length) return null;
  const mark = doubtful.has(node) && element("span", { className: "doubtful" }, "doubtful");
  return element("span", { className: "note" }, ` · confidence ${sense.confidence} `, mark);
}

function typedSense(onTyped) {
  const synset = String.raw`\S+\.[nvars]\.\d+`;
  return element("input", {
    type: "text",
    ariaLabel: "Another synset",
    placeholder: "Another, such as dog.n.01",
    title: "A synset, such as dog.n.01. To find one: labelgraph senses --search WORD",
    pattern: String.raw`\s*(${synset}\s*)+`,
    autocapitalize: "off",
    onchange: ({ target }) => target.value && target.reportValidity() && onTyped(target.value.trim().split(/\s+/)),
  });
}

function confirmSense(node) {
  chooseSense(node, presentSynsets(node));
  if (isQueueAt(node)) stepQueue(1);
}

function confirmText(node) {
  if (isQueueAt(node)) return "Confirm and go on";
  return isReviewed(node) ? "Confirmed ✓" : "Confirm";
}

// A radio button for each head, the present one first, and a box for each modifier.
function senseChoice(node, { synsets, alternatives }) {
  const heads = [...synsets.slice(0, 1), ...alternatives, NO_SENSE];
  const modifiers = synsets.slice(1);
  const radios = heads.map((value) => element("input", { type: "radio", name: "sense", value }));
  const boxes = modifiers.map((value) => element("input", { type: "checkbox", value }));
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const choose = (own) => chooseSense(node, own[0] === NO_SENSE ? own : [...new Set([...own, ...ticked()])]);
  const typedPart = () => presentSynsets(node).filter((synset, place) => place === 0 || !modifiers.includes(synset));
  for (const radio of radios) radio.onchange = () => choose([radio.value]);
  for (const box of boxes) box.onchange = () => choose(typedPart());
  const typed = typedSense(choose);
  const confirm = Object.assign(
    button("", () => confirmSense(node), "primary"),
    { id: "confirm" },
  );

  function showReview() {
    const present = presentSynsets(node);
    const own = typedPart().join(" ");
    for (const radio of radios) radio.checked = radio.value === own;
    for (const box of boxes) {
      box.disabled = own === NO_SENSE;
      box.checked = box.disabled || present.includes(box.value);
    }
    typed.value = heads.includes(own) ? "" : own;
    confirm.textContent = confirmText(node);
  }

  const parts = [
    ...radios.map((radio, place) =>
      element("label", {}, radio, synsetText(radio.value), element("kbd", {}, `${place + 1}`)),
    ),
    ...boxes.map((box) => element("label", { className: "modifier" }, box, synsetText(box.value, "with "))),
    element("p", { className: "actions" }, confirm, typed),
  ];
  return { parts, showReview };
}

function fixedSense(node, { synsets, alternatives }) {
  const [head = NO_SENSE, ...modifiers] = synsets;
  const why = "This graph's sources can't be read again. Set the sense with --senses when you build it.";
  return [
    element("p", {}, synsetText(head)),
    ...modifiers.map((modifier) => element("p", {}, synsetText(modifier, "with "))),
    ...alternatives.map((other) => note(synsetText(other, "alternative: "))),
    ...(doubtful.has(node) ? [note(why)] : []),
  ];
}

export function senseCard(node) {
  const sense = senseOf(node);
  if (!sense) return null;
  const title = element("p", {}, element("b", {}, "Sense"), confidenceNote(node, sense));
  const canChoose = node in graph.review.senseKeys;
  const { parts, showReview } = canChoose ? senseChoice(node, sense) : { parts: fixedSense(node, sense) };
  return element("fieldset", { id: "sense", ariaLabel: "Sense", showReview }, title, ...parts);
}
