// The steps of a session's unfolded turns. A turn is read from its end a page at a time, and then kept up to date with
// one request for whatever has changed in the session, so the cost does not depend on the length of a turn.
import { useEffect, useMemo, useReducer } from "preact/hooks";
import { type ApiError, call, sessionPath } from "../api";
import { connectionCount } from "../live";
import type { Session, StepPage, TurnStep } from "../views";

const FIRST_PAGE = 30;
const PAGE = 200;

/** The latest steps of one turn, with no gaps, oldest first. */
export type LoadedSteps = { steps: TurnStep[]; hasEarlier: boolean; limit: number };

export class StepLog {
  readonly turns = new Map<number, LoadedSteps>();
  problem?: ApiError;
  /** The `log_version` that all loaded steps are at least as new as. */
  private version = 0;
  private readonly unfolded = new Set<number>();
  private requests = Promise.resolve();
  private isUpdateQueued = false;

  constructor(
    private path: string,
    /** Whether the user is watching the end of the conversation, so that old steps can be dropped unnoticed. */
    private isAtEnd: () => boolean,
    private onChange: () => void,
  ) {}

  unfold(turn: number) {
    this.unfolded.add(turn);
    this.update();
  }

  fold(turn: number) {
    this.unfolded.delete(turn);
    this.enqueue(async () => void this.turns.delete(turn));
  }

  loadEarlier(turn: number) {
    this.enqueue(async () => {
      const loaded = this.turns.get(turn);
      if (!loaded?.hasEarlier) return;
      const page = await this.get(`?turn=${turn}&before=${loaded.steps[0]!.id}&limit=${PAGE}`);
      const steps = [...page.steps, ...loaded.steps];
      this.turns.set(turn, { steps, hasEarlier: page.more, limit: loaded.limit + PAGE });
    });
  }

  update() {
    if (this.isUpdateQueued) return;
    this.isUpdateQueued = true;
    this.enqueue(async () => {
      this.isUpdateQueued = false;
      if (this.turns.size) await this.applyChanges();
      for (const turn of this.unfolded) if (!this.turns.has(turn)) await this.loadLatest(turn);
    });
  }

  private async loadLatest(turn: number) {
    const page = await this.get(`?turn=${turn}&limit=${FIRST_PAGE}`);
    if (!this.turns.size) this.version = page.log_version;
    this.turns.set(turn, { steps: page.steps, hasEarlier: page.more, limit: PAGE });
  }

  private async applyChanges() {
    const page = await this.get(`/changes?after=${this.version}&limit=${PAGE}`);
    // When far behind, it is quicker to read the end again. The version goes back only if the database was restored.
    if (page.more || page.log_version < this.version) return this.turns.clear();
    this.version = page.log_version;
    for (const [turn, { steps, hasEarlier, limit }] of this.turns) {
      const changed = page.steps.filter((step) => step.turn === turn && !(hasEarlier && step.id < steps[0]!.id));
      const byId = new Map([...steps, ...changed].map((step) => [step.id, step]));
      const all = [...byId.values()].sort((a, b) => a.id - b.id);
      const kept = this.isAtEnd() ? all.slice(-limit) : all;
      this.turns.set(turn, { steps: kept, hasEarlier: hasEarlier || kept.length < all.length, limit });
    }
  }

  private get(rest: string) {
    return call<StepPage>("GET", `${this.path}/steps${rest}`);
  }

  /** Requests run one at a time, so an older reply can never replace a newer one. */
  private enqueue(request: () => Promise<void>) {
    this.requests = this.requests
      .then(request)
      .then(
        () => (this.problem = undefined),
        (problem: ApiError) => (this.problem = problem),
      )
      .then(this.onChange);
  }
}

/** Returns the session's steps, and a number that changes whenever they do. */
export function useStepLog(session: Session, isAtEnd: () => boolean) {
  const [changes, noteChange] = useReducer((count: number, _: void) => count + 1, 0);
  const log = useMemo(() => new StepLog(sessionPath(session.name), isAtEnd, () => noteChange()), []);
  useEffect(() => log.update(), [session.log_version, connectionCount.value]);
  return [log, changes] as const;
}
