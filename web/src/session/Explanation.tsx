// Why a session has its state: `roost explain` and `roost show`.
import { sessionPath } from "../api";
import { useEvery, useFetched } from "../hooks";
import { Facts, TabPanel } from "../components/Layout";
import { ErrorMessage } from "../components/ErrorMessage";
import { Status } from "../components/Status";
import type { Explanation as Explained, Session } from "../views";
import { count, duration, folder, inert, label, readable } from "../format";

const REFRESH = 2;

export function Explanation({ session }: { session: Session }) {
  const path = `${sessionPath(session.name)}/explanation`;
  const { data, problem } = useFetched<Explained>(path, session, useEvery(REFRESH));
  const { usage } = session;
  return (
    <TabPanel title="State">
      <ErrorMessage of={problem} />
      {data && (
        <>
          <p class="verdict">
            <Status of={data.state} /> because {inert(data.rule)}.
          </p>
          {/* An older roost on another host leaves the keys out. */}
          {data.keys?.map((advice) => (
            <p key={advice} class="status red">
              Keys: {inert(advice)}
            </p>
          ))}
          <h2>What each source last said</h2>
          <ul class="panel lines">
            {data.sources.map(({ source, said, age, problem }) => (
              <li key={source}>
                <strong>{label(source)}</strong>
                <span class="grow">
                  {inert(said ?? "nothing yet")} {problem && <span class="status red">Problem: {inert(problem)}</span>}
                </span>
                {age !== null && <small>{duration(age)} ago</small>}
              </li>
            ))}
          </ul>
        </>
      )}
      <h2>Session</h2>
      <Facts
        of={{
          "Takes a prompt": data && (data.obstacle ? `Not now: ${readable(data.obstacle)}` : "Yes"),
          Folder: folder(session.folder),
          Agent: [session.agent, session.profile].filter(Boolean).join(", profile "),
          "Started by": session.parent,
          Attached: session.attached ? "Someone is at its terminal" : "Nobody",
          Usage: `${count(usage.turns, "turn")}, ${count(usage.input_tokens, "token")} in, ${usage.output_tokens.toLocaleString()} out`,
          Context: usage.context_tokens && count(usage.context_tokens, "token"),
          "Exit status": session.exit?.status,
        }}
      />
    </TabPanel>
  );
}
