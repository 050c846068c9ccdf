// Keyboard shortcuts and small conveniences. Every page works without them.

const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";

function moveAmongRows(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const here = rows.findIndex((row) => row.closest("li").contains(document.activeElement));
  rows[here < 0 ? 0 : here + step]?.focus();
}

function handleKeyInField(event, field) {
  if (event.key === "Escape") document.getElementById("main").focus({ preventScroll: true });
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey || field.matches("#change input")) && !event.repeat) {
    field.closest(".panel")?.querySelector("[data-submits]").click();
  }
}

// A key presses the control that has it as its data-key.
document.addEventListener("keydown", (event) => {
  const field = event.target.closest(FIELDS);
  if (field) return handleKeyInField(event, field);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") closeMenus();

  const control = [...document.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === event.key);
  if (!control) {
    if (event.key === "j" || event.key === "k") moveAmongRows(event.key === "j" ? 1 : -1);
    return;
  }
  // A held key must not go on to decide the next conflict.
  if (event.repeat) return event.preventDefault();
  if (event.key === "Enter" && event.target.closest("a, button, summary, input")) return;
  if (document.querySelector(":popover-open") && event.key !== "?") return;
  event.preventDefault();
  control.click();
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

document.addEventListener("click", (event) => {
  closeMenus(event.target.closest("details.menu"));
  const button = event.target.closest("button");
  if (button?.dataset.opens) {
    event.preventDefault();
    const panel = document.getElementById(button.dataset.opens);
    for (const other of document.querySelectorAll(".panel")) other.hidden = other !== panel;
    const field = panel.querySelector(FIELDS);
    panel.scrollIntoView({ block: "nearest" });
    field.focus();
    if (field.matches("textarea")) field.setSelectionRange(field.value.length, field.value.length);
  } else if (button?.dataset.closes) {
    document.getElementById(button.dataset.closes).hidden = true;
    document.getElementById("main").focus({ preventScroll: true });
  } else if (button?.dataset.copy) {
    copy(button);
  } else if (button?.hasAttribute("data-dismiss")) {
    button.parentElement.hidden = true;
  }
}, { capture: true });

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of document.querySelectorAll("[name=conflict_ids]")) box.checked = target.checked;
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
