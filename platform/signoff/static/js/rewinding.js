// A request to rewind is answered with a dialog to show, or with nothing once it is done.

const ANSWERED = "answered";

function show(html, opener) {
  const dialog = new DOMParser().parseFromString(html, "text/html").querySelector("dialog");
  dialog.opener = opener;
  document.body.append(dialog);
  htmx.process(dialog);
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (dialog.returnValue === ANSWERED || !opener.isConnected) return;
    opener.focus();
  });
  dialog.showModal();
  const box = dialog.querySelector("textarea");
  box?.setSelectionRange(box.value.length, box.value.length);
}

document.addEventListener("htmx:beforeRequest", ({ detail: { elt, xhr } }) => {
  if (!elt.matches("[data-rewinding]")) return;
  xhr.addEventListener("load", () => {
    if (xhr.status >= 300 || xhr.getResponseHeader("HX-Redirect")) return;
    const dialog = elt.closest("dialog");
    dialog?.close(ANSWERED);
    if (xhr.status === 200) return show(xhr.responseText, dialog?.opener ?? elt);
    // The button that had the focus is about to be folded away.
    setTimeout(() => document.getElementById("message")?.focus());
    document.getElementById("chat").dispatchEvent(new Event("signoff:sent"));
  });
});

document.addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (sends && event.target.matches(".rewinding textarea")) event.target.form.requestSubmit();
});
