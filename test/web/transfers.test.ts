// The demo's page in a real browser, on real nodes that are replaced under it.

import { describe, expect } from "bun:test";
import type { Page } from "playwright-core";
import { InviteSchema } from "../../examples/wolves/gen/game_pb";
import { freePort } from "../dev/support";
import { browserTabs } from "../support/browser";
import { closingClients } from "../support/clients";
import { builtExecutable } from "../support/executable";
import { brokers, skipsNats } from "../support/nats";
import { record } from "../support/network";
import { until } from "../support/socket-client";

describe.skipIf(skipsNats || process.platform === "win32")("on a cluster", () => {
  const startBroker = brokers();
  const { serve } = builtExecutable();
  const { open, inBrowser } = browserTabs(120_000);
  const connect = closingClients();

  async function startNode(nats: string) {
    const port = await freePort();
    const url = `ws://127.0.0.1:${port}`;
    const env = {
      NINEGRID_WS_PORT: `${port}`,
      NINEGRID_PUBLIC_URL: url,
      NINEGRID_NATS: nats,
      NINEGRID_DEMO_ENTITIES: "1",
    };
    return { url, ...(await serve(["serve", "--demo"], { env })) };
  }

  /** From now on, lists each change that the player would take for a hitch. */
  function watch(page: Page) {
    return page.evaluateHandle(() => {
      const hitches = new Set<string>();
      const check = () => {
        for (const id of ["notice", "death"]) if (!document.getElementById(id).hidden) hitches.add(id);
        if (document.getElementById("link").textContent === "Offline") hitches.add("offline");
        if (document.querySelectorAll("#party:not([hidden]) li").length !== 1) hitches.add("party");
      };
      new MutationObserver(check).observe(document.body, { subtree: true, childList: true, attributes: true });
      return hitches;
    });
  }

  inBrowser("the demo's page plays on, and shows no hitch, as each node is replaced", async () => {
    const { url: nats } = await startBroker();
    let node = await startNode(nats);
    const page = await open(node.url.replace("ws", "http"), { deviceScaleFactor: 0.4 });
    await page.evaluate(() => {
      // Sixty frames a second would take all of a small machine.
      const onFrame = requestAnimationFrame;
      window.requestAnimationFrame = (draw) => setTimeout(() => onFrame(draw), 50);
    });
    await page.locator("#name", { hasText: /\w/ }).waitFor();

    const friend = await connect(node.url, { params: { name: "Bob" } });
    const heroOf = () => [...friend.entities.values()].find(({ kind }) => kind === "hero");
    await until(heroOf);
    const hero = heroOf();
    friend.send(InviteSchema, { hero: hero.id });
    await page.click("#ask-yes");
    await page.locator("#members", { hasText: "Bob" }).waitFor();

    const hitches = await watch(page);
    const [dialled, requests, lines] = [[], [], []];
    page.on("websocket", (socket) => dialled.push(new URL(socket.url()).origin));
    page.on("request", (request) => requests.push(request.url()));
    const heard = record(friend, "disconnect", "close", "zone");
    friend.on("leave", ({ kind }) => kind === "hero" && heard.push(["the hero left"]));
    friend.on("chat", (text, from) => from === hero.id && lines.push(text));

    // The first node served the page, and the second has had only transfers.
    for (const key of ["a", "d"]) {
      const old = node;
      node = await startNode(nats);
      await page.keyboard.down(key);
      old.child.kill("SIGTERM");
      expect(await old.child.exited).toBe(0);
      await page.keyboard.up(key);
      expect(dialled).toContain(node.url);
      expect(old.log().filter(({ level }) => level === "error")).toEqual([]);

      const { x } = hero.position;
      await page.keyboard.down(key === "a" ? "d" : "a");
      await until(() => Math.abs(hero.position.x - x) > 2);
      await page.keyboard.up(key === "a" ? "d" : "a");
      await page.keyboard.press("Enter");
      await page.keyboard.type(`/p ${key}`);
      await page.keyboard.press("Enter");
      await until(() => lines.includes(key));
    }

    const seen = await hitches.evaluate((all) => [...all]);
    expect({ seen, heard, lines, requests }).toEqual({ seen: [], heard: [], lines: ["a", "d"], requests: [] });
  });
});
