// Fetching and acting, each with a place for what went wrong.
import { signal, useComputed } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, call } from "./api";
import { connectionCount, now } from "./live";

/** Fetched again after a reconnection and whenever one of `causes` changes, one request at a time. */
export function useFetched<T>(path: string, ...dependencies: unknown[]) {
  const [result, setResult] = useState<{ data?: T; problem?: ApiError }>({});
  const queue = useRef({ next: null as string | null, isRunning: false }).current;

  async function refresh() {
    queue.next = path;
    if (queue.isRunning) return;
    queue.isRunning = true;
    for (let wanted; (wanted = queue.next);) {
      queue.next = null;
      await call<T>("GET", wanted).then(
        (data) => setResult({ data }),
        // What is drawn from the data may hold something half written.
        (problem: ApiError) => setResult(({ data }) => ({ data: problem.isOutage ? data : undefined, problem })),
      );
    }
    queue.isRunning = false;
  }

  useEffect(() => void refresh(), [path, connectionCount.value, ...dependencies]);
  return { ...result, refresh };
}

/** A cause for `useFetched`, for what changes with no event. Only the caller is drawn again, and only that often. */
export function useEvery(seconds: number) {
  return useComputed(() => Math.floor(now.value / seconds)).value;
}

export function useAction() {
  const [problem, setProblem] = useState<ApiError>();
  const [isBusy, setBusy] = useState(false);
  const running = useRef(false);

  async function run(work: () => Promise<unknown>) {
    if (running.current) return;
    setBusy((running.current = true));
    setProblem(undefined);
    await work().catch(setProblem);
    setBusy((running.current = false));
  }

  return { run, isBusy, problem };
}

export const isVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (isVisible.value = !document.hidden));
