// What one node that knew everything would show, by brute force.

import { expect } from "bun:test";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { apart } from "../support/network";
import { CELL, MAP, NEARBY } from "./map";
import type { Stage } from "./stage";

/** Half a step of the default precision, on each of two axes. */
const TOLERANCE = 0.023;

const idsOf = (things) => Array.from(things, ({ id }) => id).sort((a, b) => a - b);

export function sees(viewer, other) {
  const cell = (value, max) => Math.min(Math.floor(value / CELL), max / CELL - 1);
  const near = (axis, max) => Math.abs(cell(viewer.position[axis], max) - cell(other.position[axis], max)) <= 1;
  const { visibility, zone } = other;
  const isAllowed = visibility === "all" || viewer.groups.has(visibility.group);
  return (
    viewer === other || (viewer.zone.name === zone.name && near("x", MAP.maxX) && near("z", MAP.maxZ) && isAllowed)
  );
}

function checkView(self, view: Map<number, object>, expected) {
  expect(idsOf(view.keys().map((id) => ({ id }))), `whom ${self.id} sees`).toEqual(idsOf(expected));
  for (const { id, position } of expected) {
    const seen = view.get(id);
    expect(apart(seen.position ?? seen, position), `where ${self.id} sees ${id}`).toBeLessThan(TOLERANCE);
  }
}

/** What the nodes know, and what they have written to classic clients. */
export function checkNodes({ everyone, visitors, living }: Stage) {
  const truth = everyone();
  for (const self of truth) {
    const isNear = (other) => other.zone.name === self.zone.name && apart(self.position, other.position) <= NEARBY;
    expect(idsOf(self.nearby(NEARBY)), `who is near ${self.id}`).toEqual(
      idsOf(truth.filter((other) => other !== self && isNear(other))),
    );
  }
  for (const { player, written } of visitors)
    if (player && written)
      checkView(
        player,
        written.view,
        truth.filter((other) => sees(player, other)),
      );

  const online = truth.flatMap(({ account }) => account ?? []);
  const keepers = truth.filter(({ state }) => state.name === "keeper").map(({ zone }) => zone.name);
  expect({
    ids: new Set(idsOf(truth)).size,
    accounts: new Set(online).size,
    keepers: keepers.sort(),
    pits: new Set(living().map(({ game }) => game.zone("pit")?.id)).size,
  }).toEqual({ ids: truth.length, accounts: online.length, keepers: ["cave", "main"], pits: 1 });
}

/** What the clients know, at the far end of the network. */
export function checkClients({ everyone, visitors }: Stage) {
  const truth = everyone();
  for (const { player, received, client } of visitors) {
    if (!player) continue;
    const inView = truth.filter((other) => sees(player, other));
    if (received) checkView(player, received.view, inView);
    if (!client) continue;
    const others = inView.filter((other) => other !== player);
    checkView(player, client.entities, others);
    for (const { id, kind, state } of others) {
      const seen = client.entities.get(id);
      expect([seen.kind, seen.state(StatsSchema)], `how ${player.id} sees ${id}`).toEqual([kind, state]);
    }
    expect(apart(client.position, player.position), `where ${player.id} thinks it is`).toBeLessThan(TOLERANCE);
    expect([client.zone.name, client.state(StatsSchema), client.privateState(StatsSchema)]).toEqual([
      player.zone.name,
      player.state,
      player.privateState,
    ]);
  }
}
