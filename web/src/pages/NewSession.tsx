import { useEffect, useState } from "preact/hooks";
import { post, postOnce } from "../api";
import { useAction } from "../hooks";
import { home, sessions } from "../live";
import { Dialog, Field, NO_AUTOCORRECT, submitHandler } from "../components/Layout";
import { ErrorMessage } from "../components/ErrorMessage";
import { go, sessionLink } from "../route";
import type { Agent, Session } from "../views";
import { folder } from "../format";

export function NewSession({ onClose }: { onClose: () => void }) {
  const { run, isBusy, problem } = useAction();
  const [agents, setAgents] = useState<Agent[]>([]);
  const [isInWorktree, setInWorktree] = useState(false);
  // Errors are ignored: without the list the user can still start the default agent.
  useEffect(() => void post<Agent[]>("/v1/agents").then(setAgents, () => {}), []);

  const start = submitHandler((text, form) =>
    run(async () => {
      const session = await postOnce<Session>("session", "/v1/sessions", {
        folder: text("folder")?.replace(/^~(?=\/|$)/, () => home.value),
        name: text("name"),
        agent: text("agent"),
        profile: text("profile"),
        args: (text("args") ?? "")
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
        prompt: text("prompt"),
        trust: form.has("trust"),
        worktree: form.has("worktree") ? { branch: text("branch"), base: text("base") } : null,
      });
      onClose();
      go(sessionLink(session.name));
    }),
  );

  return (
    <Dialog title="New session" onClose={onClose}>
      <form onSubmit={start} aria-busy={isBusy}>
        <Field title="Folder">
          <input name="folder" list="folders" placeholder="~/code/project" required autofocus {...NO_AUTOCORRECT} />
        </Field>
        <datalist id="folders">
          {[...new Set(sessions.value.map((session) => folder(session.worktree?.repository ?? session.folder)))]
            .sort()
            .map((path) => (
              <option value={path} />
            ))}
        </datalist>
        <Field title="First prompt" note="optional">
          <textarea name="prompt" rows={3} />
        </Field>
        <div class="pair">
          <Field title="Name" note="optional">
            <input name="name" autocomplete="off" {...NO_AUTOCORRECT} />
          </Field>
          <Field title="Agent">
            <select name="agent">
              <option value="">Default</option>
              {agents.map(({ name, path }) => (
                <option value={name}>{path ? name : `${name} (not installed)`}</option>
              ))}
            </select>
          </Field>
        </div>
        <label class="check">
          <input type="checkbox" name="trust" /> Trust this folder
        </label>
        <label class="check">
          <input type="checkbox" name="worktree" onChange={(event) => setInWorktree(event.currentTarget.checked)} />{" "}
          Work in a new worktree
        </label>
        {isInWorktree && (
          <div class="pair">
            <Field title="Branch" note="optional">
              <input name="branch" {...NO_AUTOCORRECT} />
            </Field>
            <Field title="Based on" note="optional">
              <input name="base" placeholder="HEAD" {...NO_AUTOCORRECT} />
            </Field>
          </div>
        )}
        <details>
          <summary>More options</summary>
          <div class="stack">
            <Field title="Profile" note="from the settings">
              <input name="profile" {...NO_AUTOCORRECT} />
            </Field>
            <Field title="Arguments for the agent" note="one on each line">
              <textarea name="args" rows={2} placeholder="--permission-mode=plan" {...NO_AUTOCORRECT} />
            </Field>
          </div>
        </details>
        <ErrorMessage of={problem} />
        <div class="actions">
          <button class="primary">{isBusy ? "Starting…" : "Start"}</button>
        </div>
      </form>
    </Dialog>
  );
}
