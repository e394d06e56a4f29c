// Shows a list as tiles, and turns taps into requests. It knows no page and no server: whoever uses it passes
// lists to `show`, and supplies a transport. docs/api.md describes both. All text is set as text, never as HTML.

const TILES = 8;
const SETTLE_MS = 700; // a tile that has just changed or moved takes no press, since a finger may be on its way
const HOLD_MS = 2000; // no tile changes for this long after a touch, a key or a move of the mouse
const RECENT_MS = 20000; // for this long after that, tiles that stay keep their places
const LINGER_MS = 10000; // a tile shows what became of its press, or waits for the second one
const TYPING_MS = 150;

// Outlines on a grid of 24, and a hue for each.
const ICONS = {
  light: ["M9 18h6M10 21h4M12 3a6 6 0 0 0-4 10.5c.7.7 1 1.3 1 2h6c0-.7.3-1.3 1-2A6 6 0 0 0 12 3z", 40],
  switch: ["M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4", 160],
  cover: ["M3 4h18M5 4v11h14V4M5 8h14M5 11.5h14M12 15v5M10.5 20h3", 265],
  fan: ["M3 9h11a3 3 0 1 0-3-3M3 13h16a2.5 2.5 0 1 0-2-4M3 17h10a2.5 2.5 0 1 1-2 4", 190],
  climate: ["M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0zM12 17v-7", 15],
  media_player: ["M3 5h18v12H3zM8 21h8M10.5 8.5v5l4-2.5z", 215],
  lock: ["M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4M12 15v2", 140],
  scene: ["M10 5l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4", 310],
  vacuum: ["M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM7 11a5.3 5.3 0 0 1 10 0M12 15v1", 190],
  routine: ["M4 6l1.5 1.5L8 5M4 12l1.5 1.5L8 11M4 18l1.5 1.5L8 17M12 6h8M12 12h8M12 18h8", 235],
  reminder: ["M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4", 25],
  other: ["M12 3v8M7 6.5a8 8 0 1 0 10 0", 160],
  done: ["M5 12.5l4.5 4.5L19 7.5", 145],
  failed: ["M12 6v8M12 18v.1", 0],
  pending: ["M12 4a8 8 0 1 1-8 8", 215],
  armed: ["M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 18v.1", 35],
  answered: ["M6 12h12", 215],
  more: ["M5 12h.1M12 12h.1M19 12h.1"],
};
const SAME_ICON = {
  blind: "cover", shade: "cover", shutter: "cover", curtain: "cover", awning: "cover", window: "cover",
  tv: "media_player", speaker: "media_player", receiver: "media_player", outlet: "switch", script: "scene",
  water_heater: "climate", humidifier: "fan", lawn_mower: "vacuum",
};
const RESTING = new Set(["off", "false", "closed", "paused", "idle"]);

// The colours are Home Assistant's theme variables, so a card needs none of its own.
const STYLE = `
.er { --card: var(--card-background-color, #fff); --text: var(--primary-text-color, #1c1b19);
  --soft: var(--secondary-text-color, #625e57); --accent: var(--primary-color, #20635a);
  --line: var(--divider-color, #e2ded6); color: var(--text); display: grid; gap: 14px; container-type: inline-size }
.er *, .er *::before { box-sizing: border-box; min-width: 0 }
.er [hidden], .er ul:empty, .er-notices:empty { display: none !important }
.er ul { list-style: none; margin: 0; padding: 0; display: grid; gap: 10px }
.er button, .er input { font: inherit; color: inherit }
.er button { cursor: pointer; touch-action: manipulation; -webkit-tap-highlight-color: transparent }
.er :focus-visible { outline: 3px solid var(--accent); outline-offset: 2px }
.er svg { width: 24px; height: 24px; fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round }
.er .er-grid { grid-template-columns: repeat(2, 1fr); grid-auto-rows: 1fr }
@container (min-width: 680px) { .er .er-grid { grid-template-columns: repeat(4, 1fr) } .er .er-wide { grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)) } }
@container (max-width: 270px) { .er .er-grid { grid-template-columns: 1fr } }
.er-tile { position: relative; display: grid; --tint: hsl(var(--hue) 75% 48%) }
.er-tile.er-resting:not([data-phase]) { --tint: var(--soft) }
.er .er-press { display: flex; flex-direction: column; gap: 10px; width: 100%; min-height: 8.6em; padding: 13px; text-align: start;
  background: var(--card); border: 1px solid var(--line); border-radius: 18px; transition: transform .1s, border-color .2s }
@container (min-width: 680px) { .er .er-press { min-height: 10.5em; padding: 18px; gap: 14px } }
.er .er-press:not([aria-disabled=true]):active { transform: scale(.975) }
@media (hover: hover) { .er .er-press:not([aria-disabled=true]):hover { border-color: var(--tint) } }
.er .er-press[aria-disabled=true] { cursor: default }
.er .er-wide .er-press { flex-direction: row; align-items: center; gap: 13px; min-height: 4.7em; padding-inline-end: 50px }
.er .er-wide [data-phase] .er-press { padding-inline-end: 84px }
.er-icon { flex: none; display: grid; place-items: center; width: 42px; height: 42px; border-radius: 50%;
  background: color-mix(in srgb, var(--tint) 20%, transparent); color: color-mix(in srgb, var(--tint) 62%, var(--text)) }
.er-label, .er-reason { display: block; overflow-wrap: anywhere }
.er-label { font-weight: 600; line-height: 1.25 }
.er-reason { margin-top: 3px; font-size: .8125em; line-height: 1.3; color: var(--soft) }
.er-tag { display: block; margin-top: 4px; font-size: .75em; font-weight: 600; color: var(--soft) }
.er .er-reminder .er-press, .er [data-phase] .er-press { background: color-mix(in srgb, var(--tint) 9%, var(--card));
  border-color: color-mix(in srgb, var(--tint) 55%, var(--card)) }
.er [data-phase] .er-reason { color: var(--text); font-weight: 500 }
.er [data-phase=pending] .er-icon svg { animation: er-turn .9s linear infinite }
.er-fresh { animation: er-appear ${SETTLE_MS}ms }
.er-corner { position: absolute; top: 10px; inset-inline-end: 6px; display: flex; align-items: center; max-width: calc(100% - 64px) }
.er-wide .er-corner { top: calc(50% - 22px) }
.er .er-more { width: 44px; height: 44px; display: grid; place-items: center; padding: 0; border: 0; border-radius: 50%; background: none; color: var(--soft) }
.er .er-more svg { stroke-width: 2.6 }
.er .er-small { min-height: 44px; padding: 0 13px; border: 1px solid var(--line); border-radius: 22px; background: var(--card); font-size: .875em; font-weight: 600; flex: none }
.er-remember { display: flex; align-items: center; gap: 6px; min-height: 44px; max-width: 7.5em; font-size: .75em; line-height: 1.15 }
.er-remember input { flex: none; width: 18px; height: 18px; margin: 0; accent-color: var(--accent) }
.er-notices { display: grid; gap: 8px }
.er-notices p, .er-trouble { margin: 0; padding: 11px 14px; border-radius: 14px; font-size: .9em; background: color-mix(in srgb, var(--accent) 13%, transparent) }
.er-trouble { position: sticky; top: 8px; z-index: 1; background: #b3261e; color: #fff; font-weight: 600 }
.er-away .er-tile { opacity: .4; filter: grayscale(1) }
.er-search { width: 100%; min-height: 46px; padding: 0 18px; border: 1px solid var(--line); border-radius: 23px; background: var(--card) }
.er-search::placeholder { color: var(--soft); opacity: 1 }
.er-empty { margin: 0; padding: 32px 16px; text-align: center; color: var(--soft) }
.er .er-link { justify-self: center; min-height: 44px; padding: 0 12px; border: 0; background: none; color: var(--soft); font-size: .875em; text-decoration: underline }
.er dialog { width: min(26em, calc(100vw - 24px)); padding: 20px; border: 1px solid var(--line); border-radius: 22px; background: var(--card); color: var(--text) }
.er dialog::backdrop { background: #0008 }
.er dialog[open] { display: grid; gap: 10px }
.er dialog h2 { margin: 0 0 4px; font-size: 1.1em; overflow-wrap: anywhere }
.er dialog li { display: flex; align-items: center; justify-content: space-between; gap: 12px }
.er .er-choice { padding: 11px 14px; border: 1px solid var(--line); border-radius: 14px; background: none; text-align: start }
.er-spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }
@keyframes er-turn { to { transform: rotate(1turn) } }
@keyframes er-appear { from { opacity: .25 } }
@media (prefers-reduced-motion: reduce) { .er * { animation: none !important; transition: none !important } }
`;

export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name][0]);
  svg.append(path);
  return svg;
}

const button = (className, onclick, ...children) => make("button", { type: "button", className, onclick }, ...children);
const words = (label, reason) =>
  make("span", {}, make("span", { className: "er-label" }, label), " ", make("span", { className: "er-reason" }, reason));
// Not crypto.randomUUID, which browsers keep from pages without TLS.
const requestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The steps that a routine's label leaves out or shortens, so that all that a press does can be read. */
const unnamedSteps = ({ label, steps = [] }) =>
  steps.map((step) => step.label).filter((text) => !label.toLowerCase().includes(text.toLowerCase())).join(" · ");

/** One entry, and what has become of its press. An entry that reads differently gets a new tile. */
class Tile {
  phase = null; // armed, pending, done, failed or answered; the tile then stays where it is
  #note = "";
  #undo = null;
  #second = null; // what the second press does
  #settledAt = 0;
  #timer = 0;
  #drawn = "";

  constructor(entry, kind, tiles) {
    Object.assign(this, { entry, kind, tiles });
    this.main = button("er-press", () => this.#tap());
    this.corner = make("div", { className: "er-corner" });
    this.node = make("li", { className: `er-tile er-${kind}` }, this.main, this.corner);
    this.node.dataset.id = entry.id;
    this.node.classList.toggle("er-resting", kind === "action" && RESTING.has(entry.state));
  }

  get #takesPress() {
    const free = [null, "armed", "failed"].includes(this.phase);
    return free && this.entry.operable && this.tiles.trouble === null && performance.now() >= this.#settledAt;
  }

  /** Refuse presses for a moment. */
  settle() {
    this.#settledAt = performance.now() + SETTLE_MS;
    setTimeout(() => this.draw(), SETTLE_MS + 5);
    this.draw();
  }

  draw() {
    const { entry, phase, node } = this;
    const reason = phase ? this.#note : unnamedSteps(entry) || (entry.reason ?? "");
    const drawn = JSON.stringify([phase, reason, Boolean(this.#undo)]);
    if (drawn !== this.#drawn) {
      this.#drawn = drawn;
      const category = SAME_ICON[entry.category] ?? entry.category;
      const name = phase ?? (this.kind !== "action" ? this.kind : Object.hasOwn(ICONS, category) ? category : "other");
      const colour = !phase && entry.details?.rgb_color;
      node.style.setProperty("--hue", ICONS[name][1] ?? 160);
      node.style.setProperty("--tint", colour ? `rgb(${colour.map(Number)})` : "");
      if (phase) node.dataset.phase = phase;
      else delete node.dataset.phase;
      this.main.replaceChildren(make("span", { className: "er-icon" }, icon(name)), words(entry.label, reason));
      if (!phase && entry.confirm) this.main.lastChild.append(make("span", { className: "er-tag" }, " Asks first"));
      if (phase || !this.corner.querySelector(".er-more")) {
        const hadFocus = this.corner.matches(":focus-within");
        this.corner.replaceChildren(...this.#cornerParts());
        if (hadFocus) this.main.focus({ preventScroll: true });
      }
    }
    this.main.setAttribute("aria-disabled", !this.#takesPress);
    this.corner.querySelector(".er-small")?.setAttribute("aria-disabled", performance.now() < this.#settledAt);
  }

  async answer(answer, everybody) {
    const send = (kind) => this.tiles.transport.answer({ id: this.entry.id, answer: kind, everybody });
    await this.#attempt(async () => {
      await send(answer);
      const takeBack = () => this.#attempt(() => send("restore").then(() => this.#enter(null)));
      this.#enter("answered", answer === "never" ? "Will not be suggested" : "Dismissed", takeBack);
    });
  }

  #cornerParts() {
    if (this.#undo) {
      const undo = button("er-small", () => performance.now() >= this.#settledAt && this.#undo(), "Undo");
      undo.setAttribute("aria-label", `Undo: ${this.entry.label}`);
      return [undo];
    }
    if (this.phase === "armed" && this.#second.rememberable) {
      return [make("label", { className: "er-remember" }, make("input", { type: "checkbox" }), "Don’t ask again")];
    }
    if (this.phase) return [];
    const more = button("er-more", () => this.tiles.askAbout(this), icon("more"));
    more.setAttribute("aria-label", `Dismiss or hide: ${this.entry.label}`);
    more.setAttribute("aria-haspopup", "dialog");
    return [more];
  }

  #tap() {
    if (!this.entry.operable && this.kind !== "reminder" && !this.phase) this.#enter("failed", "edgerec knows no way to operate this.");
    if (!this.#takesPress) return;
    const { id, shown, confirm, label } = this.entry;
    const press = (fields) => this.#follow(() => this.tiles.transport.press({ id, shown, request: requestId(), ...fields }), "Done");
    if (this.phase === "armed") this.#second.act(this.corner.querySelector("input")?.checked ?? false);
    else if (confirm) this.#arm(label, this.tiles.owner, (remember) => press({ confirmed: true, remember }));
    else press({});
  }

  #arm(label, rememberable, act) {
    this.#second = { act, rememberable };
    this.#enter("armed", `Tap again to ${label[0].toLowerCase()}${label.slice(1)}`);
  }

  #follow(send, doneText) {
    const { transport } = this.tiles;
    return this.#attempt(async () => {
      let press = await send();
      while (press.state === "pending") press = await transport.outcome(press.press);
      if (press.state === "failed") throw new Error(press.error);
      const undo = (confirmed) => this.#follow(() => transport.undo({ press: press.press, confirmed }), "Undone");
      const start = () => (press.undo.confirm ? this.#arm(press.undo.label, false, () => undo(true)) : undo(false));
      this.#enter("done", doneText, press.undo ? start : null);
    });
  }

  async #attempt(work) {
    try {
      const working = work(); // first, so that the device does not wait for the page's layout
      this.#enter("pending", "Sending…");
      await working;
    } catch (error) {
      this.#enter("failed", error.message || "It did not work.");
    }
  }

  #enter(phase, note = "", undo = null) {
    clearTimeout(this.#timer);
    this.tiles.change(() => {
      this.node.style.minHeight = phase ? `${this.node.offsetHeight}px` : ""; // a shorter note moves no other tile
      this.phase = phase;
      this.#note = note;
      this.#undo = undo;
      this.settle(); // so that a double tap neither confirms nor undoes
    });
    if (phase && phase !== "pending") {
      this.tiles.say(`${this.entry.label}: ${note}`);
      this.#timer = setTimeout(() => this.#enter(null), LINGER_MS);
    }
    if (!phase) this.tiles.update();
  }
}

/** Fills `container` with reminders, routines and tiles. Options: `search` (default true), and a CSP `nonce`. */
export class Tiles {
  trouble = null;
  owner = false;
  #list = null;
  #found = null; // the search's results, while it has a text
  #searchFailure = null;
  #rows = { reminder: [], routine: [], action: [], found: [] };
  #sortedFor = {};
  #parts;
  #down = new Set();
  #touched = -Infinity;
  #timer = 0;
  #typing = 0;

  constructor(container, transport, { search = true, nonce = "" } = {}) {
    this.transport = transport;
    const list = (className, label) => make("ul", { className, ariaLabel: label });
    const parts = (this.#parts = {
      trouble: make("p", { className: "er-trouble", role: "alert", hidden: true }),
      search: make("input", { className: "er-search", type: "search", hidden: !search, maxLength: 100, autocomplete: "off",
        placeholder: "Find any device or action", ariaLabel: "Find any device or action", oninput: () => this.#search() }),
      notices: make("div", { className: "er-notices" }),
      reminder: list("er-wide", "Reminders"),
      routine: list("er-wide", "Routines"),
      action: list("er-grid", "Suggestions"),
      found: list("er-grid", "Search results"),
      empty: make("p", { className: "er-empty" }, "Loading…"),
      answers: button("er-link", () => this.#showAnswers(), "Dismissed and hidden"),
      spoken: make("p", { className: "er-spoken", role: "status" }),
      dialog: make("dialog", { onclose: () => this.update() }),
    });
    this.node = make("div", { className: "er" }, ...Object.values(parts));
    container.append(make("style", { nonce }, STYLE), this.node);
    this.#watchFingers();
  }

  /** Show a list of the API, as soon as no finger is near. */
  show(list) {
    this.#list = list;
    this.owner = Boolean(list.owner);
    this.update();
  }

  /** Say why the tiles are out of date, and take no presses. An empty text only dims them, and `null` ends it. */
  setTrouble(text = null) {
    if (text === this.trouble) return;
    this.change(() => {
      this.trouble = text;
      Object.assign(this.#parts.trouble, { hidden: !text, textContent: text ?? "" });
      this.node.classList.toggle("er-away", text !== null);
      this.#all().forEach((tile) => tile.draw());
    });
  }

  // What follows is for Tile.

  say(text) {
    this.#parts.spoken.textContent = text;
  }

  /** Make a change. Each tile that it brings in or moves takes no press for a moment. */
  change(work, aimedAt = this.#all().length > 0) {
    const place = ({ node }) => `${node.offsetLeft} ${node.offsetTop}`;
    const before = new Map(this.#all().map((tile) => [tile, place(tile)]));
    work();
    for (const tile of aimedAt ? this.#all().filter((each) => before.get(each) !== place(each)) : []) {
      tile.node.classList.toggle("er-fresh", !before.has(tile));
      tile.settle();
    }
  }

  update() {
    clearTimeout(this.#timer);
    if (!this.#list || this.#down.size || this.#parts.dialog.open) return;
    const wait = this.#all().length ? this.#touched + HOLD_MS - performance.now() : 0;
    if (wait > 0) this.#timer = setTimeout(() => this.update(), wait);
    else this.change(() => this.#draw());
  }

  askAbout(tile) {
    if (this.trouble !== null) return;
    const choice = (label, text, answer, everybody = false) =>
      button("er-choice", () => {
        tile.answer(answer, everybody);
        this.#parts.dialog.close();
      }, words(label, text));
    const whom = this.#list.person ? "For you" : "For everybody";
    this.#open(tile.entry.label, [
      choice("Dismiss", `${whom}: ${tile.kind === "action" ? "suggest it less at this time of day" : "not this time"}`, "dismiss"),
      choice("Never suggest this", `${whom}, until you bring it back`, "never"),
      this.owner && choice("Never, for everybody", "Until it is brought back", "never", true),
    ]);
  }

  #all() {
    return Object.values(this.#rows).flat();
  }

  #watchFingers() {
    const touch = () => (this.#touched = performance.now());
    const lift = (event) => {
      if (!this.#down.delete(event.pointerId)) return;
      touch();
      this.update();
    };
    for (const row of Object.keys(this.#rows).map((kind) => this.#parts[kind])) {
      row.addEventListener("pointerdown", (event) => {
        this.#down.add(event.pointerId);
        for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, lift, true);
      });
      row.addEventListener("pointermove", (event) => (event.buttons ? touch() : lift(event) || touch()));
      row.addEventListener("keydown", touch);
      row.addEventListener("focusin", touch);
    }
  }

  #draw() {
    const { notices, empty } = this.#parts;
    const list = this.#list;
    const searching = this.#found !== null;
    const actions = [...list.recommendations, ...(list.more ?? [])].filter((entry) => !entry.dismissed).slice(0, TILES);
    const rows = { reminder: list.reminders ?? [], routine: list.routines ?? [], action: actions, found: this.#found ?? [] };
    for (const [row, entries] of Object.entries(rows)) {
      this.#parts[row].hidden = searching !== (row === "found");
      this.#fill(row, this.#parts[row].hidden ? [] : entries);
    }
    const texts = (list.notices ?? []).map((notice) => notice.text);
    if (texts.join("") !== notices.textContent) notices.replaceChildren(...texts.map((text) => make("p", {}, text)));
    empty.hidden = Object.entries(this.#rows).some(([row, tiles]) => tiles.length && !this.#parts[row].hidden);
    empty.textContent = searching
      ? (this.#searchFailure ?? "Nothing of that name can be operated from here.")
      : "Nothing to suggest yet. Switch something on, and it will appear here.";
  }

  /** Only a new favourite or a new search sorts the tiles again, and a favourite only while nobody is busy here. */
  #fill(row, entries) {
    const old = this.#rows[row];
    const wanted = entries.map((entry) => {
      const tile = old.find((each) => each.entry.id === entry.id && (each.phase || each.entry.shown === entry.shown));
      if (tile && !tile.phase) tile.entry = entry;
      return tile ?? new Tile(entry, row === "found" ? "action" : row, this);
    });
    const idle = performance.now() - this.#touched > RECENT_MS && !old.some((tile) => tile.phase);
    const order = row === "found" ? this.#parts.search.value : entries[0]?.id;
    const sorts = order !== this.#sortedFor[row] && (idle || row === "found");
    if (sorts) this.#sortedFor[row] = order;
    const tiles = (this.#rows[row] = sorts ? wanted : inOldPlaces(old, wanted, row === "action" ? TILES : Infinity));

    const parent = this.#parts[row];
    const focused = old.findIndex((tile) => tile.node.matches(":focus-within"));
    old.filter((tile) => !tiles.includes(tile)).forEach((tile) => tile.node.remove());
    tiles.forEach((tile, index) => {
      if (parent.children[index] !== tile.node) parent.insertBefore(tile.node, parent.children[index] ?? null);
      tile.draw();
    });
    if (focused >= 0 && !parent.matches(":focus-within")) {
      // On the list, not on a newcomer: a key press must not perform what nobody has read.
      const target = tiles.includes(old[focused]) ? old[focused].main : Object.assign(parent, { tabIndex: -1 });
      target.focus({ preventScroll: true });
    }
  }

  #search() {
    clearTimeout(this.#typing);
    const text = this.#parts.search.value;
    this.#typing = setTimeout(async () => {
      let found = [];
      let failure = null;
      try {
        found = text.trim() ? await this.transport.search(text) : null;
      } catch (error) {
        failure = error.message;
      }
      if (text !== this.#parts.search.value || !this.#list) return;
      this.#found = found;
      this.#searchFailure = failure;
      if (this.#down.size) return;
      this.change(() => this.#draw());
      if (found) this.say(failure ?? `${found.length} found`);
    }, TYPING_MS);
  }

  async #showAnswers() {
    const row = (item) => {
      const said = `${item.answer === "never" ? "Never suggested" : "Dismissed"}${item.everybody ? ", for everybody" : ""}`;
      const text = words(item.label, said);
      const back = button("er-small", async () => {
        try {
          await this.transport.answer({ id: item.id, answer: "restore", everybody: item.everybody });
          Object.assign(back, { textContent: "Brought back", onclick: null, ariaDisabled: "true", ariaLabel: null });
        } catch (error) {
          text.lastChild.textContent = error.message;
        }
      }, "Bring back");
      back.ariaLabel = `Bring back: ${item.label}`;
      return make("li", {}, text, item.restorable && back);
    };
    const note = (text) => make("p", { className: "er-empty" }, text);
    const content = await this.transport.answers().then(
      (items) => (items.length ? make("ul", {}, ...items.map(row)) : note("Nothing is dismissed or hidden.")),
      (error) => note(error.message),
    );
    this.#open("Dismissed and hidden", [content]);
  }

  #open(title, content) {
    const { dialog } = this.#parts;
    const opened = performance.now();
    const close = Object.assign(button("er-small", () => dialog.close(), "Close"), { autofocus: true });
    dialog.replaceChildren(make("h2", {}, title), ...content.filter(Boolean), close);
    dialog.ariaLabel = title;
    // The second half of a double tap must not choose anything.
    const choices = [...dialog.querySelectorAll(".er-choice")];
    choices.forEach((each) => (each.disabled = true));
    setTimeout(() => choices.forEach((each) => (each.disabled = false)), SETTLE_MS / 2);
    dialog.onclick = (event) => event.target === dialog && performance.now() - opened > SETTLE_MS && outside(dialog, event) && dialog.close();
    if (!dialog.open) dialog.showModal();
  }
}

/** Tiles that stay keep their places, and a device keeps its place from one action to the next. */
function inOldPlaces(old, wanted, most) {
  const sameDevice = (one, other) => one.entry.device !== undefined && one.entry.device === other.entry.device;
  const lingering = old.filter((tile) => tile.phase && !wanted.includes(tile));
  const fitting = wanted
    .filter((tile) => old.includes(tile) || !lingering.some((other) => sameDevice(tile, other)))
    .filter((tile, index) => tile.phase || index < most - lingering.length);
  const newcomers = fitting.filter((tile) => !old.includes(tile));
  const take = (test) => (newcomers.some(test) ? newcomers.splice(newcomers.findIndex(test), 1)[0] : null);
  const places = old
    .map((tile) => (tile.phase || fitting.includes(tile) ? tile : take((other) => sameDevice(tile, other))))
    .map((tile) => tile ?? newcomers.shift());
  return [...places.filter(Boolean), ...newcomers].slice(0, most);
}

function outside(node, { clientX, clientY }) {
  const { left, right, top, bottom } = node.getBoundingClientRect();
  return clientX < left || clientX > right || clientY < top || clientY > bottom;
}
