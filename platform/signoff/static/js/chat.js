// Keeps a session's page current. The socket brings streamed text. Any stored event only means
// "fetch what has changed", so a live page and a reloaded one come from the same templates.

import { tick } from "./clock.js";
import { composer } from "./composer.js";
import { Drafts } from "./drafts.js";
import { coalesced, fetchPartial } from "./fetching.js";
import { refreshSessions } from "./frame.js";
import "./notes.js";
import { Outputs } from "./outputs.js";
import "./revealing.js";
import { followEnd } from "./scrolling.js";
import { follow } from "./socket.js";
import { applyEarlier, applyParts } from "./transcript.js";

const RECHECK_MS = 5000;

const chat = document.getElementById("chat");
const scroller = document.getElementById("scroller");
const scrollToEnd = followEnd(scroller, document.getElementById("jump"));
const outputs = new Outputs();
// The last event that the page shows, and the last that the socket has brought.
let shownSeq = Number(chat.dataset.seq);
let heardSeq = shownSeq;
const drafts = new Drafts(shownSeq);
const broken = { socket: false, fetch: false };
// Buttons whose earlier items are wanted. They wait their turn, so no answer overtakes a newer one.
const wantedEarlier = new Set();

const update = coalesced(
  async () => {
    for (const button of wantedEarlier) {
      applyEarlier(await fetchPartial(button.dataset.earlier), button, scroller);
      wantedEarlier.delete(button);
    }
    await catchUp();
  },
  { pauseMs: 80, onResult: (worked) => setBroken("fetch", !worked) },
);

async function catchUp() {
  const key = composer?.keyInDoubt ?? "";
  const changes = await fetchPartial(`${chat.dataset.source}?after=${shownSeq}&key=${key}`);
  if (changes.dataset.takesPart !== chat.dataset.takesPart) return location.reload();
  const seq = Number(changes.dataset.seq);
  if ("arrived" in changes.dataset) composer.arrived(key);
  applyParts(changes);
  shownSeq = seq;
  drafts.settle(seq);
  outputs.settle();
  tick();
  document.title = `${chat.querySelector("h1").textContent} · Signoff`;
  if (seq < Number(changes.dataset.lastSeq)) update();
}

function setBroken(what, value) {
  broken[what] = value;
  document.body.toggleAttribute("data-offline", broken.socket || broken.fetch);
}

function onEvent(event) {
  if (event.type === "output.delta") return outputs.addDelta(event);
  if (event.seq === null) return drafts.addDelta(event);
  heardSeq = event.seq;
  drafts.noteEvent(event);
  outputs.noteEvent(event);
  if (event.seq > shownSeq) update();
  else drafts.settle(shownSeq);
  if (/^(turn|task|session)\./.test(event.type)) refreshSessions();
}

function loadEarlier(button) {
  if (!button) return;
  wantedEarlier.add(button);
  update();
}

follow({
  path: () => `/ws/sessions/${chat.dataset.session}?after=${heardSeq}&drafts=html`,
  onEvent,
  onState(open) {
    if (open) drafts.expectAfresh();
    if (broken.socket || !open) update();
    setBroken("socket", !open);
  },
});

// A worker that dies writes no event.
setInterval(() => !document.hidden && chat.querySelector("[data-working]") && update(), RECHECK_MS);
document.addEventListener("visibilitychange", () => document.hidden || update());
document.addEventListener("signoff:acted", update);
document.addEventListener("signoff:unanswered", update);
if (composer?.keyInDoubt) update();
chat.addEventListener("signoff:sent", scrollToEnd);

chat.addEventListener("click", (event) => {
  const unfolded = event.target.closest("summary")?.parentElement;
  loadEarlier(unfolded?.querySelector(":scope > * > .items > [data-on-unfold]"));
  loadEarlier(event.target.closest("[data-earlier]"));

  const card = document.getElementById(event.target.closest("[data-jump]")?.dataset.jump);
  if (card) {
    event.preventDefault();
    card.focus();
  }
});
