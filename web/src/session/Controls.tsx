// Interrupting, stopping, resuming and removing a session.
import { useState } from "preact/hooks";
import { type ApiError, call, post, sessionPath } from "../api";
import { useAction } from "../hooks";
import { Confirmation } from "../components/Confirmation";
import { GuardedButton } from "../components/GuardedButton";
import { showNotice, errorToast } from "../components/Toasts";
import { go } from "../route";
import type { Removed, Session, Stopped } from "../views";
import { count, day, inert } from "../format";

export function Controls({ session }: { session: Session }) {
  const { run, isBusy } = useAction();
  const [confirming, setConfirming] = useState<"stop" | "remove" | null>(null);
  const { name, state } = session;
  const path = sessionPath(name);
  const cancelling = session.queued ? ` and cancels ${count(session.queued, "queued message")}` : "";
  const act = (verb: string) => () =>
    run(() => post(`${path}/${verb}`).catch((error: ApiError) => (errorToast.value = error)));
  return (
    <div class="actions" aria-busy={isBusy}>
      {(state === "working" || state === "needs_input") && (
        <GuardedButton onPress={act("interrupt")}>Interrupt</GuardedButton>
      )}
      {state === "background" && <GuardedButton onPress={act("dismiss")}>Stop waiting</GuardedButton>}
      {state === "exited" && <GuardedButton onPress={act("resume")}>Resume</GuardedButton>}
      {state === "exited" ? (
        <button onClick={() => setConfirming("remove")}>Remove</button>
      ) : (
        <button onClick={() => setConfirming("stop")}>Stop</button>
      )}
      {confirming === "stop" && (
        <Confirmation
          title={`Stop ${name}?`}
          verb="Stop"
          act={() => post<Stopped>(`${path}/stop`).then(reportStopped)}
          onClose={() => setConfirming(null)}
        >
          {`This ends the agent${cancelling}. Its records are kept.`}
        </Confirmation>
      )}
      {confirming === "remove" && (
        <Confirmation
          title={`Remove ${name}?`}
          verb="Remove"
          act={() =>
            call<Removed>("DELETE", path)
              .then(reportRemoved)
              .then(() => go("#/"))
          }
          onClose={() => setConfirming(null)}
        >
          {`This forgets its turns${cancelling}. ${session.worktree ? "Its worktree goes to the trash, unless it has uncommitted or unpushed work." : ""}`}
        </Confirmation>
      )}
    </div>
  );
}

function reportStopped({ name, cancelled }: Stopped) {
  if (!cancelled.length) return;
  const details = ["You can send each again from its conversation, once it is resumed."];
  showNotice({ title: `${name} is stopped, and ${count(cancelled.length, "message")} cancelled`, details });
}

/** The session's page no longer exists, so this is the user's last chance to see the cancelled messages. */
function reportRemoved({ name, host, cancelled, trash, kept_branch, kept_folder }: Removed) {
  const details = [
    trash && `Its files are in the trash${host ? ` on ${host}` : ""} until ${day(trash.expires_at)}: ${trash.path}`,
    kept_branch && `The branch ${kept_branch} is kept.`,
    kept_folder && `The folder ${kept_folder} is kept.`,
    cancelled.length > 0 && `${count(cancelled.length, "message")} cancelled:`,
  ].flatMap((detail) => (detail ? inert(detail) : []));
  if (details.length)
    showNotice({ title: `${name} is removed`, details, texts: cancelled.map((message) => message.text) });
}
