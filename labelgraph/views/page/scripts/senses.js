// A node's sense, and the choice of another.
const NO_SENSE = "none";

const chooseSense = (node, synsets) => makeChange({ kind: SENSE, nodes: [node], synsets });

// The present sense comes first. An alternative replaces only the head of a compound.
function senseOptions({ synsets, gloss, alternatives }) {
  const option = (all, meaning) => ({ value: all.join(" "), title: all.join(" + "), words: wordsOf(all[0]), meaning });
  const others = alternatives.map((other) => option([...new Set([other, ...synsets.slice(1)])], glossOf(other)));
  const none = { value: NO_SENSE, title: NO_SENSE, meaning: "no WordNet sense" };
  return synsets.length ? [option(synsets, gloss), ...others, none] : [none];
}

function optionText({ title, words, meaning }) {
  return element("span", {}, element("b", {}, title), ` ${meaning} `, words?.includes(",") && aside(`(${words})`));
}

function confidenceNote(node, sense) {
  if (!sense.synsets.length) return null;
  const mark = doubtful.has(node) && element("span", { className: "doubtful" }, "doubtful");
  return element("span", { className: "note" }, ` · confidence ${sense.confidence} `, mark);
}

function typedSense(node) {
  const synset = String.raw`\S+\.[nvars]\.\d+`;
  return element("input", {
    type: "text",
    ariaLabel: "Another synset",
    placeholder: "Another, such as dog.n.01",
    title: "A synset, such as dog.n.01. To find one: labelgraph senses --search WORD",
    pattern: String.raw`\s*(${synset}\s*)+`,
    onchange: ({ target }) => target.value && target.reportValidity() && chooseSense(node, target.value.trim()),
  });
}

function senseChoice(node, options) {
  const radios = options.map(({ value }) => element("input", { type: "radio", name: "sense", value }));
  for (const radio of radios) radio.onchange = () => chooseSense(node, radio.value);
  const typed = typedSense(node);
  const current = () => chosenSynsets(node) ?? options[0].value;
  const isInQueue = () => graph.doubts[review.place] === node;
  const confirm = () => {
    chooseSense(node, current());
    if (isInQueue()) stepQueue(1);
  };
  const confirmButton = button("", confirm, "primary");
  const parts = [
    ...options.map((option, place) => element("label", {}, radios[place], optionText(option))),
    element("p", { className: "actions" }, confirmButton, typed),
  ];
  const showReview = () => {
    confirmButton.textContent = isInQueue() ? "Confirm and go on" : isReviewed(node) ? "Confirmed ✓" : "Confirm";
    for (const radio of radios) radio.checked = radio.value === current();
    typed.value = radios.some((radio) => radio.checked) ? "" : current();
  };
  showReview();
  return { parts, showReview };
}

function senseCard(node) {
  const sense = senseOf(node);
  if (!sense) return null;
  const options = senseOptions(sense);
  const title = element("p", {}, element("b", {}, "Sense"), confidenceNote(node, sense));
  const card = element("fieldset", { id: "sense", ariaLabel: "Sense" }, title);
  if (node in graph.review.senseKeys) {
    const { parts, showReview } = senseChoice(node, options);
    Object.assign(card, { showReview }).append(...parts);
    return card;
  }
  const [present, ...others] = options.slice(0, 1 + sense.alternatives.length).map(optionText);
  card.append(element("p", {}, present), ...others.map((other) => note("Or: ", other)));
  if (doubtful.has(node)) card.append(note("This graph's sources can't be read again. Set the sense with --senses when you build it."));
  return card;
}
