// A decision on the open request: it is never an accident, and the next request follows it.

import { detail, focusCard, isVisible, open, openCard, openRow, rows } from "./panes.js";
import { forgetText } from "./unsent.js";

const status = document.getElementById("last-decision");
const DONE = { approve: "You approved", reject: "You rejected" };

// request-form.css has a new button ignore the pointer for a moment. This does so for the keyboard.
document.addEventListener(
  "submit",
  (event) => {
    if (!event.submitter?.getAnimations().some((each) => each.animationName === "not-yet")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// A key that is still down from the last step presses nothing.
document.addEventListener("keydown", (event) => {
  const presses = ["Enter", " "].includes(event.key) && event.target.matches("button, a");
  if (presses && event.repeat) event.preventDefault();
});

/**
 * Put the focus on a button of the open card, for Enter to press. It stands below the arguments,
 * and each call scrolls one screen at most, so none of them is skipped.
 */
export function aimAt(decision) {
  const button = openCard()?.querySelector(`[name="decision"][value="${decision}"]`);
  if (!button || !isVisible(detail)) return;
  const beyond = () => button.getBoundingClientRect().bottom > detail.getBoundingClientRect().bottom;
  if (decision === "approve" && beyond()) detail.scrollBy(0, 0.9 * detail.clientHeight);
  if (decision === "approve" && beyond()) return focusCard();
  button.focus({ focusVisible: true });
  const aimed = new AbortController();
  button.addEventListener("blur", () => aimed.abort(), { signal: aimed.signal });
  button.addEventListener("keydown", dropAim, { signal: aimed.signal });
}

/** A sentence that was meant for a field may hold an "a", and then a space or an Enter. */
function dropAim(event) {
  if (event.key.length > 1 || event.repeat) return;
  if (event.key === " ") event.preventDefault();
  focusCard();
}

detail.addEventListener("htmx:beforeRequest", ({ detail: { elt: form, xhr, requestConfig } }) => {
  const card = form.closest("[data-request]");
  const { decision, allow_again: granted } = requestConfig.parameters;
  xhr.addEventListener("load", () => {
    if (xhr.status !== 204) return;
    forgetText(card, form);
    report(card, DONE[decision ?? granted] ?? "You answered");
    if (card === openCard() && isVisible(detail)) moveOn();
  });
});

function report(card, done) {
  const link = document.createElement("a");
  link.href = card.querySelector(".request-origin a").href;
  const gist = document.getElementById(`gist-${card.dataset.request}`) ?? card.querySelector("h2");
  link.textContent = gist.textContent.trim();
  status.replaceChildren(`${done} `, link);
}

/** To the next that waits for this person, from the top if need be. With none, the card stays. */
function moveOn() {
  const all = rows();
  const at = all.indexOf(openRow());
  const others = [...all.slice(at + 1), ...all.slice(0, Math.max(at, 0))];
  const next = others.find((row) => "mine" in row.dataset);
  if (next) open(next, { focus: "card" });
  else focusCard();
}
