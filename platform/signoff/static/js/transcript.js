// Puts rendered parts where they belong. Applying one twice does no harm.

import { morph, morphChildren } from "./morph.js";

export function applyParts(parts) {
  const wanted = new Set([...parts.children].map((part) => part.id));
  for (const old of [...(document.getElementById(parts.dataset.replaces)?.children ?? [])]) {
    if (!wanted.has(old.id)) old.remove();
  }
  for (const part of [...parts.children]) {
    const present = document.getElementById(part.id);
    // An item that has only changed comes without its place, which its own attributes hold.
    if (present?.matches(".item")) morphChildren(present, part);
    else if (present) morph(present, part);
    else if (part.dataset.list) insert(part);
  }
}

/** Put earlier items in place of the button that asked for them, without moving the rest. */
export function applyEarlier(parts, button, scroller) {
  const anchor = button.nextElementSibling;
  const top = anchor?.getBoundingClientRect().top;
  const items = [...parts.querySelectorAll(":scope > .item")];
  const wasFocused = document.activeElement === button;
  for (const item of items) item.ariaLive = "off"; // They are not news.
  button.remove();
  applyParts(parts);
  if (wasFocused && items.length) Object.assign(items.at(-1), { tabIndex: -1 }).focus({ preventScroll: true });
  if (anchor) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
}

function insert(item) {
  const list = document.getElementById(item.dataset.list);
  if (!list) return; // Its sub-agent is in a part that is not loaded.
  let previous = list.lastElementChild;
  while (previous && Number(previous.dataset.order) > Number(item.dataset.order)) {
    previous = previous.previousElementSibling;
  }
  if (previous) previous.after(item);
  else list.prepend(item);
  htmx.process(item);
}
