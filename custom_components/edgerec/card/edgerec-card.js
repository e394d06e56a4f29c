// The dashboard card: joins the tiles to the integration's WebSocket commands. tiles.js is the daemon's own.

import { Tiles, make } from "./tiles.js";

const RETRY_MS = 3000;
const CONNECTING = "Connecting to Home Assistant…";
const LABELS = { title: "Title", area: "Room", search: "Show the search field" };
const HELP = { area: "Without a room, the card shows the whole home. Everybody sees their own tiles." };
const STYLE = `
:host { display: block }
.content { padding: 12px }
.card-header + .content { padding-top: 0 }
.er .er-press { border-radius: var(--ha-card-border-radius, 12px) !important }
.er .er-trouble { top: calc(var(--header-height, 56px) + 8px) }
label.phone { display: flex; align-items: center; justify-content: space-between; gap: 16px; padding: 10px 16px;
  border-top: 1px solid var(--divider-color); cursor: pointer; overflow-wrap: anywhere }
.phone small { display: block; color: var(--secondary-text-color) }
.phone input { flex: none; width: 22px; height: 22px; accent-color: var(--primary-color) }
`;
const THROUGH_SERVERS = "They name the device, and pass through Google’s or Apple’s servers.";

// Home Assistant replaces the browser's registry of elements, and its HTMLElement, while it starts.
await customElements.whenDefined("home-assistant");

class EdgerecCard extends HTMLElement {
  #config = {};
  #hass = null;
  #card = make("ha-card");
  #phones = make("div");
  #phoneEntities = [];
  #phonesDrawn = "";
  #tiles = null;
  #stop = null; // ends the subscription

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).append(make("style", {}, STYLE), this.#card);
  }

  static getStubConfig() {
    return {};
  }

  static getConfigForm() {
    return {
      schema: [
        { name: "title", selector: { text: {} } },
        { name: "area", selector: { area: {} } },
        { name: "search", selector: { boolean: {} } },
      ],
      computeLabel: ({ name }) => LABELS[name],
      computeHelper: ({ name }) => HELP[name],
    };
  }

  getCardSize() {
    return 10;
  }

  getGridOptions() {
    return { columns: 12, min_columns: 6 };
  }

  setConfig(config) {
    if (config.area && typeof config.area !== "string") throw new Error("`area` must be one area's id or name");
    this.#config = config;
    const content = make("div", { className: "content" });
    const ask = (command, fields) =>
      this.#hass.callWS(this.#message(command, fields)).catch((error) => {
        throw new Error(error?.message ?? "No connection to Home Assistant.");
      });
    const transport = {
      press: (body) => ask("press", { body }),
      undo: (body) => ask("undo", { body }),
      answer: (body) => ask("answer", { body }),
      outcome: (press) => ask("outcome", { press }),
      search: (text) => ask("search", { text }),
      answers: () => ask("answers"),
    };
    this.#tiles = new Tiles(content, transport, { search: Boolean(config.search) });
    this.#card.header = config.title;
    this.#card.replaceChildren(content, this.#phones);
    this.#follow();
  }

  set hass(hass) {
    const before = this.#hass;
    this.#hass = hass;
    if (hass.connected !== before?.connected || hass.connection !== before.connection) this.#follow();
    if (hass.entities !== before?.entities) {
      const isPhone = (entity) => entity.platform === "edgerec" && entity.translation_key === "reminders";
      this.#phoneEntities = Object.values(hass.entities ?? {}).filter(isPhone).map((entity) => entity.entity_id);
    }
    this.#drawPhones();
  }

  /** Set while a dashboard is being edited, where a tap must operate nothing. */
  set preview(editing) {
    this.#card.inert = Boolean(editing);
  }

  connectedCallback() {
    this.#follow();
  }

  disconnectedCallback() {
    this.#follow();
  }

  #message(command, fields) {
    return { type: `edgerec/${command}`, ...(this.#config.area && { area: this.#config.area }), ...fields };
  }

  /** Ends the subscription, and makes a new one if the card is on a page and Home Assistant is there. */
  #follow() {
    this.#stop?.();
    this.#stop = null;
    const tiles = this.#tiles;
    if (!tiles || !this.#hass) return;
    if (!this.#hass.connected) return tiles.setTrouble(CONNECTING);
    // Only dimmed: a warning would flash on each return to the view, and move the tiles as it goes.
    if (!this.isConnected) return tiles.setTrouble("");
    const { connection } = this.#hass;
    const { socket } = connection;
    let live = true;
    let timer = 0;
    const retry = (trouble) => {
      if (!live) return;
      tiles.setTrouble(trouble);
      timer = setTimeout(() => this.#follow(), RETRY_MS);
    };
    const take = (message) => {
      if (!live) return;
      if (message.end) return retry("The edgerec integration is reloading…");
      if (message.list) tiles.show(message.list);
      tiles.setTrouble(message.trouble ?? null);
    };
    // The library's own resubscribing would come before the integration has loaded, and never try again.
    const subscribed = connection.subscribeMessage(take, this.#message("subscribe"), { resubscribe: false });
    subscribed.catch((error) => retry(error?.code === "unknown_command" ? CONNECTING : error?.message ?? CONNECTING));
    this.#stop = () => {
      live = false;
      clearTimeout(timer);
      // On a new socket, the old subscription's number may be somebody else's.
      subscribed.then((end) => connection.socket === socket && connection.connected && end()).catch(() => {});
    };
  }

  /** A switch for each of the viewer's own phones. Most residents cannot open the settings, where it also is. */
  #drawPhones() {
    const { states, user } = this.#hass;
    const own = this.#phoneEntities.map((id) => states[id]).filter((state) => user && state?.attributes.user_id === user.id);
    const drawn = JSON.stringify(own.map(({ entity_id, state, attributes }) => [entity_id, state, attributes.phone]));
    if (drawn === this.#phonesDrawn) return;
    this.#phonesDrawn = drawn;
    this.#phones.replaceChildren(...own.map((state) => this.#phoneRow(state)));
  }

  #phoneRow({ entity_id, state, attributes }) {
    const box = make("input", { type: "checkbox", role: "switch", checked: state === "on" });
    // Home Assistant shows the cause of a refusal itself.
    box.onchange = () =>
      this.#hass.callService("switch", box.checked ? "turn_on" : "turn_off", { entity_id }).catch(() => (box.checked = state === "on"));
    const words = make("span", {}, `Reminders on ${attributes.phone}`, make("small", {}, THROUGH_SERVERS));
    return make("label", { className: "phone" }, words, box);
  }
}

if (!customElements.get("edgerec-card")) {
  customElements.define("edgerec-card", EdgerecCard);
  (window.customCards ??= []).push({
    type: "edgerec-card",
    name: "edgerec",
    description: "Tiles for what you will probably want to do next, in the whole home or in one room.",
    preview: true,
  });
}
