// The buttons in and under rendered Markdown, and those that copy the element named in `data-copy`.

const CONFIRMED_MS = 2000;
const announcer = Object.assign(document.createElement("p"), { className: "visually-hidden", ariaLive: "polite" });
document.querySelector("main")?.append(announcer);

document.addEventListener("click", ({ target }) => {
  const image = target.closest(".remote-image > button");
  if (image) image.ariaExpanded = String(image.ariaExpanded !== "true");

  const button = target.closest(".copy-code, [data-copy-answer], [data-copy]");
  if (button) copy(textFor(button)).then((worked) => confirm(button, worked));
});

function textFor(button) {
  const named = button.dataset.copy && document.getElementById(button.dataset.copy);
  if (named) return named.value ?? named.textContent;
  // Pasted into a terminal, a last line end would run the command at once.
  const code = button.closest(".code")?.querySelector("pre").textContent.replace(/\n$/, "");
  return code ?? button.dataset.copyAnswer;
}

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
