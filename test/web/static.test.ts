import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { connect as connectRaw } from "node:net";
import { join } from "node:path";
import { connect } from "ninegrid/client";
import { temporaryFolders } from "../support/folder";
import { failure } from "../support/game";
import { openServers } from "../support/servers";

const serve = openServers();
const folder = temporaryFolders()({
  "secret.txt": "SECRET",
  "public-too/secret.txt": "SECRET",
  "public/.env": "SECRET",
  "public/.git/config": "SECRET",
  "public/index.html": "home",
  "public/a b/index.html": "inner",
  "public/game.wasm": "0123456789",
});
const webRoot = join(folder, "public");
symlinkSync(join(folder, "public-too"), join(webRoot, "out"), "junction");

/** `fetch` would tidy the path first. */
function getRaw(port: number, path: string) {
  const socket = connectRaw(port, "127.0.0.1");
  socket.write(`GET ${path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n`);
  return new Promise<string>((resolve) => socket.once("data", (bytes) => resolve(String(bytes)))).finally(() =>
    socket.destroy(),
  );
}

test("a game's folder is served in place of the play page, beside the WebSocket", async () => {
  const { url } = await serve({ webRoot });
  const get = (path: string, headers = {}) => fetch(url("http") + path, { headers });
  const wasm = await get("/game.wasm");
  expect([
    await (await get("/")).text(),
    await (await get("/a%20b?x=1")).text(),
    wasm.headers.get("content-type"),
  ]).toEqual(["home", "inner", "application/wasm"]);
  expect((await get("/game.wasm", { "if-none-match": wasm.headers.get("etag") })).status).toBe(304);
  expect((await connect(url("ws"))).id).toBe(1);
});

test.each([
  "/../secret.txt",
  "/%2e%2e/secret.txt",
  "/..%2fsecret.txt",
  "/..%5csecret.txt",
  "/..%2fpublic-too/secret.txt",
  `/${encodeURIComponent(join(folder, "secret.txt"))}`,
  "/out/secret.txt",
  "/.env",
  "/.git/config",
  "/index.html%00",
  "/%zz",
])("%s is not served", async (path) => {
  const { server } = await serve({ webRoot });
  expect(await getRaw(server.wsPort, path)).toStartWith("HTTP/1.1 404");
});

test("a folder that is not there stops start-up, and the page can be turned off", async () => {
  expect((await failure(serve({ webRoot: join(folder, "nowhere") }))).message).toContain("not a folder");
  expect((await failure(serve({ webRoot, data: join(webRoot, "saves") }))).message).toContain(
    "would let anyone download",
  );
  expect((await fetch((await serve({ webRoot: "off" })).url("http"))).status).toBe(426);
});
