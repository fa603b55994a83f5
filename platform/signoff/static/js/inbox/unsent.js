// What a person has typed into a card outlasts a look at another card, and the card's own end.

const touched = new WeakSet();
const aside = new Map();

document.addEventListener("input", ({ target }) => {
  const card = target.closest("[data-request]");
  if (card) touched.add(card);
});

export function putAside(pane) {
  const card = pane.querySelector("[data-request]");
  if (touched.has(card)) aside.set(card.dataset.request, card);
  pane.replaceChildren();
}

export function takeBack(pane, id) {
  if (aside.has(id)) pane.append(aside.get(id));
  aside.delete(id);
}

/**
 * If `change` locks the card, its text stays on it. So does the focus: someone in mid-sentence
 * goes on typing, and those letters must not become shortcuts.
 */
export function keepingText(pane, change) {
  const focused = document.activeElement;
  const fields = [...pane.querySelectorAll("form :is(textarea, input:read-write)")];
  const written = fields.filter((field) => field === focused || field.value !== field.defaultValue);
  change();
  const slot = pane.querySelector(".request-unsent");
  const lost = written.filter((field) => !field.isConnected);
  if (!slot || !lost.length) return;
  const label = Object.assign(document.createElement("label"), { textContent: "You had typed" });
  lost[0].id ||= `${slot.id}-text`;
  lost[0].removeAttribute("aria-label");
  lost[0].removeAttribute("placeholder");
  label.htmlFor = lost[0].id;
  slot.replaceChildren(label, ...lost);
  if (lost.includes(focused)) focused.focus({ preventScroll: true });
}

/** The server has taken what the form held. */
export function forgetText(card, form) {
  form.reset();
  card.querySelector(".request-unsent").replaceChildren();
  touched.delete(card);
  aside.delete(card.dataset.request);
}
