// The completion condition of a goal or a task: its form fields, its description, and its last check.
import type { CheckResult } from "../views";
import { inert } from "../format";
import { Field, NO_AUTOCORRECT } from "./Layout";
import { Age, Status } from "./Status";
import { Plain } from "./Text";

export function ConditionFields() {
  return (
    <>
      <Field title="Done when this command succeeds" note="optional">
        <input name="check" placeholder="make test" {...NO_AUTOCORRECT} />
      </Field>
      <label class="check">
        <input type="checkbox" name="until_ready" /> Its pull request must be ready
      </label>
    </>
  );
}

export const condition = (form: FormData) => ({
  check: String(form.get("check") ?? "").trim() || null,
  until_ready: form.has("until_ready"),
});

export function Condition({ of: { check, until_ready } }: { of: { check: string | null; until_ready: boolean } }) {
  return (
    <>
      {check && <code>{inert(check)}</code>}
      {[check && " succeeds", until_ready && "its pull request is ready"].filter(Boolean).join(" and ")}
    </>
  );
}

export function LastCheck({ of }: { of: CheckResult | null }) {
  if (!of) return null;
  return (
    <>
      <p class="how">
        <strong>Last check</strong> <Status of={of.status === 0 ? "passed" : "failed"} />
        <small>
          {of.status ? `status ${of.status} · ` : ""}
          <Age since={of.at} /> ago
        </small>
      </p>
      {of.output && <Plain class="code" text={of.output} />}
    </>
  );
}
