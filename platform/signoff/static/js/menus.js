// A `.menu` is a popover that opens at its button. A session's is fetched as it is asked for,
// with the dialogs that it leads to.

import { expectToLeave, fetchPartial } from "./fetching.js";
import { showChange } from "./sessions.js";

const GAP_PX = 4;
let opener = null;
let parts = [];

function placeAt(menu, button) {
  const at = button.getBoundingClientRect();
  const within = (wanted, room) => Math.max(GAP_PX, Math.min(wanted, room - GAP_PX));
  const fitsBelow = at.bottom + menu.offsetHeight + 2 * GAP_PX < innerHeight;
  const top = fitsBelow ? at.bottom + GAP_PX : at.top - menu.offsetHeight - GAP_PX;
  menu.style.left = `${within(at.left, innerWidth - menu.offsetWidth)}px`;
  menu.style.top = `${within(top, innerHeight - menu.offsetHeight)}px`;
}

async function openSessionMenu(button) {
  const current = document.getElementById("sessions")?.dataset.current ?? "";
  const fetched = await fetchPartial(`${button.dataset.sessionMenu}?current=${current}`);
  for (const part of parts) part.remove();
  parts = [...fetched.children];
  opener = button;
  const [menu, ...dialogs] = parts;
  // Inside the drawer, or opening it would close that. A dialog must outlast the drawer.
  (button.closest(".sidebar") ?? document.body).append(menu);
  document.body.append(...dialogs);
  for (const part of parts) htmx.process(part);
  for (const dialog of dialogs) dialog.addEventListener("close", () => button.focus());
  button.focus();
  menu.showPopover();
  placeAt(menu, button);
}

let wasOpenFor = null;
document.addEventListener("pointerdown", () => {
  wasOpenFor = parts[0]?.matches(":popover-open") ? opener : null;
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  const hasJustClosed = control === wasOpenFor;
  wasOpenFor = null;
  if (!control) return;
  const { sessionMenu, opens, closes } = control.dataset;
  const popover = control.popoverTargetElement;
  if (sessionMenu && !hasJustClosed) {
    openSessionMenu(control).catch(() => {
      document.getElementById("page-error").textContent = "The menu could not be loaded. Try again.";
    });
  } else if (popover?.matches(".menu")) {
    event.preventDefault();
    if (popover.togglePopover()) placeAt(popover, control);
  } else if (control.closest(".menu:popover-open") && control.type !== "submit") {
    control.closest(".menu").hidePopover();
    const dialog = opens && document.getElementById(opens);
    dialog?.showModal();
    dialog?.querySelector("[name=title]")?.select();
  } else if (closes !== undefined) {
    control.closest("dialog.prompt")?.close();
  }
});

document.addEventListener("keydown", (event) => {
  const menu = event.target.closest?.(".menu");
  if (!menu) return;
  const items = [...menu.querySelectorAll(".nav-item")];
  const at = items.indexOf(event.target);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  items.at(next % items.length).focus();
});

document.addEventListener("focusin", ({ target }) => {
  const menu = document.querySelector(".menu:popover-open");
  const isItsButton = target.popoverTargetElement === menu || target === opener;
  if (menu && !menu.contains(target) && !isItsButton) menu.hidePopover();
});

document.addEventListener("htmx:beforeRequest", ({ detail: { elt: form, xhr } }) => {
  // No sooner: htmx forgets which button was pressed once that has lost the focus.
  if (form.matches(".menu:popover-open")) form.hidePopover();
  if (!form.matches("[data-session-form]")) return;
  const leaves = Boolean(form.elements.leave);
  if (leaves) expectToLeave(true);
  xhr.addEventListener("loadend", () => {
    const worked = xhr.status >= 200 && xhr.status < 300;
    if (leaves && !worked) expectToLeave(false);
    if (!worked) return;
    form.closest("dialog")?.close();
    showChange();
  });
});
