// What is live on every signed-in page: the inbox count and the list of sessions.

import "./actions.js";
import "./clock.js";
import { coalesced, fetchPartial } from "./fetching.js";
import { morph, morphChildren } from "./morph.js";
import "./prose.js";
import { follow } from "./socket.js";

const RECHECK_MS = 10_000;
const MOST_COUNTED = 99;
const sessions = document.getElementById("sessions");

export const refreshSessions = coalesced(
  async () => morph(sessions, await fetchPartial(sessions.dataset.source)),
  { pauseMs: 1000 },
);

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
  } else if (sessions?.querySelector(`#session-${event.data.session}`)) {
    refreshSessions();
  }
  inbox.dispatchEvent(new Event("change"));
}

if ("live" in document.body.dataset) {
  follow({
    path: () => `/ws/inbox?banner=html${document.getElementById("requests") ? "&scope=team" : ""}`,
    onEvent,
    onState: (open) => inbox.dispatchEvent(new CustomEvent("state", { detail: open })),
  });
}

if (sessions && "live" in document.body.dataset) {
  // No socket tells of other sessions, so the list is read again while one of them is at work.
  setInterval(() => {
    if (!document.hidden && sessions.querySelector(".mark")) refreshSessions();
  }, RECHECK_MS);
  document.addEventListener("visibilitychange", () => document.hidden || refreshSessions());
}
