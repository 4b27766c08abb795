// Where a session works, and what it is part of.
import { Icon, type IconName } from "../components/Icon";
import type { Session } from "../views";
import { folder, inert, oneLine, place, readable } from "../format";
import { subagentCount, todoProgress } from "./Progress";

function tags(session: Session) {
  const { branch, pull_requests: pulls, goal, team, status } = session;
  const [pull] = pulls;
  const all: [IconName, meaning: string, text: string | false | null | undefined][] = [
    ["todo", "to-do list", todoProgress(session)],
    ["running", "running", subagentCount(session)],
    ["branch", "branch", branch && inert(branch)],
    [
      "pull",
      "pull request",
      pull &&
        `#${pull.number}${pull.status === status ? "" : ` ${readable(pull.status)}`}${pulls.length > 1 ? ` +${pulls.length - 1}` : ""}`,
    ],
    ["inbox", "messages", session.activity && session.queued > 0 && `${session.queued} queued`],
    ["goal", "goal", goal && (goal.state === "active" ? `${goal.continuations}/${goal.max}` : goal.state)],
    ["team", "team", team],
  ];
  return all.filter(([, , text]) => text);
}

export const tagWords = (session: Session) => tags(session).map(([, meaning, text]) => `${meaning} ${text}`);

export function Tags({ session }: { session: Session }) {
  return (
    <span class="tags">
      <span>{session.agent}</span>
      {session.model && <span class="clipped model">{oneLine(session.model)}</span>}
      <span class="clipped place">{folder(place(session))}</span>
      {tags(session).map(([icon, meaning, text]) => (
        <span class={icon === "branch" ? "clipped" : undefined} title={meaning}>
          <Icon name={icon} />
          <span class="unseen">{meaning} </span>
          {text}
        </span>
      ))}
    </span>
  );
}
