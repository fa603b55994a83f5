// The inbox's entry point. It keeps the page current.

import { inbox } from "./frame.js";
import "./inbox/deciding.js";
import "./inbox/keys.js";
import { refresh, setBroken } from "./inbox/panes.js";
import "./inbox/ticking.js";

const RECHECK_MS = 30_000;
const title = document.title;

function catchUp() {
  const badge = document.querySelector("[data-inbox-count]");
  document.title = badge.hidden ? title : `(${badge.textContent}) ${title}`;
  refresh();
}

inbox.addEventListener("change", catchUp);
inbox.addEventListener("state", ({ detail: open }) => {
  setBroken("socket", !open);
  if (!open) refresh(); // If the cause is a sign-out, this finds it.
});
document.addEventListener("signoff:acted", refresh);
// A card also shows what no event of its own reports, such as that approvers have left the team.
setInterval(() => document.hidden || refresh(), RECHECK_MS);
catchUp(); // The socket may have opened, and told of a change, before this module ran.
