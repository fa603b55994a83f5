// Gives a new account the browser's time zone, and offers it to one that has another.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const field = document.querySelector("[name=time_zone]");
const offer = document.getElementById("browser-zone");

if (field?.type === "hidden") {
  for (const hidden of document.getElementsByName("time_zone")) hidden.value = zone;
} else if (offer && [...field.options].some(({ value }) => value === zone)) {
  const show = () => (offer.hidden = field.value === zone);
  offer.textContent = `Use this browser's zone, ${zone.replaceAll("_", " ")}`;
  offer.addEventListener("click", () => {
    field.value = zone;
    field.focus();
    show();
  });
  field.addEventListener("change", show);
  show();
}
