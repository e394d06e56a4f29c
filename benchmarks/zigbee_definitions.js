// Prints every definition of zigbee-herdsman-converters as a line of Zigbee2MQTT's device list.
const fs = require("node:fs");
const path = require("node:path");

const entry = require.resolve("zigbee-herdsman-converters", { paths: [process.argv[2]] });
const converters = require(entry);
const folder = path.join(path.dirname(entry), "devices");
let count = 0;
for (const file of fs.readdirSync(folder).filter((name) => name.endsWith(".js") && name !== "index.js")) {
  for (const raw of require(path.join(folder, file)).definitions) {
    const { model, vendor, description, exposes, options } = converters.prepareDefinition(raw);
    const listed = Array.isArray(exposes) ? exposes : exposes({ isDummyDevice: true }, {});
    count += 1;
    const device = {
      ieee_address: `0x${count.toString(16).padStart(16, "0")}`,
      friendly_name: `device ${count}`,
      definition: { model, vendor, description, exposes: listed, options },
    };
    console.log(JSON.stringify(device));
  }
}
