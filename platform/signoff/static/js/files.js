// Uploads from the picker or by a drop. Each file is a request of its own, with its own outcome.

import { tick } from "./clock.js";
import { coalesced, fetchPartial } from "./fetching.js";
import { nameMember } from "./member.js";

const page = document.getElementById("files");
const form = document.getElementById("upload");
const picker = form.elements.file;
const uploads = document.getElementById("uploads");
let queue = Promise.resolve();

const refresh = coalesced(
  async () => {
    const fresh = await fetchPartial(location.href);
    document.getElementById("listing").replaceWith(fresh);
    tick();
  },
  { pauseMs: 300 },
);

function send(file, progress) {
  return new Promise((resolve, reject) => {
    const body = new FormData();
    body.append("file", file);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
    nameMember(request);
    request.responseType = "json";
    request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
    request.onerror = () => reject(new Error("The server did not answer. Try again."));
    request.onload = () => {
      if (request.status === 201) resolve(request.response);
      else reject(new Error(request.response?.detail ?? `The server answered ${request.status}.`));
    };
    request.send(body);
  });
}

function upload(file, isFolder) {
  const progress = document.createElement("progress");
  const row = uploads.appendChild(document.createElement("li"));
  row.className = "notice neutral";
  row.append(file.name, progress);
  queue = queue.then(async () => {
    try {
      if (isFolder) throw new Error("It is a folder. Drop the files that are in it.");
      if (file.size > form.dataset.mostBytes) throw new Error(`It is over ${form.dataset.limit}.`);
      const { name } = await send(file, progress);
      row.className = "notice";
      row.textContent = `Uploaded ${file.name}${name === file.name ? "" : ` as ${name}`}.`;
      refresh();
    } catch (error) {
      row.className = "notice error";
      row.textContent = `${file.name} was not uploaded. ${error.message}`;
    }
  });
}

function clearOutcomes() {
  for (const row of uploads.querySelectorAll("li:not(.neutral)")) row.remove();
}

form.querySelector("button").addEventListener("click", () => picker.click());

picker.addEventListener("change", () => {
  clearOutcomes();
  for (const file of picker.files) upload(file, false);
  form.reset();
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  page.classList.add("dropping");
});

document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) page.classList.remove("dropping");
});

document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  page.classList.remove("dropping");
  clearOutcomes();
  for (const item of event.dataTransfer.items) {
    if (item.kind === "file") upload(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
  }
});

window.addEventListener("beforeunload", (event) => {
  if (uploads.querySelector("progress")) event.preventDefault();
});
