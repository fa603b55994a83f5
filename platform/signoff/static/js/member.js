// Tabs share a cookie, so another tab can change the team or the user under this one. Each request
// says for whom the page was rendered, and the server refuses it if that is no longer who asks.

const NAME = "Signoff-Member";
export const memberId = document.body.dataset.member ?? "";

export const memberHeader = { [NAME]: memberId };
export const nameMember = (xhr) => xhr.setRequestHeader(NAME, memberId);

document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, memberHeader));
// The account's menu is outside `main`, so that switching team works from any page.
document.querySelector("main")?.addEventListener("formdata", ({ target: form, formData }) => {
  if (form.getAttribute("method") === "post") formData.set(NAME, memberId);
});
