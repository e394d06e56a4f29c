// The Now page: joins the tiles to the daemon's API, and keeps its stream of lists open.

import { address, call } from "./api.js";
import { Tiles } from "./tiles.js";

const SILENCE_MS = 8000; // the daemon sends something every 3 seconds
const RETRY_MS = 2000;
const AWAY = "edgerec is not answering. It may be stopped, or this device is offline. Trying again…";
const RELEARNING = "edgerec is relearning the home. The tiles will be back in a moment.";

const container = document.querySelector("#tiles");
const viewer = { area: container.dataset.area };
const tiles = new Tiles(
  container,
  {
    press: (request) => call("press", request, viewer),
    outcome: (press) => call(`presses/${press}`),
    undo: (request) => call("undo", request),
    answer: (request) => call("answer", request, viewer),
    answers: async () => (await call("answers")).answers,
    search: async (q) => (await call("search", null, { ...viewer, q })).results,
  },
  { nonce: container.dataset.nonce },
);

// Most of a large home's rooms are scrolled out of sight.
document.querySelector(".rooms [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });

let connection = null;
let timer = 0;

function take(message) {
  const [, kind, data] = message.match(/^event: (.*)\ndata: (.*)$/s);
  const content = JSON.parse(data);
  if (kind === "end") throw new Error(content.error);
  if (kind === "list" && "early" in container.dataset) return location.reload();
  if (kind === "list") tiles.show(content);
  tiles.setTrouble(kind === "alive" && !content.ready ? RELEARNING : null);
}

async function follow() {
  connection?.abort();
  clearTimeout(timer);
  // A hidden page holds no connection: browsers allow only six to one address.
  if (document.hidden) return tiles.setTrouble("");
  const mine = (connection = new AbortController());
  let trouble = AWAY;
  let silent = false;
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      silent = true;
      mine.abort();
    }, SILENCE_MS);
  };
  try {
    expectMore();
    const response = await fetch(address("stream", viewer), { signal: mine.signal });
    if (response.status === 401) return location.reload();
    if (!response.ok) trouble = (await response.json()).error ?? AWAY;
    else {
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", part; !(part = await reader.read()).done; expectMore()) {
        const messages = (rest + part.value).split("\n\n");
        rest = messages.pop();
        messages.forEach(take);
      }
    }
  } catch {
    if (mine.signal.aborted && !silent) return; // a newer call has taken over
  }
  tiles.setTrouble(trouble);
  clearTimeout(timer);
  timer = setTimeout(follow, RETRY_MS);
}

document.addEventListener("visibilitychange", follow);
window.addEventListener("online", follow);
window.addEventListener("offline", () => tiles.setTrouble(AWAY));
follow();
