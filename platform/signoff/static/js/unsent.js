// Messages that have been typed and not sent. They stay in this browser until then, or a sign-out.

const PREFIX = "signoff:unsent:";
const LIFETIME_MS = 30 * 24 * 3600 * 1000;

/** Storage may be full or switched off. The text is then only in its box. */
function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export function readUnsent(name) {
  return attempt(() => JSON.parse(localStorage.getItem(PREFIX + name)));
}

/** `message` is null if there is none. */
export function keepUnsent(name, message) {
  attempt(() => {
    localStorage.removeItem(PREFIX + name);
    if (message) localStorage.setItem(PREFIX + name, JSON.stringify({ ...message, at: Date.now() }));
  });
}

/** Another tab has changed it. */
export function watchUnsent(name, onChange) {
  addEventListener("storage", ({ key }) => key === PREFIX + name && onChange());
}

function forget(isDue) {
  for (const key of attempt(() => Object.keys(localStorage)) ?? []) {
    const name = key.slice(PREFIX.length);
    if (key.startsWith(PREFIX) && isDue(readUnsent(name))) keepUnsent(name, null);
  }
}

forget((message) => !(Date.now() - message?.at < LIFETIME_MS));
document.addEventListener("submit", ({ target }) => target.matches("[action$='/logout']") && forget(() => true));
