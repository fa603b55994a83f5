// Shows a part of a form only while another field has the value that the part is for.

document.addEventListener("change", ({ target }) => {
  for (const part of target.form?.querySelectorAll("[data-only-if]") ?? []) {
    if (part.dataset.onlyIf === target.name) part.hidden = part.dataset.equals !== target.value;
  }
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-select-all]")) target.select();
});

// A replay describes the form as it was. It must not seem to vouch for a later edit.
document.addEventListener("input", ({ target }) => {
  target.form?.querySelector("[data-outdated-by-input]")?.replaceChildren();
});

// A list that refreshes itself waits while someone reads it: a swap would close their fold.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.target.matches("[data-keeps-still]:has([open], :focus)")) event.preventDefault();
});
