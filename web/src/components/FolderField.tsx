// A field for a folder, which suggests those that sessions work in.
import type { ComponentProps } from "preact";
import { useId } from "preact/hooks";
import { folder, place } from "../format";
import { home, sessions } from "../live";
import { Field, NO_AUTOCORRECT } from "./Layout";

export const absolute = (typed: string) => typed.replace(/^~(?=\/|$)/, () => home.value);

type Props = Pick<ComponentProps<"input">, "required" | "autofocus" | "defaultValue"> & { note?: string };

export function FolderField({ note, ...rest }: Props) {
  const id = useId();
  return (
    <>
      <Field title="Folder" note={note}>
        <input name="folder" list={id} placeholder="~/code/project" {...rest} {...NO_AUTOCORRECT} />
      </Field>
      <datalist id={id}>
        {[...new Set(sessions.value.map((session) => folder(place(session))))].sort().map((path) => (
          <option value={path} />
        ))}
      </datalist>
    </>
  );
}
