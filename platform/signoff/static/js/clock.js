// Keeps each <time data-clock> current. It goes by the server's clock, as deadlines do.

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];
const URGENT_SECONDS = 15 * 60;
const relative = new Intl.RelativeTimeFormat("en");
const skewMs = Date.parse(document.body.dataset.now) - Date.now();

const READINGS = {
  ago: (seconds) => (seconds > -60 ? "just now" : inWords(seconds)),
  until: (seconds) => (seconds < 1 ? "now" : inWords(seconds)),
  age: (seconds) => (seconds > -60 ? "now" : inBrief(-seconds)),
  left(seconds) {
    if (seconds < 1) return "expiring";
    if (seconds > URGENT_SECONDS) return `${inBrief(seconds)} left`;
    return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")} left`;
  },
  elapsed(seconds) {
    const whole = Math.max(0, Math.floor(-seconds));
    return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
  },
};

function inWords(seconds) {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  return relative.format(Math.round(seconds / size), unit);
}

function inBrief(seconds) {
  const [unit, size] = UNITS.find(([unit, size]) => seconds >= size * (unit === "minute" ? 1 : 2));
  return `${Math.round(seconds / size)} ${unit === "minute" ? "min" : unit[0]}`;
}

export function tick() {
  for (const time of document.querySelectorAll("time[data-clock]")) {
    const at = new Date(time.dateTime);
    const seconds = (at - Date.now() - skewMs) / 1000;
    const text = READINGS[time.dataset.clock](seconds);
    if (time.dataset.clock === "left") time.toggleAttribute("data-urgent", seconds <= URGENT_SECONDS);
    if (time.textContent !== text) time.textContent = text;
  }
}

tick();
setInterval(tick, 1000);
