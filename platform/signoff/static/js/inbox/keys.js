// The inbox's shortcuts. None of them decides anything: Enter on a button does.

import { aimAt } from "./deciding.js";
import { backToList, currentRow, detail, isVisible, list, open, openCard, step } from "./panes.js";
import { startReview, tickedCount, untickAll } from "./ticking.js";

const OFF = "signoff:shortcuts-off";
const TYPED_INTO = 'textarea, select, input:not([type="checkbox"], [type="radio"])';
const sheet = document.getElementById("shortcuts");
const enabled = document.getElementById("use-shortcuts");
const onCard = (selector) => (isVisible(detail) ? openCard()?.querySelector(selector) : null);

// Those that a person can turn off, as speech input would set them off (WCAG 2.1.4).
const CHARACTERS = {
  j: next,
  k: () => step(-1),
  o: () => currentRow() && open(currentRow(), { focus: "card" }),
  a: () => (tickedCount() ? startReview() : aimAt("approve")),
  r: () => (tickedCount() ? startReview() : aimAt("reject")),
  n: () => onCard('form :is(textarea, select, input:not([type="hidden"], [type="checkbox"]))')?.focus(),
  e: () => onCard("[data-edit]")?.click(),
  x: () => currentRow()?.querySelector('[name="ticked"]')?.click(),
  "/": search,
  "?": () => sheet.showModal(),
};
// In a card, the arrows scroll it.
const OUTSIDE_CARDS = { ArrowDown: next, ArrowUp: CHARACTERS.k };
const MAY_BE_HELD = [next, CHARACTERS.k];

function next({ repeat }) {
  if (!step(1) && !repeat) list.querySelector('[rel="next"]')?.click();
}

function search() {
  if (!isVisible(list)) return;
  document.getElementById("inbox-search").focus();
  document.getElementById("inbox-search").select();
}

function leave({ target }) {
  if (detail.contains(target) && target.matches(`${TYPED_INTO}, form *`)) openCard().focus();
  else if (tickedCount() && isVisible(list) && !target.matches(TYPED_INTO)) untickAll();
  else backToList();
}

function actionFor({ key, target }) {
  if (key === "Escape") return leave;
  if (target.matches(TYPED_INTO)) return null;
  if (key.length === 1) return enabled.checked && CHARACTERS[key.toLowerCase()];
  const isIdle = target.matches("body, main");
  if (key === "Enter") return isIdle && CHARACTERS.o;
  return (isIdle || list.contains(target)) && OUTSIDE_CARDS[key];
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open], :popover-open")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || MAY_BE_HELD.includes(action)) action(event);
});

document.getElementById("show-shortcuts").addEventListener("click", () => sheet.showModal());
enabled.addEventListener("change", () => localStorage.setItem(OFF, enabled.checked ? "" : "yes"));
enabled.checked = !localStorage.getItem(OFF);
