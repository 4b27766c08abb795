// roost's plugin for opencode's terminal.
//
// On SIGTERM or SIGHUP opencode exits with 0, as if the person had quit. This makes it exit with 128 plus the signal's
// number, so that roost can tell the two apart.

import os from "node:os";

async function tui() {
  for (const name of ["SIGTERM", "SIGHUP"]) {
    // Where opencode has no listener, one would keep it alive.
    if (!process.listenerCount(name)) continue;
    process.prependOnceListener(name, () => (process.exitCode = 128 + os.constants.signals[name]));
  }
}

export default { id: "roost", tui };
