// Makes what is on the page match newly rendered HTML, and leaves alone what the reader has done
// to it: open folds, typed text, focus and selection. The children of `data-keep` are not touched.

/** Update `element` to match `fresh`, which is used up. */
export function morph(element, fresh) {
  keepingFocus(() => patch(element, fresh));
  htmx.process(element);
}

export function morphChildren(element, fresh) {
  keepingFocus(() => patchChildren(element, fresh));
  htmx.process(element);
}

/** Like `morphChildren`, but the first `start` children stay as they are. */
export function morphFrom(element, start, fresh) {
  patchChildren(element, fresh, element.childNodes[start] ?? null);
}

/** When the focused control goes away, focus falls to the part of the page that held it. */
export function keepingFocus(change) {
  const focused = document.activeElement;
  const holder = focused?.closest("form")?.querySelector("textarea");
  const region = focused?.closest('[tabindex="-1"]');
  change();
  if (focused && !focused.isConnected) {
    (holder?.isConnected ? holder : region)?.focus({ preventScroll: true });
  }
}

function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) patchText(node, fresh.data);
    return;
  }
  patchAttributes(node, fresh);
  if (!node.hasAttribute("data-keep")) patchChildren(node, fresh);
}

/** A selection survives in the start that is left alone. */
function patchText(node, text) {
  const old = node.data;
  let same = 0;
  while (same < old.length && old[same] === text[same]) same += 1;
  node.replaceData(same, old.length, text.slice(same));
}

function patchAttributes(element, fresh) {
  const names = new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open");
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) element.removeAttribute(name);
    else if (value !== element.getAttribute(name)) element.setAttribute(name, value);
  }
}

/** A node that stays is never moved, since that would take its focus away. */
function patchChildren(parent, fresh, next = parent.firstChild) {
  const dropUpTo = (end) => {
    while (next !== end) {
      const dropped = next;
      next = next.nextSibling;
      dropped.remove();
    }
  };
  for (const wanted of [...fresh.childNodes]) {
    const match = findMatch(wanted, next);
    if (match) {
      dropUpTo(match);
      patch(match, wanted);
      next = match.nextSibling;
    } else {
      parent.insertBefore(wanted, next);
    }
  }
  dropUpTo(null);
}

/** An element matches the next of its id, or of its tag. Only a search by id passes an id. */
function findMatch(wanted, first) {
  for (let node = first; node; node = node.nextSibling) {
    if (node.nodeName === wanted.nodeName && node.id === wanted.id) return node;
    if (wanted.nodeType !== Node.ELEMENT_NODE || (node.id && !wanted.id)) break;
  }
  return null;
}
