// Writing and sending a prompt.
import { useReducer } from "preact/hooks";
import { forgetKey, postOnce, sessionPath } from "../api";
import { announcement } from "../notifications";
import { useAction } from "../hooks";
import { ErrorMessage } from "../components/ErrorMessage";
import type { Session } from "../views";

type Draft = { text: string; isCommand: boolean };
/** Unsent text by session, so that it survives switching to another session. */
const drafts = new Map<string, Draft>();
const blank = (): Draft => ({ text: "", isCommand: false });

export function SendBox({ session, onSent }: { session: Session; onSent: () => void }) {
  const { run, isBusy, problem } = useAction();
  const [, redraw] = useReducer((count: number, _: void) => count + 1, 0);
  const draft = drafts.get(session.name) ?? blank();
  const path = `${sessionPath(session.name)}/messages`;
  const mayBeCommand = draft.text.startsWith("/");

  function change(to: Partial<Draft>) {
    // After any edit, sending makes a new message, even if the text ends up the same.
    forgetKey(path);
    drafts.set(session.name, { ...(drafts.get(session.name) ?? blank()), ...to });
    redraw();
  }
  function send(event: Event) {
    event.preventDefault();
    const sent = drafts.get(session.name) ?? blank();
    const { text, isCommand } = sent;
    if (!text.trim()) return;
    run(async () => {
      await postOnce(path, path, { text, command: isCommand && text.startsWith("/") });
      if (drafts.get(session.name) === sent) change(blank());
      announcement.value = `Message queued for ${session.name}.`;
      onSent();
    });
  }
  function sendOnEnter(event: KeyboardEvent) {
    // A touch keyboard has no Shift+Enter, so there Enter makes a new line.
    const isPlain = !event.shiftKey && !event.isComposing && !matchMedia("(pointer: coarse)").matches;
    if (event.key === "Enter" && (isPlain || event.ctrlKey || event.metaKey)) send(event);
  }

  if (session.exit) return null;
  return (
    <form class="send column" onSubmit={send} aria-busy={isBusy}>
      <ErrorMessage of={problem} />
      {mayBeCommand && (
        <label class="check">
          <input type="checkbox" checked={draft.isCommand} onChange={() => change({ isCommand: !draft.isCommand })} />{" "}
          Run as a slash command
        </label>
      )}
      <div>
        <textarea
          rows={1}
          aria-label={`Message ${session.name}`}
          placeholder={`Message ${session.name}`}
          data-entry
          value={draft.text}
          onInput={(event) => change({ text: event.currentTarget.value })}
          onKeyDown={sendOnEnter}
        />
        <button class="primary">Send</button>
      </div>
    </form>
  );
}
