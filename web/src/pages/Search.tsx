// Searching the prompts, answers and steps of every session. The search is in the address, so Back returns to it.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { ErrorMessage } from "../components/ErrorMessage";
import { FolderField, absolute } from "../components/FolderField";
import { Empty, Field, submitHandler } from "../components/Layout";
import { clock, count, day, inert } from "../format";
import { useFetched } from "../hooks";
import { now } from "../live";
import { query, setQuery, turnLink } from "../route";
import type { Hit } from "../views";

const MAX_HITS = 100;
const PERIODS = [
  ["", "Any time"],
  ["1", "The last day"],
  ["7", "The last week"],
  ["30", "The last 30 days"],
];

export function Search() {
  const option = (name: string) => query.value.get(name) ?? "";
  const [words, folder, days] = [option("words"), option("folder"), option("days")];
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => void (words || box.current!.focus()), []);
  // Searching again for the same words must find what is new, so each search counts as a different one.
  const [searches, setSearches] = useState(0);
  const search = submitHandler((text) => {
    setSearches(searches + 1);
    setQuery({ words: text("words") ?? "", folder: text("folder") ?? "", days: text("days") ?? "" });
  });
  return (
    <div class="page narrow">
      <header class="title">
        <h1>Search</h1>
      </header>
      <form class="search" role="search" onSubmit={search}>
        <Field title="Words">
          <input ref={box} type="search" name="words" defaultValue={words} required data-entry />
        </Field>
        <FolderField note="optional" defaultValue={folder} />
        <Field title="Since">
          <select name="days">
            {PERIODS.map(([value, title]) => (
              <option value={value} selected={value === days}>
                {title}
              </option>
            ))}
          </select>
        </Field>
        <button class="primary">Search</button>
      </form>
      {words ? (
        <Results key={`${query.value} ${searches}`} words={words} folder={folder} days={Number(days)} />
      ) : (
        <p class="note">Finds the turns whose prompts, answer or steps have all the words, in archived sessions too.</p>
      )}
    </div>
  );
}

function Results({ words, folder, days }: { words: string; folder: string; days: number }) {
  const since = useMemo(() => Math.floor(now.peek() - days * 86400), []);
  const options = new URLSearchParams({ words, limit: String(MAX_HITS) });
  if (folder) options.set("folder", absolute(folder));
  if (days) options.set("since", String(since));
  const { data: hits, problem } = useFetched<Hit[]>(`/v1/search?${options}`);
  return (
    <>
      <ErrorMessage of={problem} />
      <p class={hits?.length ? "note" : "unseen"} aria-live="polite">
        {hits && `${hits.length === MAX_HITS ? "The latest " : ""}${count(hits.length, "turn")}`}
      </p>
      {hits?.length === 0 && (
        <Empty icon="search" title="No turn has all of these words">
          <p>Only whole words match.</p>
        </Empty>
      )}
      <ul class="panel hits" hidden={!hits?.length}>
        {hits?.map(({ session, turn, snippet, at, archived }) => (
          <li>
            <a href={turnLink(session, turn)} data-row={session}>
              <span class="how">
                <strong class="clipped">{session}</strong> {archived && <span class="chip">archived</span>}{" "}
                <small>
                  turn {turn} · {day(at)}, {clock(at)}
                </small>
              </span>{" "}
              <span>{marked(inert(snippet), words)}</span>
            </a>
          </li>
        ))}
      </ul>
    </>
  );
}

const WORD = /([\p{L}\p{N}\p{M}]+)/u;
const folded = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Marks the words that were searched for. As in the search itself, case and accents do not count. */
function marked(snippet: string, words: string) {
  const wanted = new Set(folded(words).split(WORD));
  return snippet.split(WORD).map((part, index) => (index % 2 && wanted.has(folded(part)) ? <mark>{part}</mark> : part));
}
