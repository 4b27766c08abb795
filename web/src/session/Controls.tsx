// Interrupting, stopping, resuming and removing a session.
import { useState } from "preact/hooks";
import { type Refusal, call, post, sessionPath } from "../api";
import { useAction } from "../hooks";
import { Confirmation } from "../parts/Confirmation";
import { GuardedButton } from "../parts/GuardedButton";
import { tell, toast } from "../parts/Toasts";
import { go } from "../route";
import type { Removed, Session, Stopped } from "../views";
import { count, day, inert } from "../words";

export function Controls({ session }: { session: Session }) {
  const { run, isBusy } = useAction();
  const [doubt, setDoubt] = useState<"stop" | "remove" | null>(null);
  const { name, state } = session;
  const path = sessionPath(name);
  const cancelling = session.queued ? ` and cancels ${count(session.queued, "queued message")}` : "";
  const act = (verb: string) => () =>
    run(() => post(`${path}/${verb}`).catch((refusal: Refusal) => (toast.value = refusal)));
  return (
    <div class="actions" aria-busy={isBusy}>
      {(state === "working" || state === "needs_input") && (
        <GuardedButton onPress={act("interrupt")}>Interrupt</GuardedButton>
      )}
      {state === "background" && <GuardedButton onPress={act("dismiss")}>Stop waiting</GuardedButton>}
      {state === "exited" && <GuardedButton onPress={act("resume")}>Resume</GuardedButton>}
      {state === "exited" ? (
        <button onClick={() => setDoubt("remove")}>Remove</button>
      ) : (
        <button onClick={() => setDoubt("stop")}>Stop</button>
      )}
      {doubt === "stop" && (
        <Confirmation
          title={`Stop ${name}?`}
          verb="Stop"
          act={() => post<Stopped>(`${path}/stop`).then(tellStopped)}
          onClose={() => setDoubt(null)}
        >
          {`This ends the agent${cancelling}. Its records are kept.`}
        </Confirmation>
      )}
      {doubt === "remove" && (
        <Confirmation
          title={`Remove ${name}?`}
          verb="Remove"
          act={() =>
            call<Removed>("DELETE", path)
              .then(tellRemoved)
              .then(() => go("#/"))
          }
          onClose={() => setDoubt(null)}
        >
          {`This forgets its turns${cancelling}. ${session.worktree ? "Its worktree goes to the trash, unless it has uncommitted or unpushed work." : ""}`}
        </Confirmation>
      )}
    </div>
  );
}

function tellStopped({ name, cancelled }: Stopped) {
  if (!cancelled.length) return;
  const details = ["You can send each again from its conversation, once it is resumed."];
  tell({ title: `${name} is stopped, and ${count(cancelled.length, "message")} cancelled`, details });
}

/** The session's page has gone, so this is the last sight of what it cancelled. */
function tellRemoved({ name, host, cancelled, trash, kept_branch, kept_folder }: Removed) {
  const details = [
    trash && `Its files are in the trash${host ? ` on ${host}` : ""} until ${day(trash.expires_at)}: ${trash.path}`,
    kept_branch && `The branch ${kept_branch} is kept.`,
    kept_folder && `The folder ${kept_folder} is kept.`,
    cancelled.length > 0 && `${count(cancelled.length, "message")} cancelled:`,
  ].flatMap((detail) => (detail ? inert(detail) : []));
  if (details.length) tell({ title: `${name} is removed`, details, texts: cancelled.map((message) => message.text) });
}
