const FIRST_MS = 250;
const LONGEST_MS = 5000;

/** Jittered, so that a restarted server is not met by every browser at once. */
export function backoff(failures) {
  return Math.min(FIRST_MS * 2 ** failures, LONGEST_MS) * (0.5 + Math.random() / 2);
}
