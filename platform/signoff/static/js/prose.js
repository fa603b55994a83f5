// The buttons in and under rendered Markdown.

const CONFIRMED_MS = 2000;
const announcer = Object.assign(document.createElement("p"), { className: "visually-hidden", ariaLive: "polite" });
document.querySelector("main")?.append(announcer);

document.addEventListener("click", ({ target }) => {
  const image = target.closest(".remote-image > button");
  if (image) image.ariaExpanded = String(image.ariaExpanded !== "true");

  const button = target.closest(".copy-code, [data-copy-answer]");
  if (!button) return;
  // Pasted into a terminal, a last line end would run the command at once.
  const code = button.closest(".code")?.querySelector("pre").textContent.replace(/\n$/, "");
  copy(code ?? button.dataset.copyAnswer).then((worked) => confirm(button, worked));
});

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyWithoutClipboard(text);
  }
}

/** On plain http there is no `navigator.clipboard`. Safari copies only if something is selected. */
function copyWithoutClipboard(text) {
  const focused = document.activeElement;
  const field = Object.assign(document.createElement("textarea"), { className: "visually-hidden", value: text, readOnly: true });
  announcer.after(field);
  field.focus({ preventScroll: true });
  field.select();
  const worked = document.execCommand("copy");
  field.remove();
  focused?.focus({ preventScroll: true });
  return worked;
}

function confirm(button, worked) {
  announcer.textContent = button.dataset.result = worked ? "Copied" : "Could not copy";
  setTimeout(() => {
    delete button.dataset.result;
    announcer.textContent = "";
  }, CONFIRMED_MS);
}
