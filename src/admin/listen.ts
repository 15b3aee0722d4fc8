import type { Server } from "bun";
import { StoppableClock, systemClock } from "../base/clock";
import type { Log } from "../base/log";
import type { Settings } from "../config/settings";
import { Incidents } from "../core/incidents";
import { ThrottledLog } from "../core/throttled-log";
import { embeddedPage } from "../http/embedded-page";
import type { Listener, ListenOptions } from "../transport/connection";
import { deny } from "./access";
import { AdminApi, failure, type Watched } from "./api";
import { ProcessMetrics } from "./process-metrics";

const MIN_TOKEN_LENGTH: number = 16;
const MAX_BODY_BYTES: number = 64 * 1024;
const PRIVATE_HEADERS: Readonly<Record<string, string>> = {
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

export function listenAdmin(
  { host, port }: Pick<ListenOptions, "host" | "port">,
  watched: Watched & { readonly settings: Settings; readonly log: Log },
): Listener {
  const { adminToken, maxConnections } = watched.settings;
  const clock = new StoppableClock(systemClock());
  const { log } = new ThrottledLog(clock, watched.log);
  const incidents = new Incidents(log);
  if (adminToken && adminToken.length < MIN_TOKEN_LENGTH)
    log("warn", `adminToken has under ${MIN_TOKEN_LENGTH} characters, so it could be guessed.`);
  const server = Bun.serve({
    hostname: host,
    port,
    development: false,
    // Outside development Bun would otherwise share the port with a second server.
    reusePort: false,
    maxRequestBodySize: MAX_BODY_BYTES,
    async fetch(request: Request, self: Server<undefined>): Promise<Response> {
      const response = await answer(request, self);
      for (const [name, value] of Object.entries(PRIVATE_HEADERS)) response.headers.set(name, value);
      return response;
    },
    error(error: Error): Response {
      log("error", "an admin request failed", { error });
      return failure(500, "The request failed. The server's log has the details.");
    },
  });
  const api = new AdminApi(watched);
  const metrics = new ProcessMetrics(watched, maxConnections, incidents);
  const page = embeddedPage("map");

  async function answer(request: Request, self: Server<undefined>): Promise<Response> {
    const url = URL.parse(request.url, "http://host");
    if (url === null) return failure(400, "The request's address could not be read.");
    if (url.pathname === "/healthz") return new Response("ok\n");
    if (url.pathname === "/readyz")
      return watched.isReady() ? new Response("ready\n") : new Response("not ready\n", { status: 503 });

    const address = self.requestIP(request)?.address;
    const denial = deny(request, adminToken);
    if (denial) {
      // A browser always tries with no password first.
      if (denial.status === 403 || request.headers.has("authorization"))
        incidents.report("admin-denied", { address, detail: denial.why });
      const response = failure(denial.status, denial.why);
      if (denial.status === 401) response.headers.set("www-authenticate", 'Basic realm="ninegrid", charset="UTF-8"');
      return response;
    }
    if (request.method === "POST") {
      // The command has a time-out of its own.
      self.timeout(request, 0);
      return api.post(request, url, address);
    }
    if (request.method !== "GET" && request.method !== "HEAD") return failure(405, "Use GET or POST.");
    if (url.pathname === "/metrics")
      return new Response(await metrics.scrape(), { headers: { "content-type": metrics.contentType } });
    return (await page(request, url.pathname)) ?? api.read(url);
  }

  return {
    port: server.port ?? port,
    async stop(): Promise<void> {
      clock.stop();
      void server.stop(true);
    },
  };
}
