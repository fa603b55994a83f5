// Answers on their way. A draft stays until the page shows what ended it, so no text blinks.

const ENDINGS = ["frame.ended", "turn.ended"];

export class Drafts {
  // Each is { frame, element, isOld, endedAt }. `endedAt` is the seq of the event that ended it.
  #all;
  #template = document.getElementById("new-draft").content.firstElementChild;

  constructor() {
    this.#all = [...document.querySelectorAll(".draft")].map((element) => ({
      frame: element.parentElement.id.replace("drafts-", ""),
      element,
    }));
  }

  addDelta({ type, frame, data }) {
    const draft = this.#open(frame) ?? this.#start(frame);
    if (draft.isOld) {
      for (const part of draft.element.querySelectorAll("[data-part]")) part.textContent = "";
      draft.isOld = false;
    }
    const part = draft.element.querySelector(`[data-part="${type.replace(".delta", "")}"]`);
    if (data.offset === 0 || !part.firstChild) part.textContent = data.text;
    else part.firstChild.appendData(data.text);
  }

  noteEvent({ type, frame, seq, data }) {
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
    this.#all = this.#all.filter((draft) => !(draft.endedAt <= seq));
    const known = new Set(this.#all.map((draft) => draft.element));
    for (const element of document.querySelectorAll(".draft")) {
      if (!known.has(element)) element.remove();
    }
    for (const draft of this.#all) this.#place(draft);
  }

  clear() {
    this.#all = [];
  }

  #open(frame) {
    return this.#all.find((draft) => draft.frame === frame && !draft.endedAt);
  }

  #start(frame) {
    const draft = { frame, element: this.#template.cloneNode(true) };
    this.#all.push(draft);
    this.#place(draft);
    return draft;
  }

  #drop(draft) {
    this.#all = this.#all.filter((other) => other !== draft);
    draft.element.remove();
  }

  #place({ frame, element }) {
    if (!element.isConnected) document.getElementById(`drafts-${frame}`)?.append(element);
  }
}
