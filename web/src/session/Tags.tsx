// Where a session works, and what it is part of.
import type { Session } from "../views";
import { folder } from "../words";

export const tagWords = (_: Session): string[] => [];

export function Tags({ session }: { session: Session }) {
  return (
    <span class="tags">
      <span>{session.agent}</span>
      <span class="clipped">{folder(session.folder)}</span>
    </span>
  );
}
