// Ticking several approvals, to decide them at once.

import { inbox } from "./frame.js";

const form = document.getElementById("chosen");
const boxes = () => [...document.querySelectorAll('input[name="chosen"]')];

function count() {
  const ticked = boxes().filter((box) => box.checked).length;
  document.getElementById("chosen-count").textContent = `${ticked} selected`;
}

if (form) {
  const tally = document.getElementById("tally");
  document.getElementById("choose-all").addEventListener("click", () => {
    for (const box of boxes()) box.checked = true;
    tally.replaceChildren();
    count();
  });
  document.addEventListener("change", () => {
    tally.replaceChildren();
    count();
  });
  // A card that is settled or edited meanwhile loses its box.
  inbox.addEventListener("shown", count);
  form.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && form.reset());
}
