// `roost diff`, a file at a time.
import { useMemo, useState } from "preact/hooks";
import { sessionPath } from "../api";
import { useFetched } from "../hooks";
import { Empty, TabPanel } from "../components/Layout";
import { ErrorMessage } from "../components/ErrorMessage";
import { Diff as Lines } from "../components/Text";
import type { Diff, Session } from "../views";
import { capitalised, count, inert } from "../format";

const INITIAL_OPEN_FILES = 10;
const INITIAL_FILES = 200;

type File = { path: string; notes: string[]; hunks: string; added: number; removed: number };

function parsed(part: string): File {
  const start = part.includes("\n@@") ? part.indexOf("\n@@") + 1 : part.length;
  const [first = "", ...head] = part.slice(0, start).trimEnd().split("\n");
  const hunks = part.slice(start);
  return {
    path: /^a\/(.*) b\/\1$/.exec(first)?.[1] ?? first,
    notes: head.filter((line) => !/^(index |--- |\+\+\+ )/.test(line)),
    hunks,
    added: hunks.split("\n+").length - 1,
    removed: hunks.split("\n-").length - 1,
  };
}

export function Changes({ session }: { session: Session }) {
  const { data, problem, refresh } = useFetched<Diff>(`${sessionPath(session.name)}/diff`, session.state);
  const [listed, setListed] = useState(INITIAL_FILES);
  // Not /^/m, which would also match after a carriage return inside a file's line.
  const files = useMemo(() => `\n${data?.text ?? ""}`.split("\ndiff --git ").slice(1).map(parsed), [data?.text]);
  const total = (key: "added" | "removed") => files.reduce((sum, file) => sum + file[key], 0);
  return (
    <TabPanel title="Diff">
      {problem?.code === "not_a_repository" ? (
        <Empty icon="branch" title="There is no diff">
          <p>{capitalised(inert(problem.message))}.</p>
        </Empty>
      ) : (
        <ErrorMessage of={problem} />
      )}
      {data && (
        <div class="actions">
          <p class="grow">
            {files.length ? <strong>{count(files.length, "file")} changed</strong> : "Nothing has changed"} since{" "}
            <code>{inert(data.base.replace(/^([0-9a-f]{12})[0-9a-f]{28,}$/, "$1"))}</code>{" "}
            {files.length > 0 && <Counts added={total("added")} removed={total("removed")} />}
          </p>
          <button onClick={refresh}>Refresh</button>
        </div>
      )}
      {data?.truncated && (
        <ErrorMessage
          of={{ message: "The diff is too long, and its end is left out", hint: "`git diff` has all of it." }}
        />
      )}
      {files.slice(0, listed).map((file, index) => (
        <FileView key={file.path} file={file} startsOpen={index < INITIAL_OPEN_FILES} />
      ))}
      {files.length > listed && <button onClick={() => setListed(listed * 2)}>Show more files</button>}
    </TabPanel>
  );
}

function FileView({ file, startsOpen }: { file: File; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class="mono">{inert(file.path)}</span> <Counts {...file} />{" "}
        <small>{inert(file.notes.join(", ").replace(/ file mode 100644/, ""))}</small>
      </summary>
      {isOpen && file.hunks && <Lines text={file.hunks} />}
    </details>
  );
}

function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="counts">
      <span class="status green">+{added}</span> <span class="status red">−{removed}</span>
    </span>
  );
}
