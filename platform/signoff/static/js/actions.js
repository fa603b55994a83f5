// Follows each htmx request. Its answer raises `signoff:acted`, and an error is shown in the
// nearest `data-errors` around its form, or else atop the page.

import { explain } from "./explaining.js";

const pageError = document.getElementById("page-error");
const UNREACHABLE = "The server did not answer, so this may not have arrived. Try again.";

// The slot is found now: a live update may take the form off the page before the answer comes.
document.addEventListener("htmx:beforeRequest", ({ detail: { elt, xhr } }) => {
  const slot = elt.closest("[data-errors]")?.querySelector("[data-error]") ?? pageError;
  slot.textContent = "";
  for (const failure of ["error", "timeout"]) {
    xhr.addEventListener(failure, () => {
      slot.textContent = UNREACHABLE;
      document.dispatchEvent(new Event("signoff:unanswered"));
    });
  }
  xhr.addEventListener("load", () => {
    if (xhr.status >= 400) slot.textContent = explain(xhr);
    document.dispatchEvent(new Event("signoff:acted"));
  });
});

document.addEventListener("click", () => (pageError.textContent = ""));
