const NEAR_PX = 40;
const GESTURE_MS = 300;

/** Keep the end of `scroller` in view as it grows, but only while the reader is at the end. */
export function followEnd(scroller) {
  let following = true;
  let lastTop = 0;
  let lastHeight = 0;
  let readerMovedAt = -Infinity;
  const gap = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

  function toEnd() {
    following = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
    lastHeight = scroller.scrollHeight;
  }

  // Only moving up lets go. The gap alone would also open when new text arrives. The browser
  // moves up too, when a card shrinks, so a move that comes with a new height may not be the reader's.
  scroller.addEventListener("scroll", ({ timeStamp }) => {
    const byReader = scroller.scrollHeight === lastHeight || timeStamp - readerMovedAt < GESTURE_MS;
    if (gap() < NEAR_PX) following = true;
    else if (scroller.scrollTop < lastTop && byReader) following = false;
    lastTop = scroller.scrollTop;
    lastHeight = scroller.scrollHeight;
  });
  for (const gesture of ["wheel", "touchmove"]) {
    scroller.addEventListener(gesture, (event) => (readerMovedAt = event.timeStamp), { passive: true });
  }
  // What the reader unfolds must not be pushed out of sight.
  scroller.addEventListener("click", (event) => {
    if (!event.target.closest("summary")) return;
    following = false;
    requestAnimationFrame(() => (following = gap() < NEAR_PX));
  });

  const sizes = new ResizeObserver(() => following && toEnd());
  sizes.observe(scroller);
  sizes.observe(scroller.firstElementChild);
  return toEnd;
}
