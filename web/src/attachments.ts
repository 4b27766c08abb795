// The files that are attached to an unsent form. Each is uploaded as soon as it is attached, so that sending is quick
// and a refusal is seen early.
import { signal } from "@preact/signals";
import { ApiError, call } from "./api";
import type { File as Upload } from "./views";

export class Attachment {
  readonly isUploading = signal(false);
  readonly problem = signal<ApiError | undefined>(undefined);
  private id?: Promise<string>;

  constructor(readonly file: File) {}

  /** Returns the id of its upload. It uploads the file unless that has been done. */
  upload(): Promise<string> {
    return (this.id ??= this.send());
  }

  forgetUpload() {
    this.id = undefined;
  }

  /** An error is ignored, because the daemon deletes an unused upload by itself in the end. */
  discardUpload() {
    this.id?.then((id) => call("DELETE", `/v1/uploads/${id}`)).catch(() => {});
  }

  private async send(): Promise<string> {
    const { file } = this;
    this.isUploading.value = true;
    this.problem.value = undefined;
    try {
      await requireReadable(file);
      return (await call<Upload>("POST", `/v1/uploads?name=${encodeURIComponent(file.name || "file")}`, file)).id;
    } catch (error) {
      this.forgetUpload();
      throw (this.problem.value = error as ApiError);
    } finally {
      this.isUploading.value = false;
    }
  }
}

/** A browser reports the upload of a folder or of a deleted file as a failure of the network. */
async function requireReadable(file: File) {
  try {
    await (file.size ? file.slice(0, 1) : file).arrayBuffer();
  } catch {
    throw new ApiError("unreadable", `${file.name} cannot be read`, "It is a folder, or it has changed.", false);
  }
}

export class Attachments {
  readonly all = signal<Attachment[]>([]);

  add(files: Iterable<File>) {
    const added = [...files].map((file) => new Attachment(file));
    this.all.value = [...this.all.value, ...added];
    for (const attachment of added) attachment.upload().catch(() => {}); // It shows its own problem.
  }

  remove(...removed: Attachment[]) {
    this.all.value = this.all.value.filter((attachment) => !removed.includes(attachment));
    for (const attachment of removed) attachment.discardUpload();
  }

  /** Waits for the uploads, and makes a request with their ids. If it succeeds, the files are taken off the form. */
  async sendWith<T>(request: (ids: string[] | undefined) => Promise<T>): Promise<T> {
    const sent = this.all.value;
    const attempt = async () => {
      const ids = await Promise.all(sent.map((attachment) => attachment.upload())).catch(() => {
        throw new ApiError(
          "not_uploaded",
          "Nothing was sent",
          "A file was not uploaded. Remove it, or try again.",
          false,
        );
      });
      if (sent.some((attachment) => !this.all.value.includes(attachment)))
        throw new ApiError("files_changed", "Nothing was sent", "A file was removed while it was uploading.", false);
      // A host with an older roost refuses a key that it does not know, even if the list is empty.
      return request(ids.length ? ids : undefined);
    };
    const reply = await attempt().catch((error: ApiError) => {
      if (error.code !== "unknown_upload") throw error;
      for (const attachment of sent) attachment.forgetUpload();
      return attempt();
    });
    this.all.value = this.all.value.filter((attachment) => !sent.includes(attachment));
    return reply;
  }
}
