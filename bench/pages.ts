// What the pages cost: the live map to the server, and a crowd to the play page. See docs/benchmarks.md.

import { chromium } from "playwright-core";
import { buildTools, type CrowdReport, median, type OwnServer, runCrowd, summarize, withServer } from "./harness";

const RUNS: number = 3;
const MAX_WATCHING_CPU: number = 0.05;
const MIN_FPS: number = 58;
/** What the live map asks for, and how often: zoomed in to nearly the most dots that it lists, with a player chosen. */
const LOOKS: readonly [path: string, intervalMs: number][] = [
  ["api/zone?minX=85&maxX=310&minZ=75&maxZ=290", 400],
  ["api/status", 1000],
  ["api/players/1", 1000],
  ["metrics", 5000],
];

await buildTools();
const reports: Record<"unwatched" | "watched", CrowdReport[]> = { unwatched: [], watched: [] };
const frames: { fps: number; inView: number }[] = [];
for (let run = 0; run < RUNS; run++) {
  reports.unwatched.push(await walk([]));
  reports.watched.push(await walk(LOOKS));
  frames.push(await withServer(["--demo"], measureFrames, { NINEGRID_DEMO_ENTITIES: "11500" }));
}
const rows = { unwatched: summarize(reports.unwatched), watched: summarize(reports.watched) };
const page = { fps: median(frames.map(({ fps }) => fps)), inView: median(frames.map(({ inView }) => inView)) };
console.table(rows);
console.log(page);
const isMet: boolean =
  rows.watched.cpu - rows.unwatched.cpu < MAX_WATCHING_CPU && page.fps >= MIN_FPS && page.inView >= 500;
process.exit(isMet ? 0 : 1);

/** At a fixed flush interval, since the server would otherwise hide any cost by flushing less often. */
function walk(looks: typeof LOOKS): Promise<CrowdReport> {
  const work = (server: OwnServer): Promise<CrowdReport> => {
    const look = (path: string): Promise<unknown> =>
      fetch(`http://127.0.0.1:${server.adminPort}/${path}`).then((response: Response) => response.bytes());
    const timers = looks.map(([path, intervalMs]) => setInterval(() => void look(path).catch(() => {}), intervalMs));
    return runCrowd(server, ["--players", "3000"]).finally(() => timers.forEach(clearInterval));
  };
  return withServer([], work, { NINEGRID_MIN_FLUSH_INTERVAL_MS: "100" });
}

async function measureFrames({ wsPort }: OwnServer): Promise<{ fps: number; inView: number }> {
  const executablePath = process.env.CHROMIUM ?? Bun.which("chromium") ?? "chromium";
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  const tab = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  await tab.goto(`http://127.0.0.1:${wsPort}/`);
  await Bun.sleep(3000);
  await tab.keyboard.down("d");
  const read = async (id: string): Promise<number> => Number.parseFloat((await tab.textContent(id)) ?? "");
  const seconds: [number, number][] = [];
  while (seconds.length < 9)
    seconds.push(await Bun.sleep(1000).then(() => Promise.all([read("#fps"), read("#in-view")])));
  await browser.close();
  return { fps: median(seconds.map(([fps]) => fps)), inView: median(seconds.map(([, inView]) => inView)) };
}
