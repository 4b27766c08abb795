// A field for a model, which suggests those that the agent's sessions use.
import { useId } from "preact/hooks";
import { sessions } from "../live";
import { Field, NO_AUTOCORRECT } from "./Layout";

/** With no `agent`, the models of all agents are suggested. */
export function ModelField({ agent, current }: { agent: string; current?: string | null }) {
  const id = useId();
  const models = sessions.value.flatMap((session) => ((!agent || session.agent === agent) && session.model) || []);
  return (
    <>
      <Field title="Model" note="optional">
        <input name="model" list={id} placeholder={current ?? undefined} autocomplete="off" {...NO_AUTOCORRECT} />
      </Field>
      <datalist id={id}>
        {[...new Set(models)].sort().map((model) => (
          <option value={model} />
        ))}
      </datalist>
    </>
  );
}
