// Keeps the lists of sessions current: the sidebar's, and that of the page of all sessions.

import { coalesced, fetchPartial } from "./fetching.js";
import { morph } from "./morph.js";

const AT_WORK_MS = 5000;
const AT_REST_MS = 60_000;
const TYPING_MS = 250;

const list = document.getElementById("sessions");
const search = document.getElementById("session-search");
const results = document.getElementById("session-results");
const otherTabs = new BroadcastChannel("sessions");
let shown = "";
let readAt = Date.now();

const readAgain = coalesced(
  async () => {
    readAt = Date.now();
    const q = search.value;
    const query = new URLSearchParams({ q, shown, current: list.dataset.current });
    const fresh = await fetchPartial(`${list.dataset.source}?${query}`);
    if (q === search.value) morph(list, fresh);
  },
  { pauseMs: 400 },
);

/** For news that nobody here asked for. It does not run a search again. */
function catchUp() {
  if (list && !document.hidden && !search.value.trim()) readAgain();
}

/** Something about a session has changed. This browser's other tabs are told too. */
export function refreshSessions() {
  catchUp();
  otherTabs.postMessage(null);
}

/** The reader has changed a session, and expects to see that in whatever lists it. */
export async function showChange() {
  otherTabs.postMessage(null);
  if (list) readAgain();
  if (results) morph(results, await fetchPartial(location.href));
}

if (list && "member" in document.body.dataset) {
  otherTabs.onmessage = catchUp;
  document.addEventListener("visibilitychange", catchUp);
  // No socket tells of other sessions, so that a turn has nobody to tell.
  setInterval(() => {
    if (list.querySelector(".mark") || Date.now() - readAt > AT_REST_MS) catchUp();
  }, AT_WORK_MS);

  let typing;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(readAgain, search.value ? TYPING_MS : 0);
  });
  list.addEventListener("click", ({ target }) => {
    const older = target.closest("[data-shown]");
    if (!older) return;
    shown = older.dataset.shown;
    readAgain();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    if (!search.offsetParent) search.closest("[popover]").showPopover();
    search.select();
    search.focus();
  });
  search.closest("nav").addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [search, ...list.querySelectorAll(".nav-item")];
    const at = stops.indexOf(event.target);
    if (!step || at < 0 || event.isComposing) return;
    event.preventDefault();
    stops[at + step]?.focus();
  });
}
