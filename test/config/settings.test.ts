import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../../src/config/load";
import { settingPaths } from "../../src/config/names";
import { resolveSettings } from "../../src/config/resolve";
import { temporaryFolders } from "../support/folder";

const folderWith = temporaryFolders();

function load({ file, env = {}, flags = {} }: { file?: string | Uint8Array; env?: object; flags?: object } = {}) {
  const directory = folderWith(file === undefined ? {} : { "ninegrid.json": file });
  return loadSettings({ flags: { ...flags }, env: { ...env }, directory });
}

test("the defaults are the classic server's", () => {
  expect(load().settings).toMatchObject({
    host: "0.0.0.0",
    port: 8999,
    maxConnections: 12_000,
    maxConnectionsPerAddress: "off",
    maxFrameBytes: 4096,
    world: { minX: 85, maxX: 410, minZ: 75, maxZ: 400, cellX: 32, cellZ: 16 },
  });
});

test("a flag beats the environment, which beats the file, key by key", () => {
  const { settings } = load({
    file: '{ "port": 1, "maxConnections": 1, "tickRate": 1, "world": { "minX": 1, "cellX": 1 } }',
    env: { NINEGRID_PORT: "2", NINEGRID_MAX_CONNECTIONS: "2", NINEGRID_WORLD_MIN_X: "-2.5", NINEGRID_TICK_RATE: "" },
    flags: { port: "3" },
  });
  expect(settings).toMatchObject({
    port: 3,
    maxConnections: 2,
    tickRate: 1,
    world: { minX: -2.5, cellX: 1, maxX: 410 },
  });
});

test("--config and NINEGRID_CONFIG name another file, which must exist", () => {
  const other = join(folderWith({ "other.json": '{ "port": 7 }' }), "other.json");
  expect(load({ file: '{ "port": 1 }', env: { NINEGRID_CONFIG: other } }).settings.port).toBe(7);
  expect(load({ flags: { config: other }, env: { NINEGRID_CONFIG: "none.json" } }).settings.port).toBe(7);
  expect(() => load({ flags: { config: "none.json" } })).toThrow(/cannot read the config file .*none\.json/);
});

test.each(["port", "wsPort", "kcpPort", "compactPort", "adminPort"])("%s can be off", (key) => {
  expect(load({ flags: { [key]: "off" } }).settings).toMatchObject({ [key]: "off" });
});

test.each([
  [{}, { minX: 160, maxX: 209, minZ: 134, maxZ: 183 }],
  [
    { minX: 1000, maxX: 2001, minZ: 0, maxZ: 20 },
    { minX: 1476, maxX: 1525, minZ: 0, maxZ: 20 },
  ],
  [{ spawn: { minX: 100, maxX: 100 } }, { minX: 100, maxX: 100, minZ: 134, maxZ: 183 }],
])("the map %j spawns players in %j", (world, spawn) => {
  expect(load({ file: JSON.stringify({ world }) }).settings.world.spawn).toEqual(spawn);
});

describe("a file as people save it", () => {
  const clean = '{\n  "port": 7000,\n  "world": { "cellX": 8 }\n}\n';
  test.each([
    ["a byte-order mark", `\ufeff${clean}`],
    ["UTF-16 LE", Buffer.from(`\ufeff${clean}`, "utf16le")],
    ["UTF-16 BE", Buffer.from(`\ufeff${clean}`, "utf16le").swap16()],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["comments", `// ours\n${clean.replace("7000", "/* was 8999 */ 7000")}`],
    ["trailing commas", clean.replace("8 }", "8, },")],
    ["numbers in quotes", clean.replace(/\d+/g, '"$&"')],
  ])("with %s reads like a clean one", (_, file) => {
    expect(load({ file }).settings).toMatchObject({ port: 7000, world: { cellX: 8 } });
  });
});

test.each([
  [{ flags: { port: "70000" } }, 'port from --port must be a whole number from 0 to 65535, or "off", not "70000".'],
  [{ flags: { port: "" } }, "port from --port must be a whole number"],
  [{ flags: { port: "0x10" } }, "port from --port must be a whole number"],
  [{ flags: { host: "localhost:80" } }, "host from --host must be an IP address or a host name, with no port"],
  [{ env: { NINEGRID_MAX_CONNECTIONS: "1,000" } }, "maxConnections from NINEGRID_MAX_CONNECTIONS must be a whole"],
  [{ env: { NINEGRID_WORLD_CELL_X: "0" } }, "world.cellX from NINEGRID_WORLD_CELL_X must be a number from 0.001"],
  [{ file: '{ "port": null }' }, /^port in .*ninegrid\.json must be .*, not null\.$/],
  [{ file: '{ "prot": 1 }' }, /^"prot" in .*ninegrid\.json is not a setting\. Did you mean port\?$/],
  [{ file: '{ "max_connections": 1 }' }, "Did you mean maxConnections?"],
  [{ file: '{ "cellX": 1 }' }, "Did you mean world.cellX, as nested objects?"],
  [{ file: '{ "world": { "minY": 1 } }' }, /^"world.minY" in .* is not a setting/],
  [{ file: '{ "__proto__": { "port": 1 } }' }, "is not a setting"],
  [{ file: '{ "world": 5 }' }, "must be an object of settings"],
  [{ file: '{ "world": { "maxX": 85 } }' }, /^world.maxX in .* must be above minX \(85\), not 85\.$/],
  [{ file: '{ "world": { "spawn": { "maxZ": 500 } } }' }, "must be on the map (75 to 400), not 500."],
  [{ file: '{ "world": { "spawn": { "minX": 300 } } }' }, "(left at its default) must be at least spawn.minX (300)"],
  [{ file: '{ "world": { "maxX": 1e9, "cellX": 1 } }' }, "cells a side"],
  [{ file: '{ "maxQueuedBytes": 65536 }' }, "Raise it, or lower chatBytesPerSecond."],
  [{ file: '{\n "port": 1\n "host": "a" }' }, "line 3: not valid JSON (comma expected)"],
  [{ file: '{ "port": 1 } { "port": 2 }' }, "line 1: not valid JSON"],
  [{ file: '{ "world": { "minX": 1,\n"minX": 2 } }' }, 'line 2: "minX" is set twice'],
  [{ env: { NINEGRID_TRUSTED_PROXIES: "10.0.0.0/8, 10.0.0.0/33" } }, "each item an IP address or a range"],
  [{ file: '{ "wsOrigins": ["play.example.com"] }' }, "each item an origin"],
  [{ file: '{ "wsPath": "ws" }' }, 'a path that starts with "/"'],
  [{ file: '{ "proxyProtocol": true }' }, "needs trustedProxies"],
  [{ flags: { port: "9000" } }, "wsPort (left at its default) must differ from port"],
  [{ file: "[]" }, "must hold one object"],
  [{ file: "" }, "must hold one object"],
])("%j is refused with its cause", (sources, message) => {
  expect(() => load(sources)).toThrow(message);
});

test("an unknown variable stops start-up", () => {
  expect(() => load({ env: { NINEGRID_PROT: "1", NINEGRID_SERVICE_HOST: "10.0.0.1", PORT: "1" } })).toThrow(
    /^the variable NINEGRID_PROT is not a setting. Did you mean NINEGRID_PORT\? A variable of your own needs another prefix\.$/,
  );
});

test("a heartbeat interval past the time-out gets a warning", () => {
  expect(load({ file: '{ "heartbeatIntervalMs": 30000 }' }).notices).toMatchObject([
    { level: "warn", text: expect.stringContaining("heartbeatTimeoutMs") },
  ]);
});

test("the manual lists every setting with its default", () => {
  const manual = readFileSync(join(import.meta.dir, "../../docs/configuration.md"), "utf8");
  const settings = resolveSettings([]);
  for (const path of settingPaths()) {
    const value = path.split(".").reduce((at, key) => Reflect.get(at, key), settings);
    expect(manual).toContain(`| \`${path}\` | ${String(value ?? "") ? `\`${value}\`` : "none"} |`);
  }
});

test("the default folder holds with or without tokens, and an empty key is refused", () => {
  const dataWith = (env) => loadSettings({ flags: {}, env, directory: import.meta.dir }).settings.data;
  expect([{}, { NINEGRID_JWT_SECRET: "a secret of at least thirty-two bytes" }].map(dataWith)).toEqual([
    "./data",
    "./data",
  ]);
  expect(() => dataWith({ NINEGRID_JWT_SECRET: "" })).toThrow("no token would be checked");
});
