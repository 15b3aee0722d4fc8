import { shownUrl } from "../base/secrets";
import { type Measurements, percentileMs } from "./measurements";
import type { BotPlan, BotPool, TransferCounts } from "./pool";
import type { Target } from "./target";
import type { WrongViews } from "./views";
import { STEP_MS } from "./walk";

/** Past any of these, the figures say as much about this program as about the server. */
const MAX_OWN_CPU: number = 0.85;
const MAX_OWN_LAG_MS: number = 50;
const MIN_OFFERED: number = 0.97;
/** In a shorter run, the JIT compiler's warm-up would count as load. */
const MIN_SECONDS_FOR_CPU: number = 3;

/** A compact bot that is alone hears only pings, which are a little over 2 s apart. */
const STALL_MS: number = 3000;

const BOTTLENECK_NOTE: string =
  "The bots themselves were the bottleneck, so these figures understate the server. Run fewer in each process.";

export interface Figures {
  readonly seconds: number;
  /** From sending a move to a neighbour receiving it. Null if no bot saw another. */
  readonly delayMs: Readonly<Record<"p50" | "p90" | "p99" | "max", number | null>> & { readonly samples: number };
  /** The longest time in which any bot received nothing. */
  readonly longestSilenceMs: number;
  /** For all bots together, without packet headers. */
  readonly bytesPerSecond: { readonly received: number; readonly sent: number };
  readonly chatLines: number;
  readonly rejoins: number;
  /** Moves that the server refused. */
  readonly corrections: number;
  readonly bots: { readonly isBottleneck: boolean } & Readonly<Record<"cpu" | "lagP99Ms" | "offered", number>>;
}

export interface Report extends Figures {
  readonly url: string;
  readonly protocol: string;
  readonly mode: string;
  readonly players: number;
  /** At the end of the run. */
  readonly connected: number;
  readonly refused: number;
  readonly disconnects: number;
  readonly causes: Readonly<Record<string, number>>;
  /** Absent if there were none. */
  readonly transfers?: Readonly<TransferCounts>;
  readonly wrongViews: number;
  readonly viewFaults: Omit<WrongViews, "views">;
  readonly checkedViews: number;
}

export function figuresOf(measured: Measurements, players: number): Figures {
  const { seconds, delays, cpu, chatLines, rejoins, corrections } = measured;
  const round = (value: number): number => Math.round(value * 100) / 100;
  const offered = Math.min(1, (measured.steps * STEP_MS) / (players * Math.max(1, seconds * 1000 - MAX_OWN_LAG_MS)));
  const lagP99Ms = percentileMs(measured.ownLags, 99) ?? 0;
  const isBottleneck =
    (cpu > MAX_OWN_CPU && seconds >= MIN_SECONDS_FOR_CPU) || lagP99Ms > MAX_OWN_LAG_MS || offered < MIN_OFFERED;
  return {
    seconds: round(seconds),
    delayMs: {
      p50: percentileMs(delays, 50),
      p90: percentileMs(delays, 90),
      p99: percentileMs(delays, 99),
      max: percentileMs(delays, 100),
      samples: delays.count,
    },
    bytesPerSecond: { received: Math.round(measured.bytesIn / seconds), sent: Math.round(measured.bytesOut / seconds) },
    longestSilenceMs: Math.round(measured.longestSilenceMs),
    chatLines,
    rejoins,
    corrections,
    bots: { isBottleneck, cpu: round(cpu), lagP99Ms, offered: round(offered) },
  };
}

export function reportOf(
  { url, protocol }: Target,
  { mode, players }: BotPlan,
  pool: BotPool,
  figures: Figures,
  { views: wrongViews, ...viewFaults }: WrongViews,
): Report {
  const { bots, refusals, disconnects, transfers } = pool;
  return {
    url: shownUrl(url),
    protocol,
    mode,
    players,
    connected: bots.length,
    ...figures,
    refused: total(refusals),
    disconnects: total(disconnects),
    causes: Object.fromEntries([...refusals, ...disconnects]),
    ...(transfers.done + transfers.failed > 0 && { transfers: { ...transfers } }),
    wrongViews,
    viewFaults,
    checkedViews: bots.filter((bot) => bot.view()).length,
  };
}

export function hasStalled({ longestSilenceMs }: Figures): boolean {
  return longestSilenceMs > STALL_MS;
}

export function progressLine(pool: BotPool, players: number): string {
  const figures = figuresOf(pool.measured, players);
  const { seconds, delayMs, bytesPerSecond } = figures;
  const faults = `${total(pool.refusals)} refused, ${total(pool.disconnects)} disconnected${hasStalled(figures) ? ", stalled" : ""}`;
  const delay = delayMs.p50 === null ? "" : `, p50 ${delayMs.p50} ms, p99 ${delayMs.p99} ms`;
  const { done, failed } = pool.transfers;
  const transfers = done + failed > 0 ? `, ${done} transfers, ${failed} failed` : "";
  return `${Math.round(seconds)} s: ${pool.bots.length} of ${players} in, ${rate(bytesPerSecond.received)} received${delay}, ${faults}${transfers}`;
}

export function reportLines(report: Report): string[] {
  const { delayMs, bytesPerSecond, bots, players, transfers } = report;
  const row = (name: string, value: unknown): string => `${name.padEnd(13)}${value}`;
  const traffic = (bytes: number): string => `${rate(bytes)} (${rate(bytes / players)} each)`;
  const delays = `p50 ${delayMs.p50} ms, p90 ${delayMs.p90} ms, p99 ${delayMs.p99} ms, max ${delayMs.max} ms (${delayMs.samples} samples)`;
  const faults = Object.entries(report.viewFaults)
    .map(([fault, count]) => `${count} ${fault}`)
    .join(", ");
  const load = `${Math.round(bots.cpu * 100)}% of a core, p99 lag ${bots.lagP99Ms} ms, ${Math.round(bots.offered * 100)}% of moves made`;
  return [
    row("Server", `${report.url} (${report.protocol})`),
    row("Players", `${report.connected} of ${players} at the end of ${report.seconds} s, in ${report.mode} mode`),
    row("Delay", delayMs.samples > 0 ? delays : "not measured: no bot saw another move"),
    row("Silence", `${report.longestSilenceMs} ms at the longest${hasStalled(report) ? ": the server stalled" : ""}`),
    row("Received", traffic(bytesPerSecond.received)),
    row("Sent", traffic(bytesPerSecond.sent)),
    ...(report.mode === "chat" ? [row("Chat lines", report.chatLines)] : []),
    ...(report.mode === "churn" ? [row("Rejoins", report.rejoins)] : []),
    ...(transfers ? [row("Transfers", `${transfers.done} done, ${transfers.failed} failed`)] : []),
    row("Corrections", report.corrections),
    row("Refused", report.refused),
    row("Disconnects", report.disconnects),
    ...Object.entries(report.causes).map(([cause, count]) => row("", `${count} × ${cause}`)),
    row(
      "Wrong views",
      `${report.wrongViews} of ${report.checkedViews} checked${report.wrongViews > 0 ? `: ${faults}` : ""}`,
    ),
    row("Bots' load", load),
    ...(bots.isBottleneck ? ["", BOTTLENECK_NOTE] : []),
  ];
}

function rate(bytes: number): string {
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB/s` : `${(bytes / 1e3).toFixed(bytes < 1e3 ? 2 : 1)} kB/s`;
}

function total(counts: ReadonlyMap<string, number>): number {
  return counts.values().reduce((sum: number, count: number) => sum + count, 0);
}
