// Builds elements. Text only ever becomes text nodes, and is never parsed as HTML.

/** `make("p.hint", {id: "a"}, "text", child)`. Children that are false or null are left out. */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const MONGOLIAN = /\p{Script=Mongolian}/u;
const CYRILLIC = /\p{Script=Cyrillic}/u;
const RIGHT_TO_LEFT = /^(ug|ar|fa|ur|he)(?!.*-(Latn|Cyrl))\b|-Arab/;

/** Sets the language, direction and writing mode in which `node` shows `text`. */
export function setScript(node, tag, text = node.textContent) {
  const isTraditional = MONGOLIAN.test(text) || (tag === "mn-Mong" && !CYRILLIC.test(text));
  node.lang = tag;
  node.dir = RIGHT_TO_LEFT.test(tag) ? "rtl" : "ltr";
  node.classList.toggle("vertical", /^mn\b/.test(tag) && isTraditional);
  return node;
}

/** Cuts `text` into strings and nodes, with `wrap(part, index)` for each of `parts` in it. */
export function highlight(text, parts, wrap) {
  const places = [];
  let next = 0;
  parts.forEach((part, index) => {
    // Parts usually come in the text's order, but a translation may have moved its terms.
    const isFree = (at) => places.every(([start, end]) => at >= end || at + part.length <= start);
    let at = part ? text.indexOf(part, next) : -1;
    if (part && at < 0) at = text.indexOf(part);
    if (at < 0 || (at < next && !isFree(at))) return;
    places.push([at, at + part.length, index]);
    next = Math.max(next, at + part.length);
  });
  const pieces = [];
  let done = 0;
  for (const [start, end, index] of places.sort((a, b) => a[0] - b[0])) {
    pieces.push(text.slice(done, start), wrap(text.slice(start, end), index));
    done = end;
  }
  return [...pieces, text.slice(done)];
}
