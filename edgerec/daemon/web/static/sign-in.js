// Exchanges the secret in a sign-in link for a cookie.

import { ROOT, call } from "./api.js";

const [form, message, replace] = ["form", "#message", "#replace"].map((selector) => document.querySelector(selector));

async function signIn(secret, replacing = false) {
  history.replaceState(null, "", location.pathname);
  message.textContent = "Signing in…";
  try {
    // Posted beside the pages, so that the cookie's path is theirs, whatever the prefix.
    await call("../sign-in", { secret, replace: replacing });
    location.replace(ROOT);
  } catch (error) {
    if (error.code === "used_but_signed_in") return location.replace(ROOT); // the link was bookmarked
    message.textContent = error.message;
    replace.hidden = error.code !== "signed_in";
    replace.onclick = () => signIn(secret, true);
  }
}

function useFragment() {
  if (location.hash.length > 1) signIn(location.hash.slice(1));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(form.elements.link.value.trim().split("#").pop());
});
window.addEventListener("hashchange", useFragment);
useFragment();
