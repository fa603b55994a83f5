// Brings the message that the address names into view, and loads earlier items until it is there.

const MOST_PAGES = 50;
const transcript = document.querySelector('[role="log"]');
const nextFrame = () => new Promise(requestAnimationFrame);

function loadEarlier(button) {
  return new Promise((resolve) => {
    const watcher = new MutationObserver(() => {
      if (button.isConnected) return;
      watcher.disconnect();
      resolve();
    });
    watcher.observe(transcript, { childList: true });
    button.click();
  });
}

async function reveal() {
  const id = location.hash.slice(1);
  if (!id.startsWith("message-")) return;
  for (let page = 0; page < MOST_PAGES && !document.getElementById(id); page++) {
    const button = transcript.querySelector(":scope > [data-earlier]");
    if (!button) return;
    await loadEarlier(button);
  }
  // The transcript first follows its end. A move after that counts as the reader's, and lets go.
  await nextFrame();
  await nextFrame();
  const item = document.getElementById(id);
  transcript.querySelector(".found")?.classList.remove("found");
  item?.classList.add("found");
  item?.scrollIntoView();
}

for (const type of ["load", "hashchange"]) addEventListener(type, reveal);
