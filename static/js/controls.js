// Keyboard shortcuts and small conveniences. Every page works without them.

const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";

function moveAmongRows(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const here = rows.findIndex((row) => row.closest("li").contains(document.activeElement));
  rows[here < 0 ? 0 : here + step]?.focus();
}

// Past the last claim, the arrows scroll as usual.
function moveAmongClaims(event) {
  const claims = [...document.querySelectorAll("[data-claim]")];
  const here = claims.findIndex((claim) => claim.closest("li").contains(document.activeElement));
  const next = event.key === "ArrowDown" ? claims[here + 1] : claims[here - 1];
  if (!next || (here < 0 && document.activeElement.closest("#decision"))) return;
  event.preventDefault();
  next.focus();
}

function handleKeyInField(event, field) {
  if (event.key === "Escape") document.getElementById("main").focus({ preventScroll: true });
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey || field.matches("#change input")) && !event.repeat) {
    field.closest(".panel")?.querySelector("[data-submits]").click();
  }
}

// A key presses the control that has it as its data-key, or as its data-row-key in the row that has the focus.
document.addEventListener("keydown", (event) => {
  const field = event.target.closest(FIELDS);
  if (field) return handleKeyInField(event, field);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") closeMenus();

  if (event.key === "ArrowDown" || event.key === "ArrowUp") return moveAmongClaims(event);

  const control = [...document.querySelectorAll("[data-key], li:focus-within [data-row-key]")].find(
    ({ dataset }) => (dataset.key ?? dataset.rowKey) === event.key,
  );
  if (!control) {
    if (event.key === "j" || event.key === "k") moveAmongRows(event.key === "j" ? 1 : -1);
    return;
  }
  // A held key must not go on to decide the next conflict.
  if (event.repeat) return event.preventDefault();
  if (event.key === "Enter" && event.target.closest("a, button, summary, input")) return;
  if (document.querySelector(":popover-open") && event.key !== "?") return;
  event.preventDefault();
  // With a panel open, Enter goes back into it and does not accept the recommendation behind it.
  const openField = document.querySelector(".panel:not([hidden])")?.querySelector(FIELDS);
  if (event.key === "Enter" && openField) openField.focus();
  else if (!control.matches(".needs-rows") || control.checkVisibility()) control.click();
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) if (menu !== except) menu.open = false;
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Without HTTPS there is no clipboard API, and the selection has to do.
  await navigator.clipboard?.writeText(source.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

// An export holds what the filter bar says now, whether or not it has been applied.
function followFilters(link) {
  const address = new URL(link.href);
  for (const [name, value] of new FormData(document.querySelector("form.filters"))) address.searchParams.set(name, value);
  link.href = address;
}

document.addEventListener("click", (event) => {
  closeMenus(event.target.closest("details.menu"));
  const download = event.target.closest("a[data-follows-filters]");
  if (download) followFilters(download);
  const button = event.target.closest("button");
  if (button?.dataset.opens) {
    event.preventDefault();
    const panel = document.getElementById(button.dataset.opens);
    for (const other of document.querySelectorAll(".panel")) other.hidden = other !== panel;
    panel.removeAttribute("data-cancelled");
    const field = panel.querySelector(FIELDS);
    panel.scrollIntoView({ block: "nearest" });
    field.focus();
    if (field.matches("textarea")) field.setSelectionRange(field.value.length, field.value.length);
  } else if (button?.dataset.closes) {
    const panel = document.getElementById(button.dataset.closes);
    panel.hidden = true;
    panel.toggleAttribute("data-cancelled", true);
    document.getElementById("main").focus({ preventScroll: true });
  } else if (button?.dataset.copy) {
    copy(button);
  } else if (button?.hasAttribute("data-dismiss")) {
    button.parentElement.hidden = true;
  }
}, { capture: true });

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of document.querySelectorAll("[name=numbers]:enabled")) box.checked = target.checked;
  } else if (target.matches("form[data-live] select")) {
    target.form.requestSubmit();
  }
});

// On a phone the menu and the tabs scroll sideways, and the current entry may start out of sight.
document.addEventListener("htmx:load", ({ target }) => {
  for (const current of target.querySelectorAll("nav [aria-current]")) {
    const nav = current.parentElement;
    nav.scrollLeft = current.offsetLeft - (nav.clientWidth - current.offsetWidth) / 2;
  }
});
