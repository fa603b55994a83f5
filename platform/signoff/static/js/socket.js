import { backoff } from "./backoff.js";
import { fetchPartial } from "./fetching.js";
import { memberId } from "./member.js";

const QUIET_MS = 20_000;
const PATIENCE_MS = 8000;
const WATCH_MS = 2000;
const CLOSED_FOR_ACCESS = 4403;
const LEAVING_MS = 3000;

const pageError = document.getElementById("page-error");
// Signing out closes this page's own sockets, which must not get in the way of the next page.
let leavingUntil = 0;
addEventListener("beforeunload", () => (leavingUntil = Date.now() + LEAVING_MS));

/**
 * Keep a socket open for as long as the page is. `path()` is asked again for each connection.
 * `onState` is told true when one opens, and false whenever one is lost or cannot be made.
 */
export function follow({ path, onEvent, onState }) {
  let socket;
  let failures = 0;
  let openedAt;
  let heardAt;
  // The timers of the next attempt, and of giving up on a socket that does not answer.
  let waiting = null;
  let doubting = null;
  // Why the server ended the last connection, if it said.
  let refusal = null;

  function connect() {
    clearTimeout(waiting);
    waiting = null;
    openedAt = Infinity;
    const url = new URL(path(), location.origin.replace(/^http/, "ws"));
    url.searchParams.set("member", memberId);
    socket = new WebSocket(url);
    doubting = setTimeout(giveUp, PATIENCE_MS * (1 + Math.min(failures, 3)));
    socket.onopen = () => {
      openedAt = Date.now();
      if (refusal === pageError.textContent) pageError.textContent = "";
      refusal = null;
      heard();
      onState(true);
    };
    socket.onmessage = ({ data }) => {
      heard();
      if (data === "pong") return;
      const event = JSON.parse(data);
      if (event.type === "access.ended") refusal = event.data.message;
      else onEvent(event);
    };
    socket.onclose = ({ code }) => {
      if (code !== CLOSED_FOR_ACCESS) return giveUp();
      clearTimeout(doubting);
      waiting = setTimeout(sayWhy, Math.max(leavingUntil - Date.now(), 0));
    };
  }

  // It is tried again only when the person comes back to the page.
  function sayWhy() {
    pageError.textContent = refusal;
    onState(false);
  }

  function heard() {
    heardAt = Date.now();
    clearTimeout(doubting);
    doubting = null;
  }

  function giveUp() {
    clearTimeout(doubting);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    // A server that accepts and then fails at once must not be asked in a tight loop.
    if (Date.now() - openedAt > 5000) failures = 0;
    waiting = setTimeout(connect, backoff(failures++));
    onState(false);
  }

  // After sleep or a change of network a socket can be dead and never close. Only asking tells.
  function check() {
    if (waiting || doubting || socket.readyState !== WebSocket.OPEN) return;
    socket.send("ping");
    doubting = setTimeout(giveUp, PATIENCE_MS);
  }

  // A handshake that is refused gives no reason. A request finds a sign-out or another team.
  async function connectIfAllowed() {
    if (refusal) await fetchPartial("/accounts/still-here");
    if (waiting) connect();
  }

  const hurry = () => document.hidden || (waiting ? connectIfAllowed().catch(console.warn) : check());
  addEventListener("online", hurry);
  document.addEventListener("visibilitychange", hurry);
  // The date, unlike a timer, moves on during sleep.
  setInterval(() => !document.hidden && Date.now() - heardAt > QUIET_MS && check(), WATCH_MS);
  connect();
}
