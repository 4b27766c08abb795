// Making a team, and giving one of its workers a task.
import { useState } from "preact/hooks";
import { postOnce } from "../api";
import { useAction } from "../hooks";
import { sessions } from "../live";
import { ConditionFields, condition } from "../components/Condition";
import { GuardedButton } from "../components/GuardedButton";
import { DraftForm, discardDraft } from "../components/DraftForm";
import { Dialog, Field, NO_AUTOCORRECT, submitHandler } from "../components/Layout";
import { ErrorMessage } from "../components/ErrorMessage";
import type { Team } from "../views";

export function NewTeam({ onDone, onClose }: { onDone: () => void; onClose: () => void }) {
  const { run, isBusy, problem } = useAction();
  // The free sessions are listed once, when the dialog opens. If the team is created but the reply is lost, the form
  // can then be sent again unchanged.
  const [free] = useState(() =>
    sessions.value
      .filter((session) => !session.team && !session.host && !session.exit)
      .map((session) => session.name)
      .sort(),
  );
  const [coordinator, setCoordinator] = useState("");
  const create = submitHandler((field, form) => {
    const team = { name: field("name") ?? "", coordinator, workers: form.getAll("worker"), auto: form.has("auto") };
    run(() => postOnce("team", "/v1/teams", team).then(onDone).then(onClose));
  });
  return (
    <Dialog title="New team" onClose={onClose}>
      <form onSubmit={create} aria-busy={isBusy}>
        <div class="pair">
          <Field title="Name">
            <input name="name" required autofocus autocomplete="off" {...NO_AUTOCORRECT} />
          </Field>
          <Field title="Coordinator">
            <select required value={coordinator} onChange={(event) => setCoordinator(event.currentTarget.value)}>
              <option value="">Choose…</option>
              {free.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </Field>
        </div>
        <fieldset class="choice">
          <legend>Workers {free.length < 2 && <small>Start more sessions first</small>}</legend>
          {free
            .filter((name) => name !== coordinator)
            .map((name) => (
              <label key={name}>
                <input type="checkbox" name="worker" value={name} /> {name}
              </label>
            ))}
        </fieldset>
        <label class="check">
          <input type="checkbox" name="auto" defaultChecked /> Wake the coordinator with reports
        </label>
        <ErrorMessage of={problem} />
        <div class="actions">
          <button class="primary">Create</button>
        </div>
      </form>
    </Dialog>
  );
}

export function NewTask({ team, onClose }: { team: Team; onClose: () => void }) {
  const { run, isBusy, problem } = useAction();
  const draft = `task ${team.name}`;
  const send = submitHandler((field, form) => {
    const task = { worker: field("worker") ?? "", text: field("text") ?? "", ...condition(form) };
    run(() =>
      postOnce(draft, "/v1/tasks", task)
        .then(() => discardDraft(draft))
        .then(onClose),
    );
  });
  return (
    <Dialog title={`New task in ${team.name}`} onClose={onClose}>
      <DraftForm draft={draft} onSubmit={send} aria-busy={isBusy}>
        <Field title="Worker">
          <select name="worker" required>
            {team.workers.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field title="What should it do?">
          <textarea name="text" rows={3} required autofocus />
        </Field>
        <ConditionFields />
        <ErrorMessage of={problem} />
        <div class="actions">
          <GuardedButton class="primary">Send task</GuardedButton>
        </div>
      </DraftForm>
    </Dialog>
  );
}
