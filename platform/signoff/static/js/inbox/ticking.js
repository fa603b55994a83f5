// Ticking several approvals. A row shows only their gist, so they are decided in a review.

import { inbox } from "../frame.js";

const form = document.getElementById("ticked");
const review = document.getElementById("review");
const tally = document.getElementById("tally");
const boxes = () => [...document.querySelectorAll('input[name="ticked"]')];

export const tickedCount = () => boxes().filter((box) => box.checked).length;
export const untickAll = () => form.reset();
export const startReview = () => form.requestSubmit();

function count() {
  document.getElementById("ticked-count").textContent = `${tickedCount()} selected`;
}

function onTick() {
  tally.replaceChildren();
  count();
}

document.getElementById("tick-all").addEventListener("click", () => {
  for (const box of boxes()) box.checked = true;
  onTick();
});
document.getElementById("requests").addEventListener("change", onTick);
// A row that is settled or edited meanwhile loses its box.
inbox.addEventListener("shown", count);

// The review is never updated. What has changed by the time of the votes is refused, and named.
review.addEventListener("htmx:afterSwap", () => review.showModal());
review.addEventListener("close", () => review.open || review.replaceChildren());
tally.addEventListener("htmx:afterSwap", () => {
  review.close();
  untickAll();
  tally.focus();
});
