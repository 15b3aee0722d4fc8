import { expect, test } from "bun:test";
import { declarationsOf } from "../../scripts/declarations";
import { LISTING, publicApi } from "../../scripts/public-api";

test("the public API is as listed; if a change is meant, run 'npm run api'", async () => {
  expect(await publicApi()).toBe(await Bun.file(LISTING).text());
}, 60_000);

test("the listing follows the types that exports mention, and leaves out the rest", () => {
  const files = {
    "index.d.ts": 'export * from "./a/open.js";',
    "a/open.d.ts":
      'import type { Inner as Part } from "../inner.js";\nexport declare class Open {\n    private secret;\n    /** Words. */\n    part: Part;\n}',
    "inner.d.ts": "export type Inner = 1;\nexport type Unused = 2;",
  };
  expect(declarationsOf(files, "index.d.ts")).toEqual([
    { name: "Inner", isExported: false, text: "type Inner = 1;" },
    { name: "Open", isExported: true, text: "class Open {\n    part: Part;\n}" },
  ]);
});

test("a statement that the listing cannot read is an error, not a gap", () => {
  expect(() => declarationsOf({ "index.d.ts": "export default 5;" }, "index.d.ts")).toThrow("cannot read");
});

test("the client exports the same values to a browser", async () => {
  const [browser, node] = await Promise.all([import("../../src/client/browser"), import("../../src/client/index")]);
  expect(Object.keys(browser)).toEqual(Object.keys(node));
});
