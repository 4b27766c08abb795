// The hooks baseline for opencode, whose hooks are the events of a plugin.
import fs from "node:fs";

let order = 0;

export const Record = async ({ directory }) => ({
  event: async ({ event }) => {
    if (!/^(session|permission|question)\./.test(event.type)) return;
    const call = { at: Date.now() / 1000, order: ++order, event: event.type, ...event.properties };
    fs.writeFileSync(`${directory}.hooks/${order}`, JSON.stringify(call));
  },
});
