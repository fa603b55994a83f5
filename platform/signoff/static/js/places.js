// In a short window, the page that is open may be below the end of the settings' navigation.

const places = document.querySelector(".settings-places");
const current = places.querySelector("[aria-current]");
const below = current && current.getBoundingClientRect().bottom - places.getBoundingClientRect().bottom;
if (below > 0) places.scrollTop = below + current.offsetHeight;
