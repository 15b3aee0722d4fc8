import { beforeAll, describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as pb from "../../examples/wolves/gen/game_pb";
import { connect } from "../../src/client/index";
import { builtExecutable } from "../support/executable";
import { floor, sceneParts } from "../support/scenes";
import { SocketClient, until } from "../support/socket-client";

const { run, serve, folderWith } = builtExecutable();
const root = join(import.meta.dir, "../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const [MAP, TILES] = ["dungeon.tmx", "tiles.tsx"].map((name) => read(`test/fixtures/levels/${name}`));
const gameOf = (body: string, imports = "") =>
  `import { defineGame } from "ninegrid"; ${imports}\nexport default defineGame((game) => {\n${body}\n});`;

async function build(cwd: string, args: string[] = [], env = {}) {
  const command = join(folderWith(), "game");
  return { command, ...(await run(["build", ...args, "--out", command], { cwd, env })) };
}

async function urlIn(log: () => unknown, protocol: string) {
  const find = () => (log() as { protocol?: string; message: string }[]).find((line) => line.protocol === protocol);
  await until(find);
  return find()?.message.replace("listening on ", "") ?? "";
}

test("the example, built, plays its dungeon on two workers and keeps its saves", async () => {
  const { command, stdout } = await build(join(root, "examples/wolves"));
  expect(stdout).toContain("the level levels/dungeon.tmj");
  const cwd = folderWith();
  const { log, child } = await serve(["--compact-port", "0", "--workers", "2"], { command, cwd });
  const client = await connect(await urlIn(log, "compact"), { login: { device: crypto.randomUUID() }, reconnectMs: 0 });
  const walking = setInterval(
    () => client.move({ x: Math.min(176, client.position.x + 0.4), z: client.position.z }),
    50,
  );
  await until(() => client.position.x > 175).finally(() => clearInterval(walking));
  client.send(pb.JoinQueueSchema, {});
  await new Promise((resolve) => client.on("zone", resolve));
  expect(client.zone.name).toStartWith("dungeon:");
  client.close();
  await until(() => log().filter(({ file }) => file?.endsWith("dungeon.tmj")).length === 2);
  child.kill("SIGTERM");
  expect([await child.exited, log().filter(({ level }) => level === "ERROR")]).toEqual([0, []]);
  expect((await run(["backup", "copy.sqlite"], { command, cwd })).stdout).toContain("1 character");
  expect(readdirSync(cwd).sort()).toEqual(["copy.sqlite", "data"]);
}, 30_000);

describe("a game with packages, tasks, levels, a web folder and secrets", () => {
  const secret = () => crypto.getRandomValues(new Uint8Array(24)).toHex();
  const secrets = Object.fromEntries(
    [
      "jwt",
      "admin",
      "postgres",
      "envFile",
      "variable",
      "hidden",
      "pem",
      "save",
      "linked",
      "named",
      "inFolder",
      "inHidden",
      "token",
      "included",
    ].map((name) => [name, secret()]),
  );
  const given = { NINEGRID_JWT_SECRET: secret(), NINEGRID_DATA: "memory", NINEGRID_ALLOW_GUESTS: "true" };
  const body = `const here = game.task(import.meta.url, heavy), there = game.task(import.meta.resolve("@/tasks"), count);
  const zoneOf = (level, index) => game.createZone("z" + index, { level }).then((zone) => zone.name);
  game.onJoin(async (player) => {
    const zones = await Promise.all([CAVE, "levels/plain.gltf", \`floors/\${player.id > 0 ? 1 : 2}.tmx\`].map(zoneOf));
    const items = await Bun.file(new URL("items.csv", import.meta.url)).text();
    const env = [process.env.NODE_ENV, process.env.API_KEY, import.meta.main];
    player.announce([await here("é☃"), await there(), count(), tally, zones, items, env].join(" "));
    setTimeout(() => { throw new Error("late"); });
  });`;
  const imports = `import shout from "shout"; import "../public/art/a b.js"; import { count, tally } from "@/tasks"; const CAVE = new URL("../../shared/cave.tmx", import.meta.url); export const key = new URL("extra/", import.meta.url); export const keys = [new URL("../secrets/stripe.txt", import.meta.url), new URL(".local/a.txt", import.meta.url), new URL("steam-token.txt", import.meta.url), new URL("alias.txt", import.meta.url)]; export { default as rooms } from "./secrets.json"; export const heavy = (text: string) => shout(text) + Bun.isMainThread;`;
  const scene = sceneParts([floor(16)]);
  let [command, report] = ["", ""];

  beforeAll(async () => {
    const folder = folderWith({
      "outside.txt": secrets.linked,
      "shared/cave.tmx": MAP,
      "shared/tiles.tsx": TILES,
      ...Object.fromEntries(
        Object.entries({
          "src/game.ts": gameOf(body, imports),
          "src/tasks.mts": "export let tally = 0; export const count = (): number => ++tally;",
          "src/items.csv": "sword",
          "src/extra/api-key.txt": secrets.named,
          "src/extra/words.txt": "hello",
          "secrets/stripe.txt": secrets.inFolder,
          "src/.local/a.txt": secrets.inHidden,
          "src/steam-token.txt": secrets.token,
          "src/secrets.json": '["behind the waterfall"]',
          "loot/table.csv": "gold",
          "loot/credentials.json": JSON.stringify(secrets.included),
          "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
          "node_modules/shout/package.json": '{ "name": "shout", "version": "1.2.3", "exports": "./main.cjs" }',
          "node_modules/shout/main.cjs": "module.exports = (text) => text.toUpperCase();",
          "node_modules/shout/LICENSE": "Shout freely.",
          "levels/plain.gltf": JSON.stringify({
            ...scene.json,
            buffers: [{ uri: "a%20b.bin", byteLength: scene.bin.length }],
          }),
          "levels/a b.bin": scene.bin,
          "levels/draft.tmx": "unfinished",
          "src/floors/1.tmx": MAP,
          "src/floors/tiles.tsx": TILES,
          "public/index.html": "<p>é</p>",
          "public/art/a b.js": "export const shared = 1; // As it is.",
          "public/.env": `KEY=${secrets.hidden}`,
          "public/notes.txt": `-----BEGIN PRIVATE KEY-----\n${secrets.pem}\n`,
          "data/ninegrid.sqlite": secrets.save,
          ".env": `STRIPE=${secrets.envFile}`,
          "ninegrid.json": JSON.stringify({
            tickRate: 17,
            publicUrl: "wss://the-builders-own.example.com",
            jwtSecret: secrets.jwt,
            adminToken: secrets.admin,
            data: `postgres://me:${secrets.postgres}@127.0.0.1/game`,
          }),
        }).map(([name, text]) => [`project/${name}`, text]),
      ),
    });
    const cwd = join(folder, "project");
    symlinkSync(join(folder, "outside.txt"), join(cwd, "public/link.txt"));
    symlinkSync(join(cwd, ".env"), join(cwd, "src/alias.txt"));
    const included = ["--include", "loot", "--include", "src/secrets.json"];
    const env = { API_KEY: secrets.variable, NODE_ENV: secrets.variable };
    const built = await build(cwd, ["src/game.ts", "--web-root", "public", ...included], env);
    expect(built.stderr).toBe("");
    [command, report] = [built.command, built.stdout];
    rmSync(folder, { recursive: true });
  }, 30_000);

  test("holds no publicUrl, which names one node", () => {
    expect(readFileSync(command).includes("the-builders-own")).toBe(false);
    expect(report.split("Left out:")[1]).toContain("NINEGRID_PUBLIC_URL");
  });

  test("holds none of the secrets, and says what was left out", () => {
    const bytes = readFileSync(command);
    const found = (text: string) => bytes.includes(text) || bytes.includes(text, 0, "utf16le") || report.includes(text);
    expect(Object.keys(secrets).filter((name) => found(secrets[name]))).toEqual([]);
    const [inside, outside] = report.split("Left out:");
    expect(inside).toMatch(/with src\/secrets.json, shout.*1 file of loot.*1 file of src\/extra/s);
    for (const name of ["jwtSecret", "adminToken", "NINEGRID_DATA", "public/.env", "notes.txt", "link.txt"])
      expect(outside).toContain(name);
    for (const name of ["api-key.txt", "stripe.txt", "alias.txt", "credentials.json", "levels/draft.tmx"])
      expect(outside).toContain(name);
  });

  test("does not start without its key and its database", async () => {
    expect(await run([], { command })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Set NINEGRID_JWT_SECRET and NINEGRID_DATA."),
    });
    expect((await run(["restore", "old.sqlite"], { command })).stderr).toContain("Set NINEGRID_DATA.");
  });

  test("serves, with its admin port locked", async () => {
    const { port, log } = await serve(["--ws-port", "0", "--admin-port", "0"], { command, env: given });
    const client = await SocketClient.join(port);
    expect(client.linesFrom(0)).toEqual(["É☃false 1 1 1 z0,z1,z2 sword ,,false"]);
    await until(() => log().some(({ error }) => error?.message === "late"));
    expect(log().find(({ error }) => error).at).toMatch(/^src\/game\.ts:10:/);

    const site = (await urlIn(log, "classic and compact")).replace("ws", "http");
    const page = await fetch(site);
    expect([await page.text(), page.headers.get("content-type")]).toEqual(["<p>é</p>", "text/html;charset=utf-8"]);
    const status = async (url: string, headers = {}) => (await fetch(url, { headers, redirect: "manual" })).status;
    expect(await status(site, { "if-none-match": page.headers.get("etag") })).toBe(304);
    expect(await (await fetch(`${site}art/a%20b.js`)).text()).toEndWith("// As it is.");
    const paths = ["art", "notes.txt", "..%2fsrc/items.csv"];
    expect(await Promise.all(paths.map((path) => status(site + path)))).toEqual([302, 404, 404]);

    const admin = await urlIn(log, "admin");
    expect([await status(`${admin}metrics`), await status(`${admin}healthz`)]).toEqual([401, 200]);
  });

  test("has its settings, below a file's, and its notices", async () => {
    const tickRate = async (files = {}) =>
      JSON.parse((await run(["config", "--json"], { command, files })).stdout).tickRate;
    expect(await tickRate()).toEqual({ value: 17, origin: "the executable" });
    expect((await tickRate({ "ninegrid.json": '{ "tickRate": 30 }' })).value).toBe(30);
    expect((await run(["notices"], { command })).stdout).toMatch(/JavaScriptCore.*shout 1\.2\.3.*Shout freely/s);
    expect((await run(["init", "."], { command })).code).toBe(1);
    expect((await run(["serve", "other.ts"], { command })).stderr).toContain("the game is inside");
  });
});

test("a key that only a variable gave is missed too, and proto files are still discovered", async () => {
  const generated = ["spells_pb.ts", "clash_pb.ts", "ninegrid/options_pb.ts"].map((name) => [
    `gen/${name}`,
    read(`test/fixtures/gen/${name}`),
  ]);
  const cwd = folderWith({
    ...Object.fromEntries(generated),
    "game.ts": gameOf("", 'import "./gen/spells_pb"; import "./gen/clash_pb";'),
    ".env": "NINEGRID_NATS=nats://127.0.0.1:1",
  });
  const { command } = await build(cwd, [], { NINEGRID_JWT_SECRET: "a key that is on this machine only" });
  expect((await run([], { command })).stderr).toContain("Set NINEGRID_JWT_SECRET and NINEGRID_NATS.");
  rmSync(join(cwd, ".env"));
  expect((await run(["build", "--out", command], { cwd })).code).toBe(0);
  expect((await run(["--port", "off"], { command })).stderr).toContain("spells.Hit and spells.Heal");
}, 30_000);

const zone = (level: string) => gameOf(`game.createZone("a", { level: ${level} });`, 'const CAVE = "cave.tmx";');

test.each([
  ["does not compile", { "game.ts": gameOf("const = ;") }, /does not compile: .*game\.ts:3:\d+/],
  ["imports a missing package", { "game.ts": gameOf("", 'import "left-out";') }, /left-out.*game\.ts:1/],
  ["imports what ninegrid lacks", { "game.ts": gameOf("nope();", 'import { nope } from "ninegrid";') }, /nope/],
  ["exports no game", { "game.ts": "export const a = 1;" }, /exports no game/],
  ["lacks its main level", { "ninegrid.json": '{ "level": "gone.tmx" }' }, /no level at .*gone\.tmx/],
  ["lacks a zone's level", { "game.ts": zone('"gone.tmx"') }, /no level "gone\.tmx" \(at .*game\.ts:3\)/],
  ["lacks a level by URL", { "game.ts": zone('new URL("gone.glb", import.meta.url)') }, /no level "gone\.glb"/],
  ["lacks a level in a constant", { "game.ts": zone("CAVE") }, /no level "cave\.tmx"/],
  ["lacks a tileset", { "game.ts": zone("CAVE"), "cave.tmx": MAP }, /cave\.tmx: tileset .*tiles\.tsx: .*no such file/],
  [
    "lacks a buffer",
    { "game.ts": zone('"a.gltf"'), "a.gltf": '{ "asset": { "version": "2.0" }, "buffers": [{ "uri": "a%20b.bin" }] }' },
    /buffer "a b\.bin" does not exist/,
  ],
  ["has a bad setting", { "ninegrid.json": '{ "tickRate": 0 }' }, /tickRate in .*ninegrid\.json/],
  ["would publish itself", { "ninegrid.json": '{ "webRoot": "." }' }, /anyone download/],
  [
    "imports a secret",
    { "game.ts": gameOf("console.log(a);", 'import a from "./a.json";'), "a.json": '{ "jwtSecret": "x" }' },
    /imports .*a\.json, which looks like a key/,
  ],
  [
    "imports a file of variables",
    { "game.ts": gameOf("console.log(a);", 'import a from "./.env.prod" with { type: "text" };'), ".env.prod": "A=b" },
    /imports .*\.env\.prod, which looks like a key/,
  ],
  [
    "imports what is named as a secret",
    { "game.ts": gameOf("console.log(a);", 'import a from "./secrets/a.json";'), "secrets/a.json": "{}" },
    /suggests a secret.*--include secrets\/a\.json/,
  ],
  [
    "has a macro",
    {
      "game.ts": gameOf("console.log(key());", 'import { key } from "./key" with { type: "macro" };'),
      "key.ts": "export const key = () => process.env.KEY;",
    },
    /[Mm]acros/,
  ],
])("a game that %s is not built", async (_, files, cause) => {
  const { command, stderr, code } = await build(folderWith({ "game.ts": gameOf(""), ...files }));
  expect([stderr.split("\n"), code, existsSync(command)]).toEqual([[expect.stringMatching(cause), ""], 1, false]);
});

test("--out replaces nothing but an executable", async () => {
  const cwd = folderWith({ "game.ts": gameOf("") });
  expect((await run(["build", "--out", "game.ts"], { cwd })).stderr).toContain("is not an executable");
  expect(readFileSync(join(cwd, "game.ts"), "utf8")).toBe(gameOf(""));
});
