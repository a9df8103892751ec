// What the pages cannot do alone: edit a list of rows, copy, and look after unsaved work.

const main = document.querySelector("main");
const guarded = () => document.querySelector("[data-guarded]");
const refused = Boolean(guarded()?.hasAttribute("data-refused"));
let unsaved = refused;

// Unsaved work is kept for this tab as the form's own markup, so its rows, its texts and the
// version that it was opened on stay together.
const addressOf = (url) => "draft " + url.pathname + url.search.replace(/&?(done|again)=\w+/g, "").replace(/^\?$/, "");
const DRAFT = addressOf(location);

function keepDraft() {
  const form = guarded();
  if (!unsaved || !form) return;
  for (const field of form.querySelectorAll("input:not([type=file]), textarea, option")) {
    if (field.matches("option")) field.toggleAttribute("selected", field.selected);
    else if (field.matches("textarea")) field.textContent = field.value;
    else if (field.matches("[type=checkbox], [type=radio]")) field.toggleAttribute("checked", field.checked);
    else field.setAttribute("value", field.value);
  }
  // A chosen file cannot be kept, so its name is, in order to ask for it again.
  for (const input of form.querySelectorAll("[type=file]")) {
    if (input.files.length) input.dataset.chosen = input.files[0].name;
    else if (!input.required) delete input.dataset.chosen;
  }
  try {
    // Parsing drops the first line break of a text area, and serializing adds none.
    sessionStorage[DRAFT] = form.outerHTML.replace(/<textarea(?: [\w-]+="[^"]*")*>/g, "$&\n");
  } catch {
    delete sessionStorage[DRAFT]; // no room: the warning before leaving is all there is
  }
}

function restoreDraft() {
  if (guarded()) guarded().outerHTML = sessionStorage[DRAFT];
  else main.insertAdjacentHTML("beforeend", sessionStorage[DRAFT]); // what it was about is gone
  guarded().querySelector("[name=token]").value = document.body.dataset.token;
  unsaved = true;
  for (const input of guarded().querySelectorAll("[data-chosen]:not([required])")) askAgainFor(input);
  offer("Your unsaved changes are back.", "Discard them", () => {
    unsaved = false;
    delete sessionStorage[DRAFT];
    location.replace(guarded().getAttribute("action"));
  });
}

function askAgainFor(input) {
  input.required = true;
  const text = `Choose ${input.dataset.chosen} again: a browser cannot keep a chosen file.`;
  const notice = Object.assign(document.createElement("p"), { className: "notice warn", textContent: text });
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Go without it" });
  button.dataset.without = "";
  notice.append(button);
  input.closest("label").after(notice);
}

function stopAskingFor(input) {
  input.required = false;
  input.closest("label").parentElement.querySelector(".notice")?.remove();
}

// Editing a field that clashes means that one's own text is to be saved, so the page says so.
function keepMine(field) {
  const keys = [...(field.closest(".row")?.querySelectorAll("input") ?? [])].map((input) => input.value.trim());
  for (const clash of field.form.querySelectorAll(".clash")) {
    const { field: name, entry } = clash.dataset;
    const isIt = `${field.name}.`.startsWith(`${name}.`) && (entry ? keys.includes(entry) : !keys.length);
    if (isIt) clash.querySelector("[value=ours]").checked = true;
  }
}

function offer(text, label, act) {
  document.querySelector("#draft")?.remove();
  const notice = Object.assign(document.createElement("p"), { id: "draft", className: "notice warn", textContent: text });
  notice.append(Object.assign(document.createElement("button"), { textContent: label, onclick: act }));
  main.prepend(notice);
}

function arrive() {
  // Signing in without a key leads through other pages, and ends on the dashboard's first.
  const wanted = sessionStorage.wanted;
  if (wanted && document.body.dataset.token) {
    delete sessionStorage.wanted;
    if (wanted !== location.href) return location.replace(wanted);
  }
  const done = new URLSearchParams(location.search).get("done") ?? location.pathname.endsWith("/key");
  const [{ type }] = performance.getEntriesByType("navigation");
  if (done === "signed_out") sessionStorage.clear();
  if (done && type === "navigate" && sessionStorage.sent) {
    delete sessionStorage[sessionStorage.sent];
    delete sessionStorage.sent;
  }
  if (done && type === "navigate" && location.hash && sessionStorage.scrolled) {
    const row = document.getElementById(location.hash.slice(1));
    if (row) scrollBy(0, row.getBoundingClientRect().top - sessionStorage.scrolled);
  }
  const ownForm = document.querySelector("[data-resend]");
  if (!sessionStorage[DRAFT] || !document.body.dataset.token || ownForm || (refused && type === "navigate")) return;
  if (type !== "navigate" || sessionStorage.back === DRAFT) restoreDraft();
  else offer("You left unsaved changes on this page.", "Bring them back", restoreDraft);
  delete sessionStorage.back;
}

const rowActions = {
  add(group) {
    const row = group.querySelector("template").content.firstElementChild.cloneNode(true);
    group.querySelector("ol").append(row);
    row.querySelector("input:not([type=hidden]), select").focus();
  },
  // The neighbour moves, so that the button keeps the focus.
  up: (_, row) => row.previousElementSibling && row.after(row.previousElementSibling),
  down: (_, row) => row.nextElementSibling && row.before(row.nextElementSibling),
  remove(_, row) {
    // It stays in its place, folded away. A browser sends no field of a disabled fieldset.
    const name = [...row.querySelectorAll("input[type=text]")].find((input) => input.value)?.value;
    row.querySelector("fieldset").disabled = true;
    row.querySelector(".removed span").textContent = name ? `Removed ${name}.` : "Removed.";
    row.querySelector("[data-row=undo]").focus();
  },
  undo(_, row) {
    row.querySelector("fieldset").disabled = false;
    row.querySelector("input:not([type=hidden]), select").focus();
  },
};

document.addEventListener("click", async ({ target }) => {
  if (target.dataset.row) {
    rowActions[target.dataset.row](target.closest("[data-rows]"), target.closest("li"));
    if (["up", "down"].includes(target.dataset.row)) target.scrollIntoView({ block: "nearest" });
    unsaved = true;
  } else if ("without" in target.dataset) {
    stopAskingFor(target.parentElement.parentElement.querySelector("[type=file]"));
  } else if ("back" in target.dataset) {
    sessionStorage.back = DRAFT;
  } else if ("return" in target.dataset) {
    sessionStorage.wanted = location.href;
  } else if ("copy" in target.dataset) {
    await navigator.clipboard.writeText(target.previousElementSibling.textContent);
    target.textContent = "Copied";
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.form) keepMine(target);
  if (target.files) {
    stopAskingFor(target);
    // Far larger files would be refused by the gateway, and the form lost with them.
    const inputs = [...target.form.querySelectorAll("[type=file]:enabled")];
    const size = inputs.reduce((sum, input) => sum + (input.files[0]?.size ?? 0), 0);
    for (const input of inputs) input.setCustomValidity("");
    if (size > target.dataset.most) target.setCustomValidity(`One save takes up to ${target.dataset.most / 1024} KiB of files.`);
  }
  unsaved ||= Boolean(target.closest("[data-guarded]"));
});

// A comment that was typed on a proposal's page goes with whichever step is taken there.
const commentFor = (form) => form !== guarded() && form.elements.proposal && guarded()?.elements.comment?.value;
document.addEventListener("formdata", ({ target, formData }) => commentFor(target) && formData.set("comment", commentFor(target)), true);

let saving = false;
document.addEventListener("submit", ({ target }) => {
  saving = target === guarded() || Boolean(commentFor(target));
  if (saving) sessionStorage.sent = DRAFT;
  else if (!target.matches("[data-resend]")) delete sessionStorage.sent;
  sessionStorage.scrolled = target.closest("li")?.getBoundingClientRect().top ?? "";
  keepDraft();
});
window.addEventListener("beforeunload", (event) => {
  keepDraft();
  if (unsaved && !saving) event.preventDefault();
});
document.addEventListener("visibilitychange", () => saving || keepDraft());
// A page that comes back from the browser's memory would show what is no longer so.
window.addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return arrive();
  unsaved = false;
  location.reload();
});
document.querySelector("[role=alert]")?.focus();
