// roost's plugin for opencode's terminal.
//
// On SIGTERM or SIGHUP opencode exits with 0, as if the person had quit. This makes it exit with 128 plus the signal's
// number, so that roost can tell the two apart.
//
// When it opens a conversation it also switches to the model of the last prompt there, in spite of `--model`. Neither
// its server nor a plugin can set the model, so the terminal is told that the last prompt used the one that is wanted.

import os from "node:os";

async function tui(api, options) {
  if (options?.model) resumeWith(api.client.session, options.conversation, options.model);
  for (const name of ["SIGTERM", "SIGHUP"]) {
    // Where opencode has no listener, one would keep it alive.
    if (!process.listenerCount(name)) continue;
    process.prependOnceListener(name, () => (process.exitCode = 128 + os.constants.signals[name]));
  }
}

function resumeWith(sessions, conversation, model) {
  const [providerID, ...rest] = model.split("/");
  const modelID = rest.join("/");
  const launchedAt = Date.now();
  const fetchMessages = sessions.messages.bind(sessions);
  sessions.messages = async (query, ...more) => {
    const reply = await fetchMessages(query, ...more);
    const last = query?.sessionID === conversation && reply.data?.findLast((each) => each.info.role === "user")?.info;
    const isSame = last?.model?.providerID === providerID && last.model.modelID === modelID;
    if (last && !isSame && last.time.created < launchedAt) last.model = { providerID, modelID };
    return reply;
  };
}

export default { id: "roost", tui };
