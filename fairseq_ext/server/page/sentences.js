// The list of sentences: why each is doubtful, its terms and near matches, and its editor.

import { highlight, make, setScript } from "./elements.js";
import { say } from "./strings.js";

const DOUBTFUL_BELOW = 50; // per cent of confidence
const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * Flattens the reviews of lines into numbered sentences, each with the reasons to check it.
 * A line stays whole if it is among `whole`, or has a fault that lies in none of its sentences.
 */
export function listSentences(lines, whole) {
  const hasOwnFault = ({ confidence, sentences }) =>
    confidence < Math.min(1, ...sentences.map((sentence) => sentence.confidence));
  let number = 0;
  const parts = (line) => (whole.has(line.source) || hasOwnFault(line) ? [line] : line.sentences);
  return lines.flatMap((line) =>
    withDoubts(parts(line), line).map((sentence) => ({
      ...sentence,
      line,
      number: ++number,
      terms: line.terms.filter((term) => sentence.source.includes(term.source)),
      reasons: [
        ...(Math.round(100 * sentence.confidence) < DOUBTFUL_BELOW ? ["low_confidence"] : []),
        ...sentence.flags,
      ],
    })),
  );
}

/** Gives each sentence its `runs`: its translation's parts, every second one a word to check. */
function withDoubts(sentences, line) {
  // The server counts code points, and JavaScript counts UTF-16 units.
  const letters = Array.from(line.translation);
  const place = (count) => letters.slice(0, count).join("").length;
  const doubts = (line.origin === "memory" ? [] : (line.check ?? [])).map(({ start, end }) => [
    place(start),
    place(end),
  ]);
  let end = 0;
  return sentences.map((sentence) => {
    const start = line.translation.indexOf(sentence.translation, end);
    end = start + sentence.translation.length;
    const edges = [start, ...doubts.filter(([a, b]) => start <= a && b <= end).flat(), end];
    const runs = edges.slice(1).map((edge, index) => line.translation.slice(edges[index], edge));
    return { ...sentence, runs };
  });
}

/**
 * One row of the list. `view` has the `source` and `target` tags, the `draft` being edited and,
 * if the server keeps corrections, `edit(sentence, text)`, `save(sentence)` and `cancel(sentence)`.
 */
export function sentenceRow(sentence, view) {
  const isEdited = view.draft?.source === sentence.source && view.draft.number === sentence.number;
  const side = (runs, name) => {
    const terms = sentence.terms.map((term) => term[name]);
    const pieces = runs.flatMap((run, index) => {
      const parts = highlight(run, terms, (part) => make("mark.term", {}, part)).flatMap(dimTags);
      return index % 2 ? make("u.check", { title: say("checkWord") }, parts) : parts;
    });
    return setScript(make(`p.text.${name}`, {}, pieces), view[name]);
  };
  const row = make(
    "li.sentence",
    { id: `sentence-${sentence.number}`, tabIndex: -1 },
    make("span.number", {}, String(sentence.number)),
    side([sentence.source], "source"),
    isEdited ? editor(sentence, view) : side(sentence.runs, "target"),
    make(
      "div.verdict",
      {},
      sentence.origin === "memory" ? make("span.chip.memory", {}, say("memory")) : meter(sentence),
      view.edit &&
        !isEdited &&
        make(
          "button.correct",
          {
            ariaLabel: say("correctSentence", sentence.number),
            onclick: () => view.edit(sentence, sentence.translation),
          },
          say("correct"),
        ),
    ),
    notes(sentence, view),
    sentence.matches.map((match) => nearMatch(match, sentence, view)),
  );
  row.classList.toggle("doubtful", sentence.reasons.length > 0);
  return row;
}

/** Sets apart the tags that stand for a document's formatting. */
function dimTags(piece) {
  if (typeof piece !== "string") return piece;
  const parts = piece.split(/(<[gx] id="\d+"\/?>|<\/g>)/);
  return parts.map((part, index) => (index % 2 ? make("bdi.tag", { dir: "ltr" }, part) : part));
}

function meter({ confidence }) {
  return make(
    "span.confidence",
    { title: say("confidence") },
    make("meter", { value: confidence, ariaLabel: say("confidence") }),
    percent(confidence),
  );
}

function notes(sentence, view) {
  const { line } = sentence;
  const terms = new Map(sentence.terms.map((term) => [term.source, term.target]));
  const chips = [
    ...sentence.reasons.map((reason) => make("li.chip.reason", {}, say(reason))),
    ...[...terms].map(([source, target]) =>
      make(
        "li.chip.term",
        {},
        make("small", {}, say("term")),
        setScript(make("bdi", {}, source), view.source),
        "→",
        setScript(make("bdi", {}, target), view.target),
      ),
    ),
  ];
  if (line.quality !== undefined && sentence.origin !== "memory") {
    chips.push(make("li.chip", {}, say("quality", percent(line.quality))));
  }
  return chips.length > 0 && make("ul.notes", {}, chips);
}

/** A stored pair, with the words marked that the sentence doesn't have. */
function nearMatch(match, sentence, view) {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const words = (text) => Array.from(segmenter.segment(text), (word) => word.segment);
  const shared = new Set(words(sentence.source));
  const compared = words(match.source).map((word) =>
    shared.has(word) ? word : make("mark.different", {}, word),
  );
  return make(
    "div.match",
    {},
    setScript(make("p.text.source", {}, compared), view.source),
    setScript(make("p.text.target", {}, match.target), view.target),
    make(
      "div.verdict",
      {},
      make("span.similarity", {}, say("match", percent(match.similarity))),
      view.edit &&
        make("button.quiet", { onclick: () => view.edit(sentence, match.target) }, say("useMatch")),
    ),
  );
}

function editor(sentence, view) {
  const { draft } = view;
  const field = make("textarea.text", {
    value: draft.text,
    required: true,
    ariaLabel: say("correctSentence", sentence.number),
    oninput: () => (draft.text = field.value),
    onkeydown: (event) => {
      // An input method uses both keys itself. Safari shows that only by the key's code.
      if (event.isComposing || event.keyCode === 229) return;
      if (event.key === "Escape") view.cancel(sentence);
      if (event.key === "Enter") {
        event.preventDefault();
        field.form.requestSubmit();
      }
    },
  });
  const onsubmit = (event) => {
    event.preventDefault();
    view.save(sentence);
  };
  return make(
    "form.editor.target",
    { onsubmit },
    setScript(field, view.target, draft.text),
    draft.problem && make("p.notice.problem", { role: "alert" }, draft.problem),
    make(
      "div.actions",
      {},
      make("button.primary", {}, say("save")),
      make("button", { type: "button", onclick: () => view.cancel(sentence) }, say("cancel")),
      make("small", {}, say("keys")),
    ),
  );
}
