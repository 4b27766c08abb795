// The hooks baseline for Pi, whose hooks are the events of an extension.
import fs from "node:fs";

const EVENTS = [
  "session_start", "agent_start", "agent_end", "agent_settled", "ui_prompt_start", "ui_prompt_end",
  "session_before_compact", "session_compact",
];
let order = 0;

export default function (pi) {
  for (const event of EVENTS) {
    pi.on(event, (data) => {
      const stopReason = data.messages?.at(-1)?.stopReason;
      const call = { at: Date.now() / 1000, order: ++order, event, aborted: data.aborted, stopReason };
      fs.writeFileSync(`${process.cwd()}.hooks/${order}`, JSON.stringify(call));
    });
  }
}
