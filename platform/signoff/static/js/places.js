// In a short window, the page that is open may be below the end of the settings' navigation.

const places = document.querySelector(".settings-places");
const current = places.querySelector("[aria-current]");
if (current) places.scrollTop = current.offsetTop - places.offsetTop - places.clientHeight / 2;
