// Shows what a command answered: words above the box, or a dialog.

import { fetchPartial } from "../fetching.js";
import { isComposing } from "../ime.js";

async function openDialog(address, box) {
  const dialog = await fetchPartial(address);
  document.body.append(dialog);
  htmx.process(dialog);
  dialog.addEventListener("close", () => {
    dialog.remove();
    box.focus();
  });
  dialog.showModal();
}

export function showAnswers(form) {
  const slot = form.querySelector("[data-answer]");
  const dismiss = () => {
    slot.replaceChildren();
    form.elements.text.focus();
  };
  slot.addEventListener("click", ({ target }) => target.closest("[data-dismiss]") && dismiss());
  form.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !isComposing(event) && slot.hasChildNodes()) dismiss();
  });
  form.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
    if (elt !== form) return;
    slot.replaceChildren();
    if (xhr.status !== 200 || !xhr.responseText) return;
    const answer = new DOMParser().parseFromString(xhr.responseText, "text/html").body.firstElementChild;
    slot.append(...answer.childNodes);
    if (!answer.dataset.dialog) return;
    openDialog(answer.dataset.dialog, form.elements.text).catch(() => {
      form.querySelector("[data-error]").textContent = "The dialog could not be loaded. Try again.";
    });
  });
}
