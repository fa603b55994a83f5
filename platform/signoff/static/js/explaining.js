/** What the server said when it refused a request. */
export function explain(xhr) {
  if (xhr.getResponseHeader("Content-Type")?.includes("problem+json")) {
    return JSON.parse(xhr.responseText).detail;
  }
  const detail = problemIn(xhr.responseText);
  // A program is told which field is wrong. Here the message stands next to it.
  return detail?.replace(/^[a-z_]+: /, "") ?? `The server answered with error ${xhr.status}.`;
}

export function problemIn(errorPage) {
  return new DOMParser().parseFromString(errorPage, "text/html").querySelector("[data-problem]")?.textContent;
}
