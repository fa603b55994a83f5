// Files for the next message. Each is uploaded at once, and its chip then holds its id.

import { explain } from "./explaining.js";
import { nameMember } from "./member.js";

function inUnits(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${+(bytes / 1024 ** power).toFixed(1)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

export class Attachments {
  #form;
  #picker;
  #list;
  #uploads = new Set();
  #onChange;
  // By chip, { id, name, note, isImage } once its file is on the server.
  #files = new WeakMap();

  constructor(form, onChange) {
    this.#form = form;
    this.#onChange = onChange;
    this.#picker = form.querySelector("[data-picker]");
    this.#list = form.querySelector("[data-chips]");
    form.querySelector("[data-attach]").addEventListener("click", () => this.#picker.click());
    this.#picker.addEventListener("change", () => {
      this.#addAll(this.#picker.files);
      this.#picker.value = "";
    });
    form.elements.text.addEventListener("paste", (event) => this.#paste(event));
    this.#takeDrops();
  }

  get any() {
    return this.#list.querySelector(".chip:not([data-state=failed])") !== null;
  }

  get busy() {
    return this.#uploads.size > 0;
  }

  get ready() {
    return [...this.#list.children].map((chip) => this.#files.get(chip)).filter(Boolean);
  }

  /** Show these as the files that are ready, as `ready` listed them before. */
  restore(files) {
    for (const chip of this.#list.querySelectorAll("[data-state=ready]")) chip.remove();
    for (const file of files) this.#makeReady(this.#newChip(file.name), file);
    this.#form.elements.text.required = !this.any;
  }

  /** Wait for the uploads, also for those that start meanwhile. False if one failed. */
  async settled() {
    let fine = true;
    while (fine && this.busy) fine = (await Promise.all(this.#uploads)).every(Boolean);
    return fine;
  }

  /** These went with a message. */
  forget(ids) {
    for (const chip of [...this.#list.children]) {
      const id = chip.querySelector("input")?.value;
      if (ids.includes(id) || chip.dataset.state === "failed") chip.remove();
    }
    this.#changed();
  }

  #paste(event) {
    const { files, types } = event.clipboardData;
    // Cells copied from a spreadsheet come as text, and as a picture of themselves.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    this.#addAll(files);
  }

  #takeDrops() {
    const mark = (on) => this.#form.toggleAttribute("data-dropping", on);
    document.addEventListener("dragover", (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      mark(true);
    });
    document.addEventListener("dragleave", (event) => event.relatedTarget || mark(false));
    document.addEventListener("drop", (event) => {
      mark(false);
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      this.#addAll(event.dataTransfer.files);
    });
  }

  #addAll(files) {
    for (const file of files) this.#add(file);
    this.#form.elements.text.focus();
  }

  #add(file) {
    const refusal = this.#refusal(file);
    const xhr = new XMLHttpRequest();
    const chip = this.#newChip(file.name, xhr);
    if (refusal) return this.#fail(chip, refusal);
    const upload = this.#upload(file, chip, xhr).finally(() => this.#uploads.delete(upload));
    this.#uploads.add(upload);
    this.#changed();
  }

  #newChip(name, xhr) {
    const chip = this.#form.querySelector("[data-chip]").content.firstElementChild.cloneNode(true);
    const remove = chip.querySelector("[data-remove]");
    chip.querySelector("[data-name]").textContent = name;
    remove.ariaLabel = `Remove ${name}`;
    remove.addEventListener("click", () => this.#remove(chip, xhr));
    return this.#list.appendChild(chip);
  }

  #refusal(file) {
    const { mostBytes, mostFiles } = this.#picker.dataset;
    if (file.size > mostBytes) {
      return `A file may be at most ${inUnits(mostBytes)}.`;
    }
    const count = this.#list.querySelectorAll(".chip:not([data-state=failed])").length;
    return count >= mostFiles ? `A message may have at most ${mostFiles} attachments.` : "";
  }

  async #upload(file, chip, xhr) {
    const body = new FormData();
    body.append("file", file);
    xhr.upload.addEventListener("progress", ({ loaded, total }) => {
      chip.querySelector("progress").value = loaded / total;
    });
    await this.#send(xhr, "POST", this.#picker.dataset.address, body);
    if (xhr.status !== 201) {
      const lost = "It could not be read, or the server did not answer. Attach it again.";
      this.#fail(chip, xhr.status ? explain(xhr).replace(`${file.name} `, "It ") : lost);
      return false;
    }
    const { id, image, notice } = JSON.parse(xhr.responseText);
    this.#makeReady(chip, { id, name: file.name, note: notice ?? inUnits(file.size), isImage: Boolean(image) });
    this.#changed();
    return true;
  }

  #makeReady(chip, file) {
    const { id, note, isImage } = file;
    this.#files.set(chip, file);
    const field = { type: "hidden", name: "attachments", value: id };
    chip.append(Object.assign(document.createElement("input"), field));
    if (isImage) {
      const src = `${this.#picker.dataset.address}/${id}/image`;
      chip.firstElementChild.replaceChildren(Object.assign(new Image(), { src, alt: "" }));
    }
    chip.dataset.state = "ready";
    chip.querySelector("[data-note]").textContent = note;
  }

  #remove(chip, xhr) {
    xhr?.abort();
    const id = chip.querySelector("input")?.value;
    if (id) this.#send(new XMLHttpRequest(), "DELETE", `${this.#picker.dataset.address}/${id}`);
    chip.remove();
    this.#changed();
    this.#form.elements.text.focus();
  }

  #send(xhr, method, address, body) {
    xhr.open(method, address);
    xhr.setRequestHeader("X-CSRFToken", this.#form.elements.csrfmiddlewaretoken.value);
    nameMember(xhr);
    xhr.send(body);
    return new Promise((resolve) => xhr.addEventListener("loadend", resolve));
  }

  #fail(chip, note) {
    chip.dataset.state = "failed";
    chip.querySelector("[data-note]").textContent = note;
    this.#changed();
  }

  #changed() {
    this.#form.elements.text.required = !this.any;
    this.#onChange();
  }
}
