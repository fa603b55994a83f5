// A note or an answer that was typed into a card outlasts a reload, in the chat and in the inbox.

import { memberId } from "./member.js";
import { keepUnsent, readUnsent } from "./unsent.js";

const NOTE = "[data-request] form [data-note]";
const nameOf = (inCard) => `${memberId}:request:${inCard.closest("[data-request]").dataset.request}`;
const restored = new WeakSet();

export function restoreNotes() {
  for (const field of document.querySelectorAll(NOTE)) {
    if (!restored.has(field)) field.value ||= readUnsent(nameOf(field))?.text ?? "";
    restored.add(field);
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(NOTE)) keepUnsent(nameOf(target), target.value ? { text: target.value } : null);
});

// The name is found now: a live update may take the form off the page before the answer comes.
document.addEventListener("htmx:beforeRequest", ({ detail: { elt, xhr } }) => {
  if (!elt.matches("[data-request] form")) return;
  const name = nameOf(elt);
  xhr.addEventListener("load", () => xhr.status === 204 && keepUnsent(name, null));
});

restoreNotes();
