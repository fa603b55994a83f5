// Keeps each <time data-clock> current. It goes by the server's clock, as deadlines do.

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];
const relative = new Intl.RelativeTimeFormat("en");
const skewMs = Date.parse(document.body.dataset.now) - Date.now();

const READINGS = {
  ago: (seconds) => (seconds > -60 ? "just now" : inWords(seconds)),
  until: (seconds) => (seconds < 1 ? "now" : inWords(seconds)),
  elapsed(seconds) {
    const whole = Math.max(0, Math.floor(-seconds));
    return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
  },
};

function inWords(seconds) {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  return relative.format(Math.round(seconds / size), unit);
}

export function tick() {
  for (const time of document.querySelectorAll("time[data-clock]")) {
    const at = new Date(time.dateTime);
    const text = READINGS[time.dataset.clock]((at - Date.now() - skewMs) / 1000);
    if (time.textContent !== text) time.textContent = text;
  }
}

tick();
setInterval(tick, 1000);
