import { expect, test } from "bun:test";
import { loadSettings } from "../../src/config/load";
import { temporaryFolders } from "../support/folder";
import { settingsWith } from "../support/logs";

const folderWith = temporaryFolders();
const BOTH = ["wss://a.example.com", "tls://a.example.com:9002"];

test.each([
  ["", []],
  ["wss://a.example.com", ["wss://a.example.com"]],
  [" WSS://A.Example.COM:443/ \r\n", ["wss://a.example.com"]],
  ["wss://example.com/Node/1?pool=B", ["wss://example.com/Node/1?pool=B"]],
  ["TCP://A.Example.com:9002/", ["tcp://a.example.com:9002"]],
  ["tls://bücher.example:443", ["tls://xn--bcher-kva.example:443"]],
  ["tcp://[2001:DB8:0::1]:9002", ["tcp://[2001:db8::1]:9002"]],
  ["ws://game_1:9000", ["ws://game_1:9000"]],
  ["wss://a.example.com, tls://a.example.com:9002,", BOTH],
  [["wss://a.example.com/", " tls://a.example.com:9002", "wss://A.example.com"], BOTH],
])("publicUrl %j is %j", (publicUrl, urls) => {
  expect(settingsWith({ publicUrl }).publicUrl).toEqual(urls);
});

test.each([
  ["http://a.example.com", "Write ws:// for http://"],
  ["a.example.com:9000", "must start with ws://, wss://, tcp:// or tls://"],
  ["udp://a.example.com:9002", "must start with"],
  ["ws:a.example.com", "must start with"],
  ["ws://0.0.0.0:9000", "an address to listen on"],
  ["tcp://0:9002", "an address to listen on"],
  ["tcp://[::]:9002", "an address to listen on"],
  ["wss://me:hunter2@a.example.com", "a user name or a password"],
  ["tcp://a.example.com", "needs the compact port"],
  ["tls://a.example.com:9002/game", "must have no path"],
  ["ws://a.example.com:0", "port 0"],
  ["ws://a.example.com:70000", "no port above 65535"],
  ["ws://:9000", "must have a host"],
  ["wss://.example.com", "must have a host"],
  ["wss://*.example.com", "must have a host"],
  ["tcp://2001:db8::1:9002", "IPv6 in brackets"],
  ["wss://a.example.com/#top", '"#"'],
  ["wss://$HOSTNAME.example.com", "nothing has expanded"],
  ["ws://$(POD_IP):9000", "nothing has expanded"],
  ['"wss://a.example.com"', "has quotes"],
  ['["wss://a.example.com"]', "a quote or a bracket"],
  ["wss://a.example.com tls://a.example.com:9002", "Put commas between"],
  ["wss://a.example.com;tls://a.example.com:9002", "Put commas between"],
  [["wss://a.example.com", "https://a.example.com"], "bad item 2, which is a web page's address"],
  [`wss://a.example.com/${"x".repeat(600)}`, "longer than 512"],
  [Array.from({ length: 9 }, (_, index) => `ws://n${index}`), "the most is 8"],
  [9000, "must be a ws://"],
  [[null], "must be a ws://"],
])("bad publicUrl %# is refused with its cause, and is not quoted", (publicUrl, cause) => {
  expect(() => settingsWith({ publicUrl })).toThrow(cause);
  expect(() => settingsWith({ publicUrl })).not.toThrow(/hunter2|a\.example/);
});

test("a flag's publicUrl replaces the variable's, which replaces the file's", () => {
  const directory = folderWith({ "ninegrid.json": JSON.stringify({ publicUrl: BOTH }) });
  const load = (env = {}, flags = {}) => loadSettings({ flags, env, directory }).settings.publicUrl;
  const env = { NINEGRID_PUBLIC_URL: "ws://b" };
  expect([load(), load(env), load(env, { publicUrl: "ws://c" })]).toEqual([BOTH, ["ws://b"], ["ws://c"]]);
});
