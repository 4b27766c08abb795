// Interrupting, stopping, resuming and removing a session.
import { useState } from "preact/hooks";
import { type Refusal, call, post, sessionPath } from "../api";
import { useAction } from "../hooks";
import { Confirmation } from "../parts/Confirmation";
import { GuardedButton } from "../parts/GuardedButton";
import { toast } from "../parts/Toasts";
import { go } from "../route";
import type { Session } from "../views";

export function Controls({ session }: { session: Session }) {
  const { run, isBusy } = useAction();
  const [doubt, setDoubt] = useState<"stop" | "remove" | null>(null);
  const { name, state } = session;
  const path = sessionPath(name);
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
          act={() => post(`${path}/stop`)}
          onClose={() => setDoubt(null)}
        >
          This ends the agent and cancels its queued messages. Its records are kept.
        </Confirmation>
      )}
      {doubt === "remove" && (
        <Confirmation
          title={`Remove ${name}?`}
          verb="Remove"
          act={() => call("DELETE", path).then(() => go("#/"))}
          onClose={() => setDoubt(null)}
        >
          roost forgets its turns and messages, and removes a worktree that it made unless work would be lost.
        </Confirmation>
      )}
    </div>
  );
}
