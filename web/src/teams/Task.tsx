// One task, which opens to show its report and what can be done with it.
import { useState } from "preact/hooks";
import { post } from "../api";
import { useAction } from "../hooks";
import { Condition, LastCheck } from "../parts/Condition";
import { KeptForm } from "../parts/KeptForm";
import { Facts, Field, submitted } from "../parts/Layout";
import { Markdown } from "../parts/Markdown";
import { Problem } from "../parts/Problem";
import { Age, Status } from "../parts/Status";
import { Plain } from "../parts/Text";
import type { TeamTask } from "../views";
import { inert, oneLine, spaced } from "../words";

export const isActive = (task: TeamTask) => !["completed", "failed", "cancelled"].includes(task.state);

export function Task({ task }: { task: TeamTask }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="task" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Status of={task.state} />
        <strong class="clipped">{task.worker}</strong>
        <span class="grow clipped">{oneLine(task.text)}</span>
        <span class="age">
          <Age since={task.history.at(-1)?.at ?? task.created_at} />
        </span>
      </summary>
      {isOpen && <Body task={task} />}
    </details>
  );
}

function Body({ task }: { task: TeamTask }) {
  const { run, isBusy, problem } = useAction();
  // With the generation, a report that a follow-up has overtaken is not accepted unseen.
  const act = (verb: string, body = {}) =>
    run(() => post(`/v1/tasks/${encodeURIComponent(task.id)}/${verb}`, { ...body, generation: task.generation }));
  return (
    <div class="card" aria-busy={isBusy}>
      <Plain text={task.text} />
      <Facts
        of={{
          "Done when": (task.check || task.until_ready) && <Condition of={task} />,
          Reason: task.reason && spaced(task.reason),
          Unfinished: inert(task.unfinished.join("; ")),
        }}
      />
      {task.report && (
        <div class="panel card">
          <h3>Report {task.more_expected && <small>more is expected</small>}</h3>
          <Markdown text={task.report} />
        </div>
      )}
      <LastCheck of={task.last_check} />
      <Problem of={problem} />
      {task.state === "reported" && (
        <KeptForm
          key={task.generation}
          draft={`follow-up ${task.id} ${task.generation}`}
          id={`follow-${task.id}`}
          onSubmit={submitted((field) => act("message", { text: field("text") ?? "" }))}
        >
          <Field title="Ask for more" note="optional">
            <textarea name="text" rows={2} required />
          </Field>
        </KeptForm>
      )}
      {isActive(task) && (
        <div class="actions">
          {task.state === "reported" && (
            <>
              <button class="primary" onClick={() => act("release")}>
                Accept report
              </button>
              <button form={`follow-${task.id}`}>Follow up</button>
            </>
          )}
          <button onClick={() => act("cancel")}>Cancel task</button>
        </div>
      )}
    </div>
  );
}
