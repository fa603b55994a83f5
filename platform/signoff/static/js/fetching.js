import { backoff } from "./backoff.js";
import { problemIn } from "./explaining.js";
import { memberHeader } from "./member.js";

const TIMEOUT_MS = 30_000;

const pageError = document.getElementById("page-error");
let leaving = false;
// What the server said when it found this to be another member's page.
let conflict = null;

/** While the page deletes what it shows, a 404 is no reason to reload it. */
export function expectToLeave(value) {
  leaving = value;
}

/** Fetch a partial, and return its root element. */
export async function fetchPartial(url) {
  const response = await fetch(url, {
    headers: { "HX-Request": "true", "HX-Current-URL": location.href, ...memberHeader },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  // Signed out, or no longer allowed to see this. The page that comes next says which.
  if (response.headers.has("HX-Redirect")) location.assign(response.headers.get("HX-Redirect"));
  else if ([403, 404].includes(response.status) && !leaving) location.reload();
  // A reload would lose what was typed, and a link to a request would switch the team back.
  else if (response.status === 409) pageError.textContent = conflict = problemIn(await response.text());
  else if (response.ok) {
    if (conflict === pageError.textContent) pageError.textContent = "";
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    return template.content.firstElementChild;
  }
  throw new Error(`${url} answered ${response.status}`);
}

/**
 * Return a function that has `refresh` run soon. Runs never overlap, a burst of calls costs one
 * more run, and a run that fails is repeated. `onResult` is told whether each one worked.
 */
export function coalesced(refresh, { pauseMs, onResult = () => {} }) {
  let wanted = false;
  let running = false;
  let failures = 0;

  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      try {
        await refresh();
        failures = 0;
      } catch (error) {
        console.warn(error);
        wanted = true;
        failures += 1;
      }
      onResult(failures === 0);
      await new Promise((resolve) => setTimeout(resolve, failures ? backoff(failures) : pauseMs));
    }
    running = false;
  };
}
