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

document.addEventListener("htmx:configRequest", ({ detail }) => {
  refreshCsrfToken(detail.formData);
  // Empty filters stay out of the address.
  if (detail.elt.matches("form.filters")) {
    for (const [name, value] of [...detail.formData]) if (!value) detail.formData.delete(name);
  }
});

// While a change is on its way, a second click or key would act on a page that is about to be replaced.
let changing = false;
document.addEventListener("htmx:beforeRequest", (event) => {
  if (isPoll(event) ? document.hidden || changing : changing) return event.preventDefault();
  if (event.detail.requestConfig.verb === "post") {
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
  if (detail.target !== document.body || document.activeElement.closest(".filters")) return;
  (document.querySelector("[aria-invalid=true]") ?? byId("main"))?.focus({ preventScroll: true });
});
