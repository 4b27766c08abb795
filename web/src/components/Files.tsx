// Attaching files to a form by paste, drop, a picker or a phone's camera, and the list of those attached.
import { useEffect, useRef } from "preact/hooks";
import type { Attachment, Attachments } from "../attachments";
import { fileSize, oneLine } from "../format";
import { ErrorMessage } from "./ErrorMessage";
import { Icon, type IconName } from "./Icon";

const THUMBNAIL_PIXELS = 64;

export const carriesFiles = (event: DragEvent) => !!event.dataTransfer?.types.includes("Files");

/** The buttons that pick files. Files can also be pasted or dropped anywhere in the dialog or page that holds them. */
export function FilePickers({ into }: { into: Attachments }) {
  const pickers = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    const area = pickers.current!.closest<HTMLElement>("dialog, main")!;
    const listening = new AbortController();
    const options = { signal: listening.signal };
    const highlight = (isOn: boolean) => area.classList.toggle("dropping", isOn);
    function take(event: Event, data: DataTransfer | null) {
      highlight(false);
      if (!data?.files.length) return;
      event.preventDefault();
      into.add(data.files);
    }
    area.addEventListener("paste", (event) => isRichText(event) || take(event, event.clipboardData), options);
    area.addEventListener("drop", (event) => take(event, event.dataTransfer), options);
    area.addEventListener("dragover", (event) => highlight(carriesFiles(event)) && event.preventDefault(), options);
    area.addEventListener("dragleave", () => highlight(false), options);
    return () => {
      listening.abort();
      highlight(false);
    };
  }, [into]);
  return (
    <span class="pickers" ref={pickers}>
      <Picker into={into} icon="clip" title="Attach files" />
      <Picker into={into} icon="camera" title="Take a photo" />
    </span>
  );
}

/** An office program puts a picture of the copied text on the clipboard too, but it is the text that is meant. */
const isRichText = ({ clipboardData }: ClipboardEvent) =>
  ["text/plain", "text/html"].every((type) => clipboardData?.types.includes(type));

function Picker({ into, icon, title }: { into: Attachments; icon: IconName; title: string }) {
  const input = useRef<HTMLInputElement>(null);
  function take() {
    into.add(input.current!.files!);
    input.current!.value = ""; // so that the same file can be picked again
  }
  const kind = icon === "camera" ? ({ accept: "image/*", capture: "environment" } as const) : { multiple: true };
  return (
    <>
      <input ref={input} type="file" hidden onChange={take} {...kind} />
      <button
        type="button"
        class={`quiet square ${icon}`}
        aria-label={title}
        title={title}
        onClick={() => input.current!.click()}
      >
        <Icon name={icon} />
      </button>
    </>
  );
}

export function AttachedFiles({ of }: { of: Attachments }) {
  const all = of.all.value;
  if (!all.length) return null;
  return (
    <>
      <ul class="files" aria-label="Attached files">
        {all.map((attachment) => (
          <AttachedFile key={attachment} of={attachment} onRemove={() => of.remove(attachment)} />
        ))}
      </ul>
      <ErrorMessage of={all.find((attachment) => attachment.problem.value)?.problem.value} />
    </>
  );
}

function AttachedFile({ of: { file, isUploading, problem }, onRemove }: { of: Attachment; onRemove: () => void }) {
  const name = oneLine(file.name);
  return (
    <li class={problem.value && "refused"}>
      {file.type.startsWith("image/") ? <Thumbnail of={file} /> : <Icon name="clip" />}
      <span class="clipped">{name}</span>
      <small>{isUploading.value ? "uploading…" : problem.value ? "not uploaded" : fileSize(file.size)}</small>
      <button type="button" class="quiet square" aria-label={`Remove ${name}`} onClick={onRemove}>
        <Icon name="close" />
      </button>
    </li>
  );
}

/** Pasted images all have the same name. This is a canvas because the page's policy allows no `blob:` image. */
function Thumbnail({ of }: { of: File }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    createImageBitmap(of, { resizeWidth: THUMBNAIL_PIXELS }).then(
      (image) => canvas.current?.getContext("bitmaprenderer")?.transferFromImageBitmap(image),
      () => {}, // The browser cannot decode it, so the square stays blank.
    );
  }, [of]);
  return <canvas ref={canvas} aria-hidden="true" />;
}

/** The files of a message that has been sent. */
export function SentFiles({ of }: { of: { name: string; size: number }[] }) {
  if (!of.length) return null;
  return (
    <ul class="files">
      {of.map(({ name, size }) => (
        <li>
          <Icon name="clip" />
          <span class="clipped">{oneLine(name)}</span>
          <small>{fileSize(size)}</small>
        </li>
      ))}
    </ul>
  );
}
