import type { Area } from "../aoi/grid";
import { isJsonObject } from "../config/json-file";
import { CommandError, type CommandFailure } from "../game/commands";
import type { ZoneHandle } from "../game/handles/zone";
import type { Runtime } from "../game/runtime";
import type { History } from "./history";
import { detailsOf } from "./readings";
import type { Status } from "./reports";
import { summaryOf, viewOf } from "./zone-view";

const MAX_LISTED_ZONES: number = 100;
const STATUS_OF: Readonly<Record<CommandFailure, number>> = {
  unknown: 404,
  "bad-argument": 400,
  refused: 409,
  internal: 500,
  timeout: 504,
};

export function failure(status: number, error: string): Response {
  return Response.json({ error }, { status });
}

/** The routes under /api, for a request that has been let in. */
export class AdminApi {
  constructor(
    private readonly runtime: Runtime,
    private readonly history: History,
    private readonly isReady: () => boolean,
  ) {}

  read({ pathname, searchParams }: URL): Response {
    const { population, zones, clock, commands } = this.runtime;
    if (pathname === "/api/commands") return Response.json(commands.all);
    if (pathname === "/api/status") return Response.json(this.status(searchParams.get("zones") ?? ""));
    if (pathname === "/api/zone") {
      const zone = zones.find(searchParams.get("name") ?? zones.main.name);
      return zone ? Response.json(viewOf(zone, areaOf(searchParams, zone))) : failure(404, "There is no such zone.");
    }
    const id = /^\/api\/players\/(\d+)$/.exec(pathname)?.[1];
    if (id === undefined) return failure(404, "Nothing is served at this path. A command takes a POST.");
    const player = population.findPlayer(Number(id));
    return player ? Response.json(detailsOf(player, clock.now())) : failure(404, "No such player is here.");
  }

  async post(request: Request, { pathname }: URL, address: string | undefined): Promise<Response> {
    const name = /^\/api\/commands\/([^/]+)$/.exec(pathname)?.[1];
    if (name === undefined) return failure(405, "Only /api/commands/NAME takes a POST.");
    // No form can send this type, and no other site's script may without asking first.
    if (!/^application\/json\b/i.test(request.headers.get("content-type") ?? ""))
      return failure(415, "Send the arguments as JSON, with Content-Type: application/json.");
    const args = parseJson((await request.text()) || "{}");
    if (!isJsonObject(args)) return failure(400, "The body must be a JSON object of the command's arguments.");

    const { commands, gameLog } = this.runtime;
    const record = (outcome: string): void =>
      gameLog("info", "admin command", { command: name, args: commands.loggable(name, args), address, outcome });
    try {
      const result = await commands.run(name, args);
      record("done");
      return new Response(`{"result":${result}}`, { headers: { "content-type": "application/json" } });
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      record(error.reason);
      return failure(STATUS_OF[error.reason], error.message);
    }
  }

  private status(filter: string): Status {
    const { world, population, zones, commands } = this.runtime;
    const { all } = zones;
    const listed = all
      .filter(({ name }: ZoneHandle) => name.includes(filter))
      .sort((a, b) => b.playerCount - a.playerCount);
    return {
      isReady: this.isReady(),
      players: world.mail.everyone.size,
      entities: population.npcCount,
      zones: listed.slice(0, MAX_LISTED_ZONES).map(summaryOf),
      zoneCount: all.length,
      commands: commands.all,
      history: this.history.samples,
    };
  }
}

/** An edge that is missing or not a number is the map's own. */
function areaOf(query: URLSearchParams, { map }: ZoneHandle): Area {
  const edge = (name: keyof Area): number => {
    const value = Number.parseFloat(query.get(name) ?? "");
    return Number.isFinite(value) ? value : map[name];
  };
  return { minX: edge("minX"), maxX: edge("maxX"), minZ: edge("minZ"), maxZ: edge("maxZ") };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
