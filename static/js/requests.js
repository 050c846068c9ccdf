// What the dashboard does around htmx's requests: one at a time, and never a dead button.

const byId = (id) => document.getElementById(id);
const isPoll = (event) => event.detail.requestConfig.elt.hasAttribute("data-poll");

function showTrouble(text, { signIn = false, fromPoll = false } = {}) {
  const trouble = byId("trouble");
  if (!trouble) return;
  byId("trouble-text").textContent = text;
  byId("trouble-sign-in").hidden = !signIn;
  trouble.toggleAttribute("data-from-poll", fromPoll);
  trouble.hidden = false;
}

// Signing in again changes the CSRF token, and this page's forms must outlive that to keep what was typed.
let signInExpired = false;
function refreshCsrfToken(formData) {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (signInExpired && token && formData.has("csrfmiddlewaretoken")) formData.set("csrfmiddlewaretoken", token);
}

// The queue's poll says how its rows look, and gets back those that someone has since settled or reopened.
const MAX_REPORTED_ROWS = 300;
function reportRows(formData) {
  const rows = [...document.querySelectorAll(".conflict")].slice(0, MAX_REPORTED_ROWS);
  for (const [name, isOpen] of [["open", true], ["closed", false]]) {
    formData.set(name, rows.filter((row) => row.hasAttribute("data-open") === isOpen).map((row) => row.dataset.number).join(" "));
  }
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  refreshCsrfToken(detail.formData);
  if (detail.elt.hasAttribute("data-poll")) detail.headers["X-Organisation"] = byId("main").dataset.organisation;
  if (detail.elt.hasAttribute("data-reports-rows")) reportRows(detail.formData);
  // Empty filters stay out of the address.
  if (detail.elt.matches("form.filters")) {
    for (const [name, value] of [...detail.formData]) if (!value) detail.formData.delete(name);
  }
});

// What has been typed on the review page, and this request, or leaving the page, would neither use nor keep.
function typedTextLostBy({ elt, verb, triggeringEvent } = {}) {
  if (!byId("decision") || elt?.matches("[data-poll], [hx-target]")) return null;
  const editor = byId("editor"), text = byId("id_manual_content");
  const isEdited = editor && !editor.hasAttribute("data-cancelled") && (text.value !== text.defaultValue || editor.hasAttribute("data-typed"));
  if (isEdited && !editor.contains(triggeringEvent?.submitter)) return "replacement";
  return byId("id_note")?.value.trim() && !(verb === "post" && elt.id === "decision") ? "note" : null;
}

document.addEventListener("htmx:confirm", (event) => {
  const lost = typedTextLostBy(event.detail);
  if (lost && !confirm(`Go on, and discard the ${lost} that you typed?`)) event.preventDefault();
});

// Reload, closing the tab, and Back, which htmx turns into a reload.
window.addEventListener("beforeunload", (event) => {
  if (typedTextLostBy()) event.preventDefault();
});

// While a change is on its way, a second click or key would act on a page that is about to be replaced.
let changing = false;
document.addEventListener("htmx:beforeRequest", (event) => {
  if (isPoll(event) ? document.hidden || changing : changing) return event.preventDefault();
  if (event.detail.requestConfig.verb === "post" && !event.detail.elt.hasAttribute("data-previews")) {
    changing = true;
    event.detail.xhr.addEventListener("loadend", () => (changing = false));
  }
});

document.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, boosted } = event.detail;
  if (xhr.status < 400) {
    if (!isPoll(event)) signInExpired = false;
    else if (byId("trouble")?.hasAttribute("data-from-poll")) byId("trouble").hidden = true;
    return;
  }
  event.detail.isError = false;
  const isJson = xhr.getResponseHeader("Content-Type")?.startsWith("application/json");
  if (xhr.status === 401) {
    signInExpired = true;
    showTrouble("Your sign-in has expired. Sign in again, then retry here; nothing that you typed is lost.", {
      signIn: true,
      fromPoll: isPoll(event),
    });
  } else if (isJson) {
    showTrouble(JSON.parse(xhr.responseText).error, { fromPoll: isPoll(event) });
  } else if (boosted && xhr.status < 500 && event.detail.requestConfig.verb === "get") {
    location.assign(xhr.responseURL);
  } else {
    showTrouble(`The server could not answer (${xhr.status}). Try again in a moment.`, { fromPoll: isPoll(event) });
  }
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, (event) =>
    showTrouble("The server cannot be reached. Check your connection and try again; nothing that you typed is lost.", {
      fromPoll: isPoll(event),
    }),
  );
}

// A new page takes the focus, unless htmx gave it back to a field of the same id, as in a filter bar.
document.addEventListener("htmx:afterSettle", ({ detail }) => {
  if (!detail.target.matches("body, #main") || document.activeElement.closest(".filters")) return;
  (document.querySelector("[aria-invalid=true]") ?? byId("main"))?.focus({ preventScroll: true });
});
