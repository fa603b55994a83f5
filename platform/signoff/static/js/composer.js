// Enter sends. The text leaves the box only once the server has stored it.

import { Attachments } from "./attaching.js";
import { showAnswers } from "./commands/answers.js";
import { Completion } from "./commands/completion.js";
import { isComposing } from "./ime.js";
import { keepUnsent, readUnsent, watchUnsent } from "./unsent.js";

class Composer {
  #form;
  #box;
  #attachments;
  // The last attempt to send, { key, text, ids }, until it is known to have arrived. The same
  // message goes again under the same key, which the server acts on only once.
  #attempt = null;

  constructor(form) {
    this.#form = form;
    this.#box = form.elements.text;
    this.#attachments = new Attachments(form, () => this.#keep());
    new Completion(form);
    showAnswers(form);
    if (!this.#box.value) this.#restore();
    watchUnsent(this.#box.dataset.unsent, () => this.#restore());
    this.#box.addEventListener("input", () => this.#keep());
    this.#box.addEventListener("keydown", (event) => this.#sendOnEnter(event));
    const on = (type, handle) => form.addEventListener(type, (e) => e.detail.elt === form && handle(e));
    on("htmx:confirm", (event) => this.#awaitUploads(event));
    on("htmx:configRequest", ({ detail }) => this.#addKey(detail.formData));
    on("htmx:beforeOnLoad", ({ detail }) => {
      if (detail.xhr.status < 300) this.arrived(detail.requestConfig.formData.get("key"));
    });
  }

  /** The key of a message that may or may not have arrived. */
  get keyInDoubt() {
    const awaitsAnswer = this.#form.classList.contains("htmx-request");
    return (!awaitsAnswer && this.#attempt?.key) || "";
  }

  arrived(key) {
    if (!key || key !== this.#attempt?.key) return;
    const { text, ids } = this.#attempt;
    this.#attempt = null;
    // The reader may have typed on meanwhile.
    if (this.#box.value.startsWith(text)) this.#box.value = this.#box.value.slice(text.length);
    this.#attachments.forget(ids);
    this.#form.querySelector("[data-error]").textContent = "";
    this.#form.dispatchEvent(new Event("signoff:sent", { bubbles: true }));
  }

  #sendOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    if (this.#box.value.trim() || this.#attachments.any) this.#form.requestSubmit();
  }

  /** A message waits for its uploads, and stays in the box if one of them fails. */
  async #awaitUploads(event) {
    if (!this.#attachments.busy) return;
    event.preventDefault();
    const { submitter } = event.detail.triggeringEvent;
    if (await this.#attachments.settled()) this.#form.requestSubmit(submitter?.isConnected ? submitter : null);
  }

  #addKey(data) {
    const text = this.#box.value;
    const ids = data.getAll("attachments");
    if (this.#attempt?.text !== text || String(this.#attempt.ids) !== String(ids)) {
      // Plain http has no `crypto.randomUUID`.
      this.#attempt = { key: crypto.getRandomValues(new Uint32Array(4)).join("-"), text, ids };
    }
    data.set("key", this.#attempt.key);
    this.#keep();
  }

  #keep() {
    const message = { text: this.#box.value, files: this.#attachments.ready };
    const isEmpty = !message.text && !message.files.length;
    if (isEmpty) this.#attempt = null;
    keepUnsent(this.#box.dataset.unsent, isEmpty ? null : { ...message, attempt: this.#attempt });
  }

  #restore() {
    const { text = "", files = [], attempt = null } = readUnsent(this.#box.dataset.unsent) ?? {};
    this.#box.value = text;
    this.#attempt = attempt;
    this.#attachments.restore(files);
  }
}

const form = document.querySelector("[data-composer]");
export const composer = form && new Composer(form);
