// Offers commands, their arguments and files for the word before the caret. The focus stays in
// the box. The server makes the options, and is sent only that word.

import { fetchPartial } from "../fetching.js";
import { isComposing } from "../ime.js";

const LONGEST = 300;
const COMMAND = /^\/[^\s/]*(?: \S*)?$/;
const PATH = /(?<=^|[\s(])@(?:"[^"\n]*|[^\s"]*)$/;

export class Completion {
  #form;
  #box;
  #list;
  // What the options on show would replace. They are taken only while that is still there.
  #shownFor = null;
  #wanted = null;
  #isFetching = false;

  constructor(form) {
    this.#form = form;
    this.#box = form.elements.text;
    this.#list = form.querySelector("[role=listbox]");
    this.#box.addEventListener("input", () => this.#offer());
    this.#box.addEventListener("blur", () => this.#close());
    for (const moved of ["keyup", "click"]) {
      this.#box.addEventListener(moved, () => this.#word() === this.#wanted || this.#close());
    }
    form.addEventListener("submit", () => this.#close());
    // Captured, so that it comes before the composer's own Enter.
    form.addEventListener("keydown", (event) => this.#onKey(event), { capture: true });
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus.
    this.#list.addEventListener("click", ({ target }) => this.#take(target.closest("[role=option]")));
  }

  #word() {
    const { value, selectionStart, selectionEnd } = this.#box;
    if (selectionStart !== selectionEnd) return null;
    const before = value.slice(Math.max(selectionStart - LONGEST, 0), selectionStart);
    const found = PATH.exec(before) ?? (selectionStart <= LONGEST ? COMMAND.exec(before) : null);
    return found?.[0] ?? null;
  }

  async #offer() {
    this.#wanted = this.#word();
    if (this.#wanted === null) return this.#close();
    if (this.#isFetching) return;
    this.#isFetching = true;
    const typed = this.#wanted;
    const { address, session } = this.#list.dataset;
    const query = new URLSearchParams({ typed, session, agent: this.#form.elements.agent?.value ?? "" });
    const found = await fetchPartial(`${address}?${query}`).catch(() => null);
    this.#isFetching = false;
    if (typed === this.#wanted) this.#show([...(found?.children ?? [])], typed);
    else if (this.#wanted !== null) this.#offer();
  }

  #close() {
    this.#wanted = null;
    this.#show([], null);
  }

  #show(options, word) {
    this.#shownFor = word;
    this.#list.replaceChildren(...options);
    this.#list.hidden = !options.length;
    this.#list.scrollTop = 0;
    const count = options.length === 1 ? "1 suggestion" : `${options.length} suggestions`;
    this.#form.querySelector("[data-suggested]").textContent = options.length ? count : "";
    this.#select(this.#selected);
  }

  get #selected() {
    return this.#list.querySelector("[aria-selected=true]");
  }

  #select(option) {
    for (const other of this.#list.children) other.setAttribute("aria-selected", other === option);
    if (option) this.#box.setAttribute("aria-activedescendant", option.id);
    else this.#box.removeAttribute("aria-activedescendant");
    option?.scrollIntoView({ block: "nearest" });
  }

  #onKey(event) {
    const isModified = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
    if (this.#list.hidden || isModified || isComposing(event) || !this.#act(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** Returns whether the key was the list's. */
  #act(key) {
    const options = [...this.#list.children];
    const at = options.indexOf(this.#selected);
    if (key === "Enter") return this.#take(this.#selected);
    if (key === "Tab") this.#take(this.#selected ?? options[0]);
    else if (key === "ArrowDown") this.#select(options[(at + 1) % options.length]);
    else if (key === "ArrowUp") this.#select(options.at(Math.max(at, 0) - 1));
    else if (key === "Escape") this.#close();
    else return false;
    return true;
  }

  #take(option) {
    const word = this.#word();
    if (!option || word !== this.#shownFor) return false;
    const end = this.#box.selectionStart;
    this.#box.setRangeText(option.dataset.text, end - word.length, end, "end");
    this.#close();
    this.#box.dispatchEvent(new Event("input", { bubbles: true }));
    return true;
  }
}
