import { backoff } from "./backoff.js";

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
  let failures = 0;
  let waiting = null;
  // Why the server ended the last connection, if it said.
  let refusal = null;

  function connect() {
    clearTimeout(waiting);
    waiting = null;
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + path());
    let openedAt = Infinity;
    socket.onopen = () => {
      openedAt = Date.now();
      if (refusal === pageError.textContent) pageError.textContent = "";
      refusal = null;
      onState(true);
    };
    socket.onmessage = (message) => {
      const event = JSON.parse(message.data);
      if (event.type === "access.ended") refusal = event.data.message;
      else onEvent(event);
    };
    socket.onclose = ({ code }) => {
      if (code === CLOSED_FOR_ACCESS) {
        waiting = setTimeout(sayWhy, Math.max(leavingUntil - Date.now(), 0));
        return;
      }
      // A server that accepts and then fails at once must not be asked in a tight loop.
      if (Date.now() - openedAt > 5000) failures = 0;
      waiting = setTimeout(connect, backoff(failures++));
      onState(false);
    };
  }

  // It is tried again only when the person comes back to the page.
  function sayWhy() {
    pageError.textContent = refusal;
    onState(false);
  }

  const hurry = () => waiting && !document.hidden && connect();
  addEventListener("online", hurry);
  document.addEventListener("visibilitychange", hurry);
  connect();
}
