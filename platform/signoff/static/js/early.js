// htmx takes forms over only once every module has loaded. Sent before then, a form would leave the
// page, and a refusal would lose what was typed. So it waits. This is no module, as those run late.
{
  const BY_HTMX = "[hx-post], [hx-get]";
  const held = new Map();

  const hold = (event) => {
    const { target: form, submitter } = event;
    if (!form.matches(BY_HTMX) && !submitter?.matches(BY_HTMX)) return;
    event.preventDefault();
    event.stopPropagation();
    held.set(form, submitter);
  };

  addEventListener("submit", hold, { capture: true });
  // The window hears of this after the document, where htmx listens.
  addEventListener("DOMContentLoaded", () => {
    removeEventListener("submit", hold, { capture: true });
    for (const [form, button] of held) {
      // An update that replaced the button has also changed what the press was meant for.
      if (button?.isConnected) button.click();
      else if (!button) form.requestSubmit();
    }
  });
}
