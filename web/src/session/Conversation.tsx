// A session's conversation: its turns and cancelled messages in order, then open asks, queued messages and the send
// box.
import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sessionPath } from "../api";
import { AskCard } from "../asks/AskCard";
import { restartMovedGuards } from "../click-guard";
import { useFetched } from "../hooks";
import { asks, lastEventOf } from "../live";
import { Icon } from "../components/Icon";
import { Empty } from "../components/Layout";
import { Markdown } from "../components/Markdown";
import { ErrorMessage } from "../components/ErrorMessage";
import { Age, Status } from "../components/Status";
import { Plain } from "../components/Text";
import type { Message, Prompt, Session, Turn } from "../views";
import { clock, duration, oneLine, readable } from "../format";
import { Held, Receipt, SendAgain } from "./Receipts";
import { SendBox } from "./SendBox";

const INITIAL_TURNS = 20;
const NEAR_END_PIXELS = 80;
const ORIGINS: Record<Prompt["origin"], string> = {
  message: "Delivered",
  typed: "Typed in the terminal",
  notification: "The agent's own notification",
  wakeup: "Scheduled wake-up",
  unknown: "Origin unknown",
};

export function Conversation({ session }: { session: Session }) {
  const [limit, setLimit] = useState(INITIAL_TURNS);
  const [path, event] = [sessionPath(session.name), lastEventOf.value.get(session.name)];
  const turns = useFetched<Turn[]>(`${path}/turns?limit=${limit}`, event, session.usage.turns, session.last_answer);
  const outbox = useFetched<Message[]>(
    `${path}/messages?retryable=true`,
    event,
    session.hold?.reason,
    session.queued,
    session.held,
  );
  const inTurns = new Set(turns.data?.flatMap((turn) => turn.prompts.map((prompt) => prompt.message)));
  const hasEarlier = (turns.data?.[0]?.id ?? 0) > 1 && session.usage.turns > limit;
  const messages = new Map(outbox.data?.map((message) => [message.id, message]));
  const outsideTurns = [...messages.values()].filter((message) => !inTurns.has(message.id));
  /** Renders the messages that belong above a turn or, with no turn given, below the last one. */
  const receipts = (turn?: Turn) =>
    outsideTurns
      .filter((message) => nextTurn(message, turns.data) === turn)
      .map((message) => <Receipt key={message.id} message={message} session={session} />);
  const open = asks.value.filter((ask) => ask.session === session.name);

  const log = useRef<HTMLDivElement>(null);
  const sticksToEnd = useRef(true);
  const placedAt = useRef(0);
  useLayoutEffect(() => {
    if (!sticksToEnd.current) return;
    // Scroll to the start of an open ask, however long it is, and otherwise to the end.
    const ask = log.current!.querySelector<HTMLElement>(".ask");
    log.current!.scrollTop = ask ? ask.offsetTop - NEAR_END_PIXELS : log.current!.scrollHeight;
    placedAt.current = log.current!.scrollTop;
    restartMovedGuards();
  }, [turns.data, outbox.data, session.asks.join(), session.state]);
  function noteScroll() {
    const { scrollTop, scrollHeight, clientHeight } = log.current!;
    sticksToEnd.current = scrollTop === placedAt.current || scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
  }

  return (
    <>
      <div class="scroller" ref={log} onScroll={noteScroll} tabIndex={0} role="region" aria-label="Conversation">
        <div class="column">
          <ErrorMessage of={turns.problem ?? outbox.problem} />
          {hasEarlier && <button onClick={() => setLimit(limit + INITIAL_TURNS)}>Show earlier turns</button>}
          {turns.data?.length === 0 && !open.length && !messages.size && !session.exit && (
            <Empty icon="inbox" title="No turns yet">
              <p>Send the first prompt below.</p>
            </Empty>
          )}
          {turns.data?.map((turn, index) => (
            <Fragment key={turn.id}>
              {(index > 0 || !hasEarlier) && receipts(turn)}
              <TurnView turn={turn} session={session} messages={messages} />
            </Fragment>
          ))}
          {session.background.map((task) => (
            <p class="aside" key={task.id}>
              <Icon name="pending" /> In the background for <Age since={task.since} />: {oneLine(task.description)}
            </p>
          ))}
          {open.map((ask) => (
            <AskCard key={ask.id} ask={ask} />
          ))}
          {receipts()}
          <Held messages={outsideTurns} session={session} />
          {session.reason === "crashed" && session.exit?.last_lines && (
            <Plain class="code" text={session.exit.last_lines} />
          )}
        </div>
      </div>
      <SendBox session={session} onSent={() => (sticksToEnd.current = true)} />
    </>
  );
}

/** Returns the first turn after a message ended. An uncertain message has none, so it stays visible at the bottom. */
function nextTurn({ delivery, ended_at }: Message, turns: Turn[] = []): Turn | undefined {
  if (ended_at !== null && delivery !== "uncertain") return turns.find((turn) => turn.started_at > ended_at);
}

function TurnView({ turn, session, messages }: { turn: Turn; session: Session; messages: Map<string, Message> }) {
  function sendAgain(prompt: Prompt) {
    const message = messages.get(prompt.message ?? "");
    return message && <SendAgain message={message} session={session} />;
  }
  return (
    <section class="turn">
      <h2 class="unseen">Turn {turn.id}</h2>
      {turn.prompts.map((prompt) => (
        <div class="prompt">
          <Plain text={prompt.text} />
          <p class="receipt">
            {prompt.origin === "message" && <Icon name="tick" />} {ORIGINS[prompt.origin]} · {clock(turn.started_at)}
            {sendAgain(prompt)}
          </p>
        </div>
      ))}
      {turn.answer && <Markdown text={turn.answer} />}
      <p class="aside">
        <Status of={turn.outcome ?? session.state} />
        {turn.error && `${readable(turn.error)} · `}
        {turn.duration === null ? <Age since={turn.started_at} /> : duration(turn.duration)}
      </p>
    </section>
  );
}
