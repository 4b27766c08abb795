import { useState } from "preact/hooks";
import { post } from "../api";
import { useAction, useEvery, useFetched } from "../hooks";
import { lastTeamEvent, sessions } from "../live";
import { Confirmation } from "../components/Confirmation";
import { GuardedButton } from "../components/GuardedButton";
import { Empty } from "../components/Layout";
import { ErrorMessage } from "../components/ErrorMessage";
import { Status } from "../components/Status";
import { sessionLink } from "../route";
import { NewTask, NewTeam } from "../teams/Forms";
import { Task, isActive } from "../teams/Task";
import type { Team, TeamTask } from "../views";
import { count } from "../format";

// The page polls, because a check's result or a checkpoint produces no event.
const REFRESH = 3;
const INITIAL_ENDED_TASKS = 5;

export function Teams() {
  const { data, problem, refresh } = useFetched<Team[]>("/v1/teams", lastTeamEvent.value, useEvery(REFRESH));
  const [isCreating, setCreating] = useState(false);
  return (
    <div class="page narrow">
      <header class="title">
        <h1>Teams</h1>
        <button onClick={() => setCreating(true)}>New team</button>
      </header>
      <ErrorMessage of={problem} />
      {data?.length === 0 && (
        <Empty icon="team" title="No teams yet">
          <p>In a team, one session gives tasks to the others and checks their reports.</p>
        </Empty>
      )}
      {data?.map((team) => (
        <TeamView key={team.name} team={team} />
      ))}
      {isCreating && <NewTeam onDone={refresh} onClose={() => setCreating(false)} />}
    </div>
  );
}

function TeamView({ team }: { team: Team }) {
  const path = `/v1/teams/${encodeURIComponent(team.name)}`;
  const { data = [], problem } = useFetched<TeamTask[]>(`${path}/tasks`, team);
  const action = useAction();
  const [opened, setOpened] = useState<"task" | "close" | null>(null);
  const [listed, setListed] = useState(INITIAL_ENDED_TASKS);
  const ended = data.filter((task) => !isActive(task)).reverse();
  const isOpen = team.state === "open";
  return (
    <section class="panel team" aria-label={`Team ${team.name}`}>
      <header class="actions">
        <h2 class="lead">{team.name}</h2>
        {!isOpen && <Status of={team.state} />}
        <small class="grow">{count(team.active_tasks, "active task")}</small>
        <div class="actions">
          {isOpen && <button onClick={() => setOpened("task")}>New task</button>}
          <GuardedButton onPress={() => action.run(() => post(`${path}/${isOpen ? "drain" : "resume"}`))}>
            {isOpen ? "Drain" : "Resume"}
          </GuardedButton>
          <button onClick={() => setOpened("close")}>Close</button>
        </div>
      </header>
      <ul class="members">
        {[team.coordinator, ...team.workers].map((name) => (
          <li key={name}>
            <a href={sessionLink(name)} data-row>
              <strong class="clipped">
                {name} {name === team.coordinator && <small>coordinator</small>}
              </strong>
              <Status of={sessions.value.find((session) => session.name === name)?.status ?? "unknown"} />
            </a>
          </li>
        ))}
      </ul>
      <ErrorMessage of={action.problem ?? problem} />
      {[...data.filter(isActive), ...ended.slice(0, listed)].map((task) => (
        <Task key={task.id} task={task} />
      ))}
      {ended.length > listed && (
        <button class="quiet" onClick={() => setListed(listed * 4)}>
          Show earlier tasks
        </button>
      )}
      {opened === "task" && <NewTask team={team} onClose={() => setOpened(null)} />}
      {opened === "close" && (
        <Confirmation
          title={`Close ${team.name}?`}
          verb="Close team"
          act={() => post(`${path}/close`)}
          onClose={() => setOpened(null)}
        >
          Its sessions keep running. A team with active tasks cannot be closed.
        </Confirmation>
      )}
    </section>
  );
}
