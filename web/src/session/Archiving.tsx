// Archiving one session, or all that a filter shows.
import { useState } from "preact/hooks";
import { ApiError, post, sessionPath } from "../api";
import { Confirmation } from "../components/Confirmation";
import { showNotice } from "../components/Toasts";
import { count, inert } from "../format";
import { announcement } from "../notifications";
import { go } from "../route";
import type { Removed, Session } from "../views";

const KEPT = "Branches and records are kept, and Resume brings a session back.";

async function archive(name: string, force: boolean) {
  const { cancelled, kept_folder } = await post<Removed>(`${sessionPath(name)}/archive`, { force });
  const details = [
    kept_folder && `The folder ${inert(kept_folder)} is kept.`,
    cancelled.length > 0 && `${count(cancelled.length, "message")} cancelled. Its conversation still shows them.`,
  ].flatMap((detail) => detail || []);
  if (details.length) showNotice({ title: `${name} is archived`, details });
  else announcement.value = `${name} is archived.`;
}

export function ArchiveDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [hasUnsavedWork, setHasUnsavedWork] = useState(false);
  const effects = [
    !session.exit && "ends the agent",
    session.queued > 0 && `cancels ${count(session.queued, "queued message")}`,
    session.worktree && "removes the worktree",
    "takes the session off the list",
  ].flatMap((effect) => effect || []);
  const act = () =>
    archive(session.name, hasUnsavedWork).then(
      () => go("#/"),
      (error: ApiError) => {
        if (error.code !== "work_would_be_lost" || hasUnsavedWork) throw error;
        setHasUnsavedWork(true);
        const hint = "If you archive it anyway, they are saved, and Resume puts them back.";
        throw new ApiError(error.code, error.message, hint, false);
      },
    );
  return (
    <Confirmation
      title={`Archive ${session.name}?`}
      verb={hasUnsavedWork ? "Archive anyway" : "Archive"}
      act={act}
      onClose={onClose}
    >
      {`This ${new Intl.ListFormat("en").format(effects)}. ${KEPT}`}
    </Confirmation>
  );
}

/** It goes on past a session that is refused, and then says why each was. */
export function ArchiveAll({ sessions }: { sessions: Session[] }) {
  const [isConfirming, setConfirming] = useState(false);
  const names = sessions.map((session) => session.name);
  async function act() {
    const details: string[] = [];
    for (const name of names)
      await archive(name, false).catch((error: ApiError) => details.push(inert(`${name}: ${error.message}`)));
    if (details.length) showNotice({ title: `${count(details.length, "session")} not archived`, details });
  }
  return (
    <>
      <button onClick={() => setConfirming(true)}>Archive these</button>
      {isConfirming && (
        <Confirmation
          title={`Archive ${count(names.length, "session")}?`}
          verb="Archive"
          act={act}
          onClose={() => setConfirming(false)}
        >
          {`This stops ${names.join(", ")}, cancels what is queued and removes their worktrees. ${KEPT}`}
        </Confirmation>
      )}
    </>
  );
}
