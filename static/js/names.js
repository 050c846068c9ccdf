// Offers the names that are in use in every box for an agent, a workflow or an actor.

const NAME_BOXES = "input:is([name=agent], [name=workflow], [name=actor]):not([type=hidden])";
const PAUSE_MS = 200;
let asking, timer;

function offerNames({ target: box, type }) {
  if (!box.matches(NAME_BOXES)) return;
  const list = document.getElementById("known-names");
  if (type === "focusin") list.replaceChildren();
  box.setAttribute("list", list.id);
  box.autocomplete = "off";
  clearTimeout(timer);
  timer = setTimeout(() => fill(list, box), PAUSE_MS);
}

async function fill(list, box) {
  asking?.abort();
  asking = new AbortController();
  const address = `${list.dataset.source}?${new URLSearchParams({ [box.name]: box.value })}`;
  try {
    const reply = await fetch(address, { signal: asking.signal, redirect: "error" });
    if (reply.ok) list.innerHTML = await reply.text();
  } catch {
    // The box works without suggestions.
  }
}

document.addEventListener("focusin", offerNames);
document.addEventListener("input", offerNames);
