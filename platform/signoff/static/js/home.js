// The choice of a model follows the agent: it names that agent's own, and is off for a locked one.

import "./composer.js";

const form = document.querySelector("form.home");
const model = form?.elements.model;

function showAgent() {
  const agent = form.querySelector("[name=agent]:checked");
  model.disabled = "locked" in agent.dataset;
  model.options[0].textContent = agent.dataset.model;
  for (const option of model.options) option.hidden = option.value === agent.dataset.model;
  if (model.disabled || model.value === agent.dataset.model) model.value = "";
}

if (model) {
  form.addEventListener("change", ({ target }) => target.name === "agent" && showAgent());
  showAgent();
}
