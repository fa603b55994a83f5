// What running calls print. Its end is kept here, since it may come before the call's card does.

const KEPT_CHARACTERS = 32000;
const GAP = "\n[…]\n";

export class Outputs {
  // By call, { text, end }. As on the server, `end` counts code points.
  #all = new Map();

  addDelta({ data }) {
    const { text, end } = this.#all.get(data.call) ?? { text: "", end: 0 };
    const characters = [...data.text];
    const added = characters.slice(Math.max(end - data.offset, 0)).join("");
    this.#all.set(data.call, {
      text: (text + (data.offset > end ? GAP : "") + added).slice(-KEPT_CHARACTERS),
      end: Math.max(end, data.offset + characters.length),
    });
    this.#show(data.call);
  }

  noteEvent({ type, data }) {
    if (type === "call.ended" || type === "call.retrying") this.#all.delete(data.id);
  }

  /** The page may have gained the places of some. */
  settle() {
    for (const call of this.#all.keys()) this.#show(call);
  }

  #show(call) {
    const box = document.getElementById(`output-${call}`);
    const { text } = this.#all.get(call);
    if (!box || box.textContent === text) return;
    // Appending keeps the reader's selection.
    if (box.firstChild && text.startsWith(box.textContent)) {
      box.firstChild.appendData(text.slice(box.textContent.length));
    } else {
      box.textContent = text;
    }
  }
}
