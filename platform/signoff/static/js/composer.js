// Enter sends. The text leaves the box only once the server has stored it.

const form = document.querySelector("[data-composer]");
const box = form?.elements.text;
const IME_KEY_CODE = 229; // Safari ends a composition before the key event that confirms it.

box?.addEventListener("keydown", (event) => {
  const composing = event.isComposing || event.keyCode === IME_KEY_CODE;
  if (event.key !== "Enter" || event.shiftKey || composing) return;
  event.preventDefault();
  if (box.value.trim()) form.requestSubmit();
});

form?.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt !== form || !detail.successful) return;
  // The reader may have typed on meanwhile.
  const sent = detail.requestConfig.formData.get("text");
  if (box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
  form.dispatchEvent(new Event("signoff:sent", { bubbles: true }));
});
