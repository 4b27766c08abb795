// Where a session works, and what it is part of.
import { Icon, type IconName } from "../components/Icon";
import type { Session } from "../views";
import { folder, inert, readable } from "../format";

function tags({ branch, pull_requests: pulls, goal, team, status }: Session) {
  const [pull] = pulls;
  const all: [IconName, meaning: string, text: string | null | undefined][] = [
    ["branch", "branch", branch && inert(branch)],
    [
      "pull",
      "pull request",
      pull &&
        `#${pull.number}${pull.status === status ? "" : ` ${readable(pull.status)}`}${pulls.length > 1 ? ` +${pulls.length - 1}` : ""}`,
    ],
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
      <span class="clipped place">{folder(session.worktree?.repository ?? session.folder)}</span>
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
