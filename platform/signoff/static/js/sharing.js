// Opens the dialog of who is in a session. Its list is read afresh each time.

const dialog = document.getElementById("sharing");
const people = document.getElementById("sharing-people");

document.addEventListener("click", (event) => {
  if (!event.target.closest("#open-sharing")) return;
  htmx.trigger(people, "signoff:opened");
  dialog.showModal();
});

// A removed person's button takes the focus with it.
people.addEventListener("htmx:afterSettle", () => {
  if (!dialog.contains(document.activeElement)) people.focus();
});
