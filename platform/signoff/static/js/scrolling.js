const NEAR_PX = 40;

/** Keep the end of `scroller` in view as it grows, but only while the reader is at the end. */
export function followEnd(scroller) {
  let following = true;
  let lastTop = 0;
  const gap = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

  function toEnd() {
    following = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  }

  // Only moving up lets go. The gap alone would also open when new text arrives.
  scroller.addEventListener("scroll", () => {
    if (gap() < NEAR_PX) following = true;
    else if (scroller.scrollTop < lastTop) following = false;
    lastTop = scroller.scrollTop;
  });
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
