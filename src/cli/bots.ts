import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import type { GridMap } from "../aoi/grid";
import { messageOf } from "../base/errors";
import { StartupError } from "../base/startup-error";
import { figuresOf, progressLine, reportLines, reportOf } from "../bots/report";
import { findTarget, type TargetOptions } from "../bots/target";
import { MODES, type Mode, Troop } from "../bots/troop";
import { resolveMap } from "../config/resolve";
import { PROTOCOLS } from "../core/telemetry";
import { escapeUnprintable } from "../server/log-output";
import { FRAME_LAYOUTS } from "../wire/frames";

const PROGRESS_INTERVAL_MS: number = 1000;
const CLEAR_LINE: string = "\r\u001b[K";

interface Flags extends TargetOptions {
  readonly players: number;
  readonly seconds: number;
  readonly mode: Mode;
  readonly map?: GridMap;
  readonly json?: boolean;
}

export function botsCommand(): Command {
  return new Command("bots")
    .description("load a server of your own with real clients, and report what they saw")
    .argument("<url>", "tcp://, tls://, ws://, wss:// or kcp://, such as tcp://127.0.0.1:9002")
    .option("--players <count>", "how many", positive(Number.isInteger, "a whole number"), 100)
    .option(
      "--seconds <seconds>",
      "how long to measure, once all have joined",
      positive(Number.isFinite, "a number"),
      10,
    )
    .addOption(new Option("--mode <mode>", "what they do as they walk").choices(MODES).default("walk"))
    .addOption(new Option("--protocol <name>", "(default: whichever the server speaks there)").choices(PROTOCOLS))
    .addOption(new Option("--frame-layout <layout>", "for classic").choices(FRAME_LAYOUTS).default("little-endian"))
    .option(
      "--map <numbers>",
      "a classic server's minX,maxX,minZ,maxZ,cellX,cellZ (default: 85,410,75,400,32,16)",
      parseMap,
    )
    .option("--no-udp", "keep compact bots on their TCP streams")
    .option("--ca <file>", "a PEM certificate to trust", readCertificate)
    .option("--json", "report as JSON")
    .action(run);
}

async function run(address: string, flags: Flags): Promise<void> {
  const plan = { ...flags, map: flags.map ?? resolveMap(undefined) };
  const target = await findTarget(address, flags);
  const troop = new Troop(target, plan);
  const show = (line: string): unknown => process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`);
  let isJoining = true;
  const progress = setInterval(
    () => show(isJoining ? `joining: ${troop.bots.length} of ${plan.players} in` : progressLine(troop, plan.players)),
    PROGRESS_INTERVAL_MS,
  );
  await troop.join();
  isJoining = false;
  const [refusal] = troop.refusals.keys();
  if (troop.bots.length === 0 && refusal) throw new StartupError(`cannot join ${address}: ${refusal}`);

  let isInterrupted = false;
  process.once("SIGINT", (): void => {
    isInterrupted = true;
  });
  const figures = figuresOf(await troop.play(flags.seconds, () => isInterrupted), plan.players);
  clearInterval(progress);
  if (process.stderr.isTTY) show("");
  const report = reportOf(target, plan, troop, figures, await troop.settle());
  troop.close();
  const text = flags.json ? JSON.stringify(report) : reportLines(report).map(escapeUnprintable).join("\n");
  await Bun.write(Bun.stdout, `${text}\n`);
  process.exitCode = report.refused + report.disconnects + report.wrongViews > 0 ? 1 : 0;
}

function positive(isValid: (value: number) => boolean, expected: string): (text: string) => number {
  return (text: string): number => {
    if (isValid(Number(text)) && Number(text) > 0) return Number(text);
    throw new InvalidArgumentError(`It must be ${expected} above 0.`);
  };
}

function parseMap(text: string): GridMap {
  const numbers = text.split(",").map((part: string) => Number.parseFloat(part));
  const [minX, maxX, minZ, maxZ, cellX, cellZ] = numbers;
  return asArgument(() => {
    if (numbers.length !== 6) throw new Error("It must be six numbers.");
    return resolveMap({ minX, maxX, minZ, maxZ, cellX, cellZ });
  });
}

function readCertificate(path: string): string {
  return asArgument(() => readFileSync(path, "utf8"));
}

function asArgument<Value>(read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw new InvalidArgumentError(String(messageOf(error)));
  }
}
