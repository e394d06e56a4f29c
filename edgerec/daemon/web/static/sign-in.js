// Exchanges the secret in a sign-in link for a cookie.

import { ROOT, ownHeaders } from "./api.js";

const [form, message, replace] = ["form", "#message", "#replace"].map((selector) => document.querySelector(selector));

async function signIn(secret, replacing = false) {
  history.replaceState(null, "", location.pathname);
  message.textContent = "Signing in…";
  // Posted beside the pages, so that the cookie's path is theirs, whatever the prefix.
  const request = { method: "POST", headers: ownHeaders("application/json"), body: JSON.stringify({ secret, replace: replacing }) };
  const response = await fetch(new URL("sign-in", ROOT), request).catch(() => null);
  if (response?.ok) return location.replace(ROOT);
  const answer = await response?.json().catch(() => null);
  if (answer?.code === "used_but_signed_in") return location.replace(ROOT); // the link was bookmarked
  message.textContent = answer?.error ?? "No connection to edgerec.";
  replace.hidden = answer?.code !== "signed_in";
  replace.onclick = () => signIn(secret, true);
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
