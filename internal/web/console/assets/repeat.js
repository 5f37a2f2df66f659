// Work that goes on for as long as a signal allows.

const changes = new EventTarget();

/** Has everything that repeats run now, because something was changed. */
export function refresh() {
  changes.dispatchEvent(new Event("change"));
}

document.addEventListener("visibilitychange", refresh);

/**
 * Runs a job now and again after each pause. It rests while nobody can see the page.
 * @param {number} pause in milliseconds @param {AbortSignal} signal
 * @param {() => Promise<unknown>} job @param {(error: unknown) => void} failed
 */
export async function repeat(pause, signal, job, failed) {
  while (!signal.aborted) {
    // Listening starts before the job, which may read just too early to see a change.
    const round = new AbortController();
    const woken = new Promise((wake) => changes.addEventListener("change", wake, { signal: round.signal }));
    if (!document.hidden) await job().catch((error) => signal.aborted || failed(error));
    await Promise.race([woken, new Promise((wake) => setTimeout(wake, pause))]);
    round.abort();
  }
}

/**
 * Returns a function that starts a job for a key, and ends the job of the key before.
 * @param {AbortSignal} signal ends the last job
 */
export function oneAtATime(signal) {
  let current = new AbortController();
  /** @type {string | undefined} */
  let running;
  signal.addEventListener("abort", () => current.abort());
  /** @param {unknown} key @param {(signal: AbortSignal) => unknown} job */
  return (key, job) => {
    if (signal.aborted || running === JSON.stringify(key)) return;
    running = JSON.stringify(key);
    current.abort();
    current = new AbortController();
    job(current.signal);
  };
}
