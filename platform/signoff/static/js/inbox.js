// Keeps the inbox, or the page of one request, current.

import { tick } from "./clock.js";
import { coalesced, fetchPartial } from "./fetching.js";
import { inbox } from "./frame.js";
import { morph } from "./morph.js";

const RECHECK_MS = 30_000;
const list = document.getElementById("requests");

const refresh = coalesced(
  async () => {
    const url = new URL(location.href);
    for (const card of list.querySelectorAll("[data-request]")) {
      url.searchParams.append("shown", card.dataset.request);
    }
    morph(list, await fetchPartial(url));
    tick();
    inbox.dispatchEvent(new Event("shown"));
  },
  { pauseMs: 300 },
);

inbox.addEventListener("change", refresh);
inbox.addEventListener("state", ({ detail: open }) => {
  document.body.toggleAttribute("data-offline", !open);
  if (!open) refresh(); // If the cause is a sign-out, this finds it.
});
document.addEventListener("signoff:acted", refresh);
// A card also shows what no event of its own reports, such as that approvers have left the team.
setInterval(() => document.hidden || refresh(), RECHECK_MS);
refresh(); // The socket may have opened, and told of a change, before this module ran.
