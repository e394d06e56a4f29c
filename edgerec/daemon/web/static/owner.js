// The owners' pages. The server renders them; this posts what their controls ask, and fetches a part anew.

import { ROOT, address, call, ownHeaders } from "./api.js";

const POLL_MS = 1500;
const TOAST_MS = 6000;
const toast = document.querySelector("#toast");
const byId = (id, root = document) => root.getElementById(id);
let toastTimer = 0;

function say(text, { failed = false, stays = false } = {}) {
  clearTimeout(toastTimer);
  toast.textContent = text ?? "";
  toast.classList.toggle("failed", failed);
  if (!stays) toastTimer = setTimeout(() => say("", { stays: true }), failed ? 2 * TOAST_MS : TOAST_MS);
}

/** Replace these parts of the page with the server's present ones. What was open or in focus stays so. */
async function refresh(...ids) {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (response.status === 401) return location.reload();
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ids) {
    const [old, next] = [byId(id), byId(id, fresh)];
    if (!next) return location.reload();
    if (old.isEqualNode(next)) continue;
    const hadFocus = old.matches(":focus-within") || document.activeElement === document.body;
    const opened = [old, ...old.querySelectorAll("details")].filter((one) => one.open).map((one) => one.id);
    old.replaceWith(next);
    opened.forEach((one) => byId(one)?.setAttribute("open", ""));
    if (hadFocus && !old.matches("[data-poll]")) next.querySelector("summary, button")?.focus({ preventScroll: true });
  }
}

async function attempt(control, work) {
  control.disabled = true;
  say("Working…", { stays: true });
  try {
    say((await work())?.message);
  } catch (error) {
    say(error.message, { failed: true });
  } finally {
    control.disabled = false;
  }
}

function upload(path, file) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", address(path));
    Object.entries(ownHeaders("application/octet-stream")).forEach((header) => request.setRequestHeader(...header));
    request.upload.onprogress = ({ loaded, total }) =>
      say(loaded < total ? `Sending ${file.name}: ${Math.floor((100 * loaded) / total)}%` : "Checking it…", { stays: true });
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) resolve(request.response);
      else reject(new Error(request.response?.error ?? "The upload failed. The file may be too large."));
    };
    request.send(file);
  });
}

async function saveDevice(form) {
  const { device, name, level } = form.dataset;
  const changed = [...form.querySelectorAll("select, input")].filter((field) =>
    field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue);
  const lowered = level === "guarded" && changed.some((field) => field.name === "level" && field.value && field.value !== level);
  if (lowered && !confirm(`Everybody with a key will be able to operate ${name} from the tiles. Go on?`)) return null;
  for (const field of changed) await call("devices/choice", { device, choice: field.name, value: field.value });
  await refresh(form.closest("details").id);
  return { message: `Saved: ${name}` };
}

async function invite(form, asKey) {
  const fields = [...form.querySelectorAll(".field:not([hidden]) [name]")].map((field) => [field.name, field.value]);
  const made = await call("keys/create", { ...Object.fromEntries(fields), key: asKey, page: ROOT.href });
  const shown = byId("invitation");
  const [image, text, copy] = ["img", "input", "button"].map((tag) => shown.querySelector(tag));
  Object.assign(image, made.qr ? { src: made.qr, hidden: false } : { hidden: true });
  text.value = made.link ?? made.key;
  copy.onclick = () => {
    text.select();
    // Browsers keep navigator.clipboard from pages without TLS.
    say(document.execCommand("copy") ? "Copied" : "Copy the selected text");
  };
  await refresh("keys");
  shown.hidden = false;
  copy.focus();
}

/** Give each offer in the report its button, unless its automation exists. */
function offerButtons() {
  for (const offer of document.querySelectorAll("[data-can-create] [data-offer]")) {
    const id = offer.dataset.offer;
    const exists = document.querySelector(`[data-created="${CSS.escape(id)}"]`) !== null;
    const button = Object.assign(document.createElement("button"), { type: "button", className: "button main", disabled: exists });
    button.textContent = exists ? "Automated" : "Automate this";
    Object.assign(button.dataset, { post: "automations/create", body: JSON.stringify({ offer: id }), refresh: "created" });
    offer.querySelector(".offer-actions").replaceChildren(button);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-post]");
  if (!button || (button.dataset.ask && !confirm(button.dataset.ask))) return;
  attempt(button, async () => {
    const answer = await call(button.dataset.post, JSON.parse(button.dataset.body), {}, Infinity);
    await refresh(button.dataset.refresh);
    offerButtons();
    return answer;
  });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("#invite [name=role]")) {
    for (const part of document.querySelectorAll("[data-roles]")) part.hidden = !part.dataset.roles.includes(target.value);
  } else if (target.dataset.upload && target.files.length) {
    attempt(target, async () => {
      const answer = await upload(target.dataset.upload, target.files[0]).finally(() => (target.value = ""));
      await refresh(target.dataset.refresh);
      return answer;
    });
  }
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.device && form.id !== "invite") return;
  event.preventDefault();
  attempt(submitter, () => (form.dataset.device ? saveDevice(form) : invite(form, submitter.name === "key")));
});

async function poll() {
  const ids = [...document.querySelectorAll("[data-poll]")].map((part) => part.id);
  if (ids.length && !document.hidden) await refresh(...ids).catch(() => {});
  setTimeout(poll, POLL_MS);
}

offerButtons();
setTimeout(poll, POLL_MS);
