import { describe, expect } from "bun:test";
import { browserTabs } from "../support/browser";
import { brokers, skipsNats } from "../support/nats";
import { openServers } from "../support/servers";
import { drawn, shows } from "./support";

const OWN = [0x5e, 0xea, 0xd4];

describe.skipIf(skipsNats)("the live map of a cluster", () => {
  const serve = openServers();
  const startBroker = brokers();
  const { open, inBrowser } = browserTabs();

  inBrowser("labels each machine's area, marks its own, and names the machine of an instance", async () => {
    const { url: nats } = await startBroker();
    const node = (publicUrl: string) => serve({ nats, publicUrl }, (game) => game.allowTransfers());
    const odd = "ws://b.test/&lt;b&gt;&amp;";
    const [a, b] = [await node("ws://a.test"), await node(odd)];
    const page = await open(a.adminUrl);
    await shows(page, "#zone-note", "shared by 2 machines");
    const labels = await page.evaluate(async () => {
      const context = document.querySelector("canvas").getContext("2d");
      const sides: Record<string, string> = {};
      context.fillText = (text, x) => Object.assign(sides, { [text]: x < context.canvas.width / 2 ? "left" : "right" });
      while (Object.keys(sides).length === 0) await new Promise(requestAnimationFrame);
      return sides;
    });
    expect(labels).toEqual({ "ws://a.test": "left", "this machine": "left", [odd]: "right" });
    expect((await drawn(page, OWN)).x).toBeLessThan(-50);

    await b.game.createZone("Cave");
    await page.locator("#zones button", { hasText: "Cave" }).click();
    await shows(page, "#zone-note", `runs on ${odd}`);
    await page.locator("#zones button", { hasText: "main" }).click();
    await b.server.stop();
    await shows(page, "#zone-note", "runs on ws://a.test, this machine");
  });

  inBrowser("is as ever on a server that is alone", async () => {
    const page = await open((await serve({ publicUrl: "ws://a.test" })).adminUrl);
    await shows(page, "#zone-note", /^0 players$/);
    expect((await drawn(page, OWN)).count).toBe(0);
  });
});
