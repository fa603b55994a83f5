const NEAR_PX = 40;
const FAR_PX = 160;
const GESTURE_MS = 300;

/**
 * Keep the end of `scroller` in view as it grows, but only while the reader is at the end.
 * The button `jump` is shown while they are not.
 */
export function followEnd(scroller, jump) {
  let following = true;
  let lastTop = 0;
  let lastHeight = 0;
  let readerMovedAt = -Infinity;
  let selecting = false;
  const gap = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  const offerJump = () => (jump.hidden = following || gap() < FAR_PX);

  function toEnd() {
    following = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
    lastHeight = scroller.scrollHeight;
    offerJump();
  }

  // Only moving up lets go. The gap alone would also open when new text arrives. The browser
  // moves up too, when a card shrinks, so a move that comes with a new height may not be the reader's.
  scroller.addEventListener("scroll", ({ timeStamp }) => {
    const byReader = scroller.scrollHeight === lastHeight || timeStamp - readerMovedAt < GESTURE_MS;
    if (gap() < NEAR_PX) following = true;
    else if (scroller.scrollTop < lastTop && byReader) following = false;
    lastTop = scroller.scrollTop;
    lastHeight = scroller.scrollHeight;
    offerJump();
  });
  for (const gesture of ["wheel", "touchmove"]) {
    scroller.addEventListener(gesture, (event) => (readerMovedAt = event.timeStamp), { passive: true });
  }
  document.addEventListener("keydown", ({ key, target, timeStamp }) => {
    if (/^(ArrowUp|PageUp|Home|Tab)$/.test(key) && !target.matches("textarea, input")) readerMovedAt = timeStamp;
  });
  // What the reader unfolds must not be pushed out of sight.
  scroller.addEventListener("click", (event) => {
    if (!event.target.closest("summary")) return;
    following = false;
    requestAnimationFrame(() => (following = gap() < NEAR_PX));
  });
  // Nor may text move away under a pointer that is selecting it.
  scroller.addEventListener("pointerdown", () => (selecting = true));
  for (const release of ["pointerup", "pointercancel"]) {
    document.addEventListener(release, () => {
      if (selecting && !getSelection().isCollapsed && gap() >= NEAR_PX) following = false;
      selecting = false;
    });
  }
  jump.addEventListener("click", () => {
    scroller.focus({ preventScroll: true });
    toEnd();
  });

  const isHeld = () => selecting && !getSelection().isCollapsed;
  const sizes = new ResizeObserver(() => (following && !isHeld() ? toEnd() : offerJump()));
  sizes.observe(scroller);
  sizes.observe(scroller.firstElementChild);
  return toEnd;
}
