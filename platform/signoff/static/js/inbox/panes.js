// The list, the request that is open beside it, and the address that names both.

import { tick } from "../clock.js";
import { coalesced, fetchPartial } from "../fetching.js";
import { inbox } from "../frame.js";
import { morph } from "../morph.js";
import { restoreNotes } from "../notes.js";
import { keepingText, putAside, takeBack } from "./unsent.js";

const panes = document.getElementById("inbox");
export const list = document.getElementById("requests");
export const detail = document.getElementById("detail");

export const rows = () => [...list.querySelectorAll("[data-row]")];
export const openRow = () => document.getElementById(`row-${wanted}`);
export const isVisible = (pane) => pane.getClientRects().length > 0;
/** Nothing while another is on its way, so that no key acts on the one that is being left. */
export const openCard = () => (detail.inert ? null : detail.querySelector("[data-request]"));

// The request that should be open. With none, the server picks one.
let wanted = detail.dataset.opened;
let focusOnArrival = false;
const broken = { socket: false, fetch: false };

export function setBroken(what, value) {
  broken[what] = value;
  document.body.toggleAttribute("data-offline", broken.socket || broken.fetch);
}

function addressOf(id) {
  const url = new URL(panes.dataset.list, location.href);
  if (id) url.searchParams.set("open", id);
  return url;
}

let lastAsked = 0;

async function load() {
  const asked = ++lastAsked;
  // On a phone's list nothing is open, so nothing has to stay once it is settled.
  const changes = await fetchPartial(addressOf(isVisible(detail) && wanted));
  if (asked !== lastAsked) return;
  const fresh = changes.querySelector("#detail");
  const moved = fresh.dataset.opened !== detail.dataset.opened;
  wanted = fresh.dataset.opened;
  const hadFocus = list.contains(document.activeElement);
  morph(list, changes.querySelector("#requests"));
  if (hadFocus && document.activeElement === list) focusList();
  if (moved) {
    putAside(detail);
    takeBack(detail, wanted);
  }
  keepingText(detail, () => morph(detail, fresh));
  restoreNotes();
  if (moved) detail.scrollTop = 0;
  if (focusOnArrival) focusCard();
  tick();
  inbox.dispatchEvent(new Event("shown"));
}

export const refresh = coalesced(load, {
  pauseMs: 300,
  onResult: (worked) => setBroken("fetch", !worked),
});

function show(id, { chosen, focus }) {
  wanted = id;
  focusOnArrival = false;
  panes.toggleAttribute("data-chosen", chosen);
  for (const row of rows()) row.querySelector("a").ariaCurrent = row === openRow() ? "true" : null;
  detail.inert = id !== detail.dataset.opened;
  if (focus === "card") focusCard();
  else focusList();
  // At once, and past the pause between live updates. If it fails, those take over.
  load().catch(refresh);
}

/** A click is a step in the history. Going on from one open request to the next is not. */
export function open(row, { focus, isStep = false }) {
  const address = addressOf(row.dataset.row);
  const fromList = !panes.hasAttribute("data-chosen");
  if ((isStep || fromList) && address.href !== location.href) history.pushState({ fromList }, "", address);
  else history.replaceState(history.state, "", address);
  show(row.dataset.row, { chosen: true, focus });
}

export function focusCard() {
  focusOnArrival = detail.inert;
  if (!detail.inert) (openCard() ?? detail).focus({ preventScroll: true });
}

function focusList() {
  (openRow()?.querySelector("a") ?? list).focus();
}

/** Where one pane fills the screen, this closes the request. */
export function backToList() {
  if (isVisible(list)) return focusList();
  if (history.state?.fromList) return history.back();
  history.pushState(null, "", addressOf(null));
  show(wanted, { chosen: false, focus: "list" });
}

/** The row that the keys are on. Only on a phone's list can it differ from the open one. */
export function currentRow() {
  return isVisible(detail) ? openRow() : document.activeElement.closest("[data-row]");
}

/** Return whether there was a row in that direction. */
export function step(by, focus = isVisible(list) ? "list" : "card") {
  const all = rows();
  const at = all.indexOf(currentRow());
  const row = all[at < 0 ? 0 : at + by];
  if (row && isVisible(detail)) open(row, { focus });
  else row?.querySelector("a").focus();
  return Boolean(row);
}

panes.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const link = event.target.closest("[data-row] > a, #to-list");
  const by = event.target.closest("[data-step]")?.dataset.step;
  if (link) event.preventDefault();
  if (link?.id === "to-list") backToList();
  else if (link) open(link.parentElement, { focus: "card", isStep: true });
  else if (by) step(Number(by), "card");
});

// Tabbing to another row opens it, so that the keys never act on one that the focus is not on.
list.addEventListener("keyup", ({ key, target }) => {
  const row = target.closest("[data-row]");
  if (key !== "Tab" || !row || row === openRow() || !isVisible(detail)) return;
  open(row, { focus: "list" });
  target.focus();
});

addEventListener("popstate", () => {
  const linked = location.pathname.match(/\/([0-9a-f-]{32,36})$/)?.[1];
  const id = linked ?? new URLSearchParams(location.search).get("open");
  // The skip link is a step in the history too, and has moved the focus already.
  if (location.hash && (!id || id === wanted)) return;
  if (id) return show(id, { chosen: true, focus: "card" });
  show(isVisible(list) ? "" : wanted, { chosen: false, focus: "list" });
});

openRow()?.scrollIntoView({ block: "nearest" });
