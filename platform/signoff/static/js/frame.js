// What is live on every signed-in page: the inbox count and the list of sessions.

import "./actions.js";
import "./clock.js";
import { coalesced, fetchPartial } from "./fetching.js";
import "./menus.js";
import { morph, morphChildren } from "./morph.js";
import "./prose.js";
import { refreshSessions } from "./sessions.js";
import { follow } from "./socket.js";

export { refreshSessions };

const MOST_COUNTED = 99;

/**
 * Raises `change` when a request may have changed, `shown` once the page has caught up, and `state`
 * with whether the socket is open.
 */
export const inbox = new EventTarget();

function showBanner(html) {
  const banner = document.getElementById("banner");
  if (banner) morphChildren(banner, document.createRange().createContextualFragment(html));
}

function onEvent(event) {
  if (event.type === "banner.html") return showBanner(event.data.html);
  if (event.type === "inbox.count") {
    for (const badge of document.querySelectorAll("[data-inbox-count]")) {
      badge.textContent = event.data.pending > MOST_COUNTED ? `${MOST_COUNTED}+` : event.data.pending;
      badge.hidden = event.data.pending === 0;
    }
  } else if (document.getElementById(`session-${event.data.session}`)) {
    refreshSessions();
  }
  inbox.dispatchEvent(new Event("change"));
}

if ("member" in document.body.dataset) {
  follow({
    path: () => `/ws/inbox?banner=html${document.getElementById("requests") ? "&scope=team" : ""}`,
    onEvent,
    onState: (open) => inbox.dispatchEvent(new CustomEvent("state", { detail: open })),
  });
}
