// A state as a shape, a colour and a word together.
import { now } from "../live";
import { duration, label } from "../words";
import { Icon, type IconName } from "./Icon";

const LOOKS: [IconName, string, string][] = [
  ["asking", "amber", "needs_input blocked uncertain"],
  ["turning", "blue", "working starting running dispatching active submitted"],
  ["pending", "violet", "background ci_pending review_pending pending queued draining reported"],
  ["done", "green", "ready done completed passed approved finished"],
  ["done", "violet", "merged"],
  ["failed", "red", "failed conflict ci_failed changes_requested"],
  ["unknown", "red", "unknown"],
  ["paused", "amber", "paused interrupted"],
  ["stopped", "grey", "exited closed stopped cancelled"],
];

export function Status({ of, isBare }: { of: string; isBare?: boolean }) {
  const [icon, tone] = LOOKS.find(([, , states]) => states.split(" ").includes(of)) ?? (["ring", "grey"] as const);
  return (
    <span class={`status ${tone}`}>
      <Icon name={icon} />
      {!isBare && label(of)}
    </span>
  );
}

/** A component of its own, so that only this is drawn again each second. */
export function Age({ since }: { since: number }) {
  return <>{duration(now.value - since)}</>;
}
