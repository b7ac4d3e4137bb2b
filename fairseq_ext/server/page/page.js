// The translation page: what it knows is in `state`, and `render` shows it.

import { call } from "./client.js";
import { highlight, make, setScript } from "./elements.js";
import { listSentences, sentenceRow } from "./sentences.js";
import { labelPage, languageName, say, switchInterface } from "./strings.js";

const PAUSE = 300; // milliseconds without typing, after which the text is sent
const ROWS = 200; // shown at first, and added by "Show more"
const $ = (id) => document.getElementById(id);

labelPage();
const [languages, settings] = await Promise.all([call("languages"), call("frontend/settings")]);
const language = (code) => languages.find((each) => each.code === code);
const formats = settings.supportedFilesFormat.join(" ");

const state = {
  source: settings.language.source.code,
  target: settings.language.target.code,
  file: null,
  download: null,
  lines: [],
  sentences: [],
  rows: ROWS,
  whole: new Set(), // lines that can't be corrected sentence by sentence
  draft: null, // the sentence being corrected, and the text typed so far
};
let underWay, timer;

async function translate() {
  clearTimeout(timer);
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  $("status").textContent = say("translating");
  document.body.ariaBusy = "true";
  let answer = { lines: [] };
  let problem = null;
  try {
    answer = await request(signal);
  } catch (error) {
    problem = error;
  }
  if (signal.aborted) return;
  report(problem);
  $("status").textContent = "";
  document.body.ariaBusy = "false";
  state.download = answer.translatedFileUrl;
  state.lines = answer.lines;
  state.sentences = listSentences(answer.lines, state.whole);
  renderResult();
}

async function request(signal) {
  const { source, target, file } = state;
  const q = $("source").value;
  if (file) {
    const isKnown = (suffix) => file.name.toLowerCase().endsWith(suffix);
    if (!settings.supportedFilesFormat.some(isKnown)) throw new Error(say("wrongFormat", formats));
    if (file.size > settings.fileMegabytes * 1e6) {
      throw new Error(say("tooLarge", settings.fileMegabytes));
    }
    return call("translate_file", { source, target, file, review: true }, signal);
  }
  if ([...q].length > settings.charLimit) {
    throw new Error(say("tooLong", settings.charLimit.toLocaleString()));
  }
  return q.trim() ? call("review", { source, target, q }, signal) : { lines: [] };
}

function report(error) {
  const needsKey = error?.status === 403 && settings.keyRequired;
  const wrongKey = sessionStorage.getItem("key") ? say("wrongKey") : "";
  $("problem").textContent = needsKey ? wrongKey : (error?.message ?? "");
  $("problem").hidden = !$("problem").textContent;
  if (needsKey) $("key-form").hidden = false;
}

// Correcting

function edit(sentence, text, problem) {
  state.draft = { source: sentence.source, number: sentence.number, text, problem };
  renderSentences();
  focusRow(sentence.number, "textarea");
}

function cancel(sentence) {
  state.draft = null;
  renderSentences();
  focusRow(sentence.number, ".correct");
}

async function save(sentence) {
  const { source, target, draft } = state;
  if (draft.isSaving) return;
  draft.isSaving = true;
  const s = draft.text.replace(/\s*[\t\n]\s*/g, " ").trim();
  try {
    await call("suggest", { source, target, q: sentence.source, s });
  } catch (error) {
    Object.assign(draft, { problem: error.message, isSaving: false });
    renderSentences();
    focusRow(sentence.number, "textarea");
    return;
  }
  if (state.draft === draft) state.draft = null;
  await translate();
  const line = state.lines.find((each) => each.source === sentence.line.source);
  if (line?.sentences.length > 1 && !line.translation.includes(s)) {
    editWholeLine(line, line.translation.replace(sentence.translation, () => s));
    return;
  }
  $("status").textContent = say("saved");
  if (!state.draft) focusRow(sentence.number, ".correct");
}

/** The memory isn't asked about part of a line that has tags, or part of a very long sentence. */
function editWholeLine(line, text) {
  state.whole.add(line.source);
  state.sentences = listSentences(state.lines, state.whole);
  renderResult();
  edit(state.sentences.find((sentence) => sentence.line === line), text, say("wholeLine"));
}

/** Focuses part of a sentence's row or, if the list no longer shows it, of the next one. */
function focusRow(number, selector) {
  const row = [...$("sentences").children].find((each) => +each.id.split("-")[1] >= number);
  (row?.querySelector(selector) ?? row ?? $("only-doubtful")).focus();
}

function reveal(sentence) {
  if (!getSelection().isCollapsed) return; // The reader is selecting text to copy.
  if (!sentence.reasons.length) $("only-doubtful").checked = false;
  state.rows = Math.max(state.rows, sentence.number);
  renderSentences();
  focusRow(sentence.number, ".correct");
}

// Showing

function render() {
  labelPage();
  const fill = (select, choices, chosen) => {
    const option = (each) => new Option(languageName(each), each.code, false, each.code === chosen);
    select.replaceChildren(...choices.map(option));
    select.disabled = choices.length < 2;
  };
  const sources = languages.filter((each) => each.targets.length);
  fill($("source-language"), sources, state.source);
  fill($("target-language"), language(state.source).targets.map(language), state.target);
  $("swap").hidden = !language(state.target).targets.includes(state.source);
  $("source").placeholder = say("prompt");
  $("formats").textContent = say("formats", formats);
  $("file-name").textContent = state.file?.name ?? "";
  $("file-card").hidden = $("download-card").hidden = !state.file;
  $("source").hidden = $("translation").hidden = $("count").hidden = !!state.file;
  renderSource();
  renderResult();
}

function renderSource() {
  const { value } = $("source");
  setScript($("source"), language(state.source).tag, value);
  $("count").textContent = value ? [...value].length.toLocaleString() : "";
}

function renderResult() {
  const byLine = new Map(state.lines.map((line) => [line, []]));
  for (const sentence of state.sentences) byLine.get(sentence.line).push(sentence);
  const shown = [...(state.file ? [] : byLine)].map(([line, sentences], index) => {
    const texts = sentences.map((sentence) => sentence.translation);
    const wrap = (text, which) => {
      const sentence = sentences[which];
      const title = sentence.reasons.map((reason) => say(reason)).join("\n");
      return make(title ? "mark.doubtful" : "span", { title, onclick: () => reveal(sentence) }, text);
    };
    return make("span", {}, index > 0 && "\n", highlight(line.translation, texts, wrap));
  });
  $("translation").replaceChildren(make("span", {}, shown));
  setScript($("translation"), language(state.target).tag);
  $("copy").hidden = !shown.length;
  $("download").hidden = !state.download;
  if (state.download) $("download").href = state.download;
  renderSentences();
}

function renderSentences() {
  const doubtful = state.sentences.filter((sentence) => sentence.reasons.length);
  const listed = $("only-doubtful").checked ? doubtful : state.sentences;
  const view = {
    source: language(state.source).tag,
    target: language(state.target).tag,
    draft: state.draft,
    ...(settings.suggestions && { edit, save, cancel }),
  };
  const wasTyping = document.activeElement.matches(".editor textarea");
  $("sentences").replaceChildren(...listed.slice(0, state.rows).map((s) => sentenceRow(s, view)));
  if (wasTyping) $("sentences").querySelector("textarea")?.focus();
  $("review").hidden = !state.sentences.length;
  $("formats").hidden = state.sentences.length > 0;
  $("summary").textContent = say("summary", doubtful.length, state.sentences.length);
  $("more").hidden = listed.length <= state.rows;
  $("no-memory").hidden = settings.suggestions;
}

// Events

/** Starts afresh with another direction or file. */
function change(changes) {
  const empty = { download: null, lines: [], sentences: [], rows: ROWS, draft: null };
  Object.assign(state, empty, changes);
  const { targets } = language(state.source);
  if (!targets.includes(state.target)) state.target = targets[0];
  render();
  translate();
}

const translation = () => state.lines.map((line) => line.translation).join("\n");

function onTyping(event) {
  renderSource();
  clearTimeout(timer);
  if (!event.isComposing) timer = setTimeout(translate, PAUSE);
}

$("source").addEventListener("input", onTyping);
$("source").addEventListener("compositionend", onTyping);
$("source").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) translate();
};
$("source-language").onchange = (event) => change({ source: event.target.value });
$("target-language").onchange = (event) => change({ target: event.target.value });
$("swap").onclick = () => {
  if (!state.file && state.lines.length) $("source").value = translation();
  change({ source: state.target, target: state.source });
};
$("open-file").onclick = () => $("file").click();
$("file").accept = settings.supportedFilesFormat.join();
$("file").onchange = ({ target }) => {
  if (target.files.length) change({ file: target.files[0] });
  target.value = ""; // so that the same file can be chosen again
};
$("close-file").onclick = () => {
  change({ file: null });
  $("source").focus();
};
$("copy").onclick = async () => {
  // Over plain HTTP, a page on another machine has no clipboard object.
  if (navigator.clipboard) await navigator.clipboard.writeText(translation());
  else {
    getSelection().selectAllChildren($("translation"));
    document.execCommand("copy");
  }
  $("status").textContent = say("copied");
};
$("only-doubtful").onchange = renderSentences;
$("more").onclick = () => {
  const next = +$("sentences").lastChild.id.split("-")[1] + 1;
  state.rows += ROWS;
  renderSentences();
  focusRow(next, ".correct");
};
$("interface").onclick = () => {
  switchInterface();
  render();
};
$("key-form").hidden = !settings.keyRequired || !!sessionStorage.getItem("key");
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", $("key").value.trim());
  $("key-form").hidden = true;
  $("source").focus();
  translate();
};

document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("drop").hidden = false;
};
$("drop").ondragleave = () => ($("drop").hidden = true);
document.ondrop = (event) => {
  const { files } = event.dataTransfer;
  $("drop").hidden = true;
  if (!files.length) return;
  event.preventDefault();
  if (files.length > 1) report(new Error(say("oneFile")));
  else change({ file: files[0] });
};

change({});
