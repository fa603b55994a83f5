const IME_KEY_CODE = 229; // Safari ends a composition before the key event that confirms it.

/** Whether a key belongs to an input method, and not to the page. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === IME_KEY_CODE;
}
