/** Rejects with the server's own words, or the browser's. A body makes it a POST. */
export async function ask<Answer>(path: string, body?: object): Promise<Answer> {
  // Without any password that the page's own address has, which `fetch` would refuse.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, post ?? { signal: AbortSignal.timeout(5000) });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof Error && "status" in error && error.status === 404;
}

/** Runs `task` now and then at intervals, one at a time, and not while the tab is hidden. It must not reject. */
export async function poll(intervalMs: number, task: () => Promise<void>): Promise<never> {
  for (;;) {
    if (!document.hidden) await task();
    await new Promise((resolve) => setTimeout(resolve, intervalMs));
  }
}
