// Calls the daemon's API. Addresses are relative to this file, so they hold under any path prefix.

export const ROOT = new URL("..", import.meta.url);
const PATIENCE_MS = 30000;
const LOST = "No connection to edgerec.";

/** The headers that tell the daemon that a request comes from its own page. */
export const ownHeaders = (type) => ({ "Content-Type": type, "X-Page-Origin": location.origin });

export function address(path, query = {}) {
  const url = new URL(`api/${path}`, ROOT);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return url;
}

/** GET, or with `body` POST. Throws an error whose message can be shown, with the API's `code`. */
export async function call(path, body, query, patience = PATIENCE_MS) {
  const post = body && { method: "POST", headers: ownHeaders("application/json"), body: JSON.stringify(body) };
  const signal = patience < Infinity ? AbortSignal.timeout?.(patience) : undefined;
  const response = await fetch(address(path, query), { ...post, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  throw Object.assign(new Error(answer?.error ?? LOST), { code: answer?.code ?? "lost" });
}
