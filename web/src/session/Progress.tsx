// What an agent is doing now: its running tool call, its own to-do list and its running subagents.
import { Age, Status } from "../components/Status";
import { count, oneLine } from "../format";
import type { Activity, Session } from "../views";

/** A call's command or path, on one line. A path that does not fit loses its start, since the file's name matters most. */
export function CallSummary({ text }: { text: string }) {
  return (
    <span class="clipped mono" dir={/^\S*\/\S*$/.test(text) ? "rtl" : undefined}>
      <bdi dir="ltr">{oneLine(text)}</bdi>
    </span>
  );
}

export function RunningCall({ of: { tool, summary, since } }: { of: Activity }) {
  return (
    <span class="call">
      <strong class="clipped">{oneLine(tool)}</strong> <CallSummary text={summary} />{" "}
      <small>
        <Age since={since} />
      </small>
    </span>
  );
}

/** Such as `3 of 7`. There is nothing to report once every item is completed. */
export function todoProgress({ todo }: Session): string | null {
  const completed = todo.filter((item) => item.status === "completed").length;
  return completed < todo.length ? `${completed} of ${todo.length}` : null;
}

export const subagentCount = ({ subagents }: Session) => subagents.length > 0 && count(subagents.length, "subagent");

export const currentTodo = ({ todo }: Session) =>
  oneLine(todo.find((item) => item.status === "in_progress")?.text ?? "");

/** One line above the send box. It stays between two calls, so that the conversation does not jump. */
export function Progress({ session }: { session: Session }) {
  const { activity, todo, subagents, state } = session;
  const counts = [todoProgress(session), subagentCount(session)].filter(Boolean);
  if (session.exit || (state !== "working" && !activity && !counts.length)) return null;
  const doing = activity ? (
    <RunningCall of={activity} />
  ) : (
    <span class="clipped">{currentTodo(session) || (state === "working" ? "Working" : "To do")}</span>
  );
  if (!counts.length)
    return (
      <div class="progress column">
        <p>{doing}</p>
      </div>
    );
  return (
    <details class="progress column">
      <summary>
        {doing}{" "}
        {counts.map((words) => (
          <span class="chip">{words}</span>
        ))}
      </summary>
      <ul tabIndex={0} aria-label="To-do list and subagents">
        {todo.map(({ text, status }) => (
          <li data-status={status}>
            <Status of={status === "pending" ? "to_do" : status} isBare />
            <span class="unseen">{status === "pending" ? "to do" : status.replace("_", " ")}: </span>
            <span class="grow">{oneLine(text)}</span>
          </li>
        ))}
        {subagents.map(({ id, type, description, since, activity }) => (
          <li key={id}>
            <span class="chip">{oneLine(type ?? "subagent")}</span>
            <span class="grow">
              {oneLine(description)}{" "}
              <small>
                <Age since={since} />
              </small>
              {activity && <RunningCall of={activity} />}
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
