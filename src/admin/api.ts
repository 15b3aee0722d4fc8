import type { Area } from "../aoi/grid";
import { isJsonObject, parseJson } from "../base/json";
import type { CommandFailure } from "../game/commands";
import type { Reporter } from "./reporter";
import type { Status } from "./reports";
import { totalStatus, totalView } from "./totals";

const STATUS_OF: Readonly<Record<CommandFailure, number>> = {
  unknown: 404,
  "bad-argument": 400,
  refused: 409,
  internal: 500,
  timeout: 504,
};

export interface Watched {
  reporters(): readonly Reporter[];
  isReady(): boolean;
}

export function failure(status: number, error: string): Response {
  return Response.json({ error }, { status });
}

/** The routes under /api, for a request that has been let in. */
export class AdminApi {
  constructor(private readonly watched: Watched) {}

  async read({ pathname, searchParams }: URL): Promise<Response> {
    if (pathname === "/api/commands") return Response.json((await this.status("")).commands);
    if (pathname === "/api/status") return Response.json(await this.status(searchParams.get("zones") ?? ""));
    if (pathname === "/api/zone") {
      const view = totalView(
        await this.gather((node) => node.zone(searchParams.get("name") ?? undefined, areaOf(searchParams))),
      );
      return view ? Response.json(view) : failure(404, "There is no such zone.");
    }
    const id = /^\/api\/players\/(\d+)$/.exec(pathname)?.[1];
    if (id === undefined) return failure(404, "Nothing is served at this path. A command takes a POST.");
    const [player] = await this.gather((node) => node.player(Number(id)));
    return player ? Response.json(player) : failure(404, "No such player is here.");
  }

  async post(request: Request, { pathname }: URL, address: string | undefined): Promise<Response> {
    const name = /^\/api\/commands\/([^/]+)$/.exec(pathname)?.[1];
    if (name === undefined) return failure(405, "Only /api/commands/NAME takes a POST.");
    // No form can send this type, and no other site's script may without asking first.
    if (!/^application\/json\b/i.test(request.headers.get("content-type") ?? ""))
      return failure(415, "Send the arguments as JSON, with Content-Type: application/json.");
    const args = parseJson((await request.text()) || "{}");
    if (!isJsonObject(args)) return failure(400, "The body must be a JSON object of the command's arguments.");

    const outcome = await (await this.firstToAnswer())?.command(name, args, address);
    if (outcome === undefined) return failure(503, "No worker is running.");
    if ("reason" in outcome) return failure(STATUS_OF[outcome.reason], outcome.message);
    return new Response(`{"result":${outcome.json}}`, { headers: { "content-type": "application/json" } });
  }

  /** Any cheap question shows that a worker is not stuck. */
  private firstToAnswer(): Promise<Reporter | undefined> {
    const answers = this.watched.reporters().map((node: Reporter) => node.player(0).then(() => node));
    return Promise.any(answers).catch(() => undefined);
  }

  private async status(filter: string): Promise<Status> {
    return { isReady: this.watched.isReady(), ...totalStatus(await this.gather((node) => node.status(filter))) };
  }

  /** A worker that is stuck or dying is left out. */
  private async gather<Report>(ask: (node: Reporter) => Promise<Report | undefined>): Promise<Report[]> {
    const outcomes = await Promise.allSettled(this.watched.reporters().map(ask));
    return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" && outcome.value ? [outcome.value] : []));
  }
}

function areaOf(query: URLSearchParams): Partial<Area> {
  const edges = ["minX", "maxX", "minZ", "maxZ"].map(
    (name: string) => [name, Number.parseFloat(query.get(name) ?? "")] as const,
  );
  return Object.fromEntries(edges.filter(([, value]) => Number.isFinite(value)));
}
