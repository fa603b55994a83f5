import { backoff } from "./backoff.js";

/**
 * Keep a socket open for as long as the page is. `path()` is asked again for each connection.
 * `onState` is told true when one opens, and false whenever one is lost or cannot be made.
 */
export function follow({ path, onEvent, onState }) {
  let failures = 0;
  let waiting = null;

  function connect() {
    clearTimeout(waiting);
    waiting = null;
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + path());
    let openedAt = Infinity;
    socket.onopen = () => {
      openedAt = Date.now();
      onState(true);
    };
    socket.onmessage = (message) => onEvent(JSON.parse(message.data));
    socket.onclose = () => {
      // A server that accepts and then fails at once must not be asked in a tight loop.
      if (Date.now() - openedAt > 5000) failures = 0;
      waiting = setTimeout(connect, backoff(failures++));
      onState(false);
    };
  }

  const hurry = () => waiting && !document.hidden && connect();
  addEventListener("online", hurry);
  document.addEventListener("visibilitychange", hurry);
  connect();
}
