// Enter sends. The text leaves the box only once the server has stored it.

import { Attachments } from "./attaching.js";

const form = document.querySelector("[data-composer]");
const box = form?.elements.text;
const attachments = form && new Attachments(form);
const IME_KEY_CODE = 229; // Safari ends a composition before the key event that confirms it.

box?.addEventListener("keydown", (event) => {
  const composing = event.isComposing || event.keyCode === IME_KEY_CODE;
  if (event.key !== "Enter" || event.shiftKey || composing) return;
  event.preventDefault();
  if (box.value.trim() || attachments.any) form.requestSubmit();
});

// A message waits for its uploads, and stays in the box if one of them fails.
form?.addEventListener("htmx:confirm", async (event) => {
  if (event.detail.elt !== form || !attachments.busy) return;
  event.preventDefault();
  const { submitter } = event.detail.triggeringEvent;
  if (await attachments.settled()) form.requestSubmit(submitter?.isConnected ? submitter : null);
});

form?.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt !== form || !detail.successful) return;
  // The reader may have typed on meanwhile.
  const sent = detail.requestConfig.formData.get("text");
  if (box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
  attachments.forget(detail.requestConfig.formData.getAll("attachments"));
  form.dispatchEvent(new Event("signoff:sent", { bubbles: true }));
});
