// Answers on their way. A draft stays until the page shows what ended it, so no text blinks.

import { morphFrom } from "./morph.js";

const ENDINGS = ["frame.ended", "turn.ended"];
const PARTS = [".reasoning", ".prose"];

export class Drafts {
  // Each is { frame, element, after, finishedNodes, isOld, isStored, endedAt }. It began after the
  // event `after`, and `endedAt` is the seq of the one that ended it.
  #all;
  #heardSeq;
  #template = document.getElementById("new-draft").content.firstElementChild;

  constructor(seq) {
    this.#heardSeq = seq;
    this.#all = [...document.querySelectorAll(".draft")].map((element) => ({
      frame: element.parentElement.id.replace("drafts-", ""),
      element,
      after: seq,
    }));
  }

  addDelta({ type, frame, data }) {
    const draft = this.#open(frame) ?? this.#start(frame);
    const [reasoning, text] = draft.element.querySelectorAll("[data-part]");
    if (draft.isOld) (type === "text.html" ? reasoning : text).replaceChildren();
    draft.isOld = false;
    if (type === "text.html") showHtml(draft, text, data);
    else if (data.offset === 0 || !reasoning.firstChild) reasoning.textContent = data.text;
    else reasoning.firstChild.appendData(data.text);
  }

  noteEvent({ type, frame, seq, data }) {
    this.#heardSeq = seq;
    const answered = type === "message.added" && data.role === "assistant";
    const draft = this.#open(frame);
    if (!draft) return;
    if (type === "model.retrying") this.#drop(draft);
    else if (answered || ENDINGS.includes(type)) draft.endedAt = seq;
  }

  /** A new connection sends each draft from its start, and it may be of another attempt. */
  expectAfresh() {
    for (const draft of this.#all) draft.isOld = true;
  }

  /** The page is now right up to `seq`, and may have gained the places of some drafts. */
  settle(seq) {
    for (const draft of this.#all) this.#giveWay(draft);
    this.#all = this.#all.filter((draft) => !(draft.endedAt <= seq));
    const shown = this.#all.filter((draft) => !draft.isStored);
    for (const element of document.querySelectorAll(".draft")) {
      if (!shown.some((draft) => draft.element === element)) element.remove();
    }
    for (const draft of shown) this.#place(draft);
  }

  #open(frame) {
    return this.#all.find((draft) => draft.frame === frame && !draft.endedAt);
  }

  #start(frame) {
    const draft = { frame, element: this.#template.cloneNode(true), after: this.#heardSeq };
    this.#all.push(draft);
    draft.isStored = Boolean(storedMessage(draft));
    if (!draft.isStored) this.#place(draft);
    return draft;
  }

  /** The page may have the message before the socket has told of it. */
  #giveWay(draft) {
    const stored = !draft.isStored && storedMessage(draft);
    if (!stored) return;
    draft.isStored = true;
    for (const part of PARTS) handOver(draft.element.querySelector(part), stored.querySelector(part));
  }

  #drop(draft) {
    this.#all = this.#all.filter((other) => other !== draft);
    draft.element.remove();
  }

  #place({ frame, element }) {
    if (!element.isConnected) document.getElementById(`drafts-${frame}`)?.append(element);
  }
}

/** The server has sanitised this HTML, as it does a stored message's. */
function showHtml(draft, prose, { is_new, finished, rest }) {
  const start = is_new ? 0 : draft.finishedNodes;
  const template = document.createElement("template");
  template.innerHTML = finished;
  draft.finishedNodes = start + template.content.childNodes.length;
  const last = document.createElement("template");
  last.innerHTML = rest;
  template.content.append(last.content);
  morphFrom(prose, start, template.content);
}

function storedMessage({ frame, after }) {
  let item = document.getElementById(`items-${frame}`)?.lastElementChild;
  let found = null;
  for (; Number(item?.dataset.order) > after; item = item.previousElementSibling) {
    if (item.querySelector(":scope > :is(.reasoning, .answer)")) found = item;
  }
  return found;
}

/** Carry what the reader has done to `from` over to `to`, which has the same nodes or more. */
function handOver(from, to) {
  if (!to) return;
  const twin = (node) => {
    if (node === from) return to;
    return twin(node.parentNode)?.childNodes[[...node.parentNode.childNodes].indexOf(node)];
  };
  if (from.open) to.open = true;
  for (const box of from.querySelectorAll("pre, table")) twin(box)?.scrollTo?.(box.scrollLeft, 0);
  const selection = getSelection();
  const moved = (node, offset) => {
    const there = from.contains(node) ? twin(node) : node;
    return [there, Math.min(offset, there?.length ?? there?.childNodes.length)];
  };
  const anchor = moved(selection.anchorNode, selection.anchorOffset);
  const focus = moved(selection.focusNode, selection.focusOffset);
  if (from.contains(document.activeElement)) twin(document.activeElement)?.focus?.({ preventScroll: true });
  if ((to.contains(anchor[0]) || to.contains(focus[0])) && anchor[0] && focus[0]) {
    selection.setBaseAndExtent(...anchor, ...focus);
  }
}
