// What players and the game do, one thing at a time.

import { Orc } from "../support/game";
import { DOWN } from "./ledger";
import { MAP } from "./map";
import { ACCOUNTS, Bank, type Stage } from "./stage";
import { sees } from "./views";
import { ClassicVisitor, CompactVisitor } from "./visitors";

const MOST_VISITORS = 14;
const VISIBILITIES = ["all", "all", "all", "none", { group: "red" }];
export const SORTS = [
  [ClassicVisitor, "tcp"],
  [ClassicVisitor, "websocket"],
  [ClassicVisitor, "kcp"],
  [CompactVisitor, "tcp"],
  [CompactVisitor, "websocket"],
] as const;

/** Sends to some audience. Only a sound bus is bound to bring it to other nodes' players. */
export function post(stage: Stage, node, isBusSound = false) {
  const { pick, ledger, nodes } = stage;
  const { game } = node;
  const some = new Set(stage.everyone().flatMap(({ id }) => (stage.random() < 0.5 ? [id] : [])));
  const [audience, includes] = pick([
    [game, () => true],
    [game.mainZone, ({ zone }) => zone.name === "main"],
    [game.group("red"), ({ groups }) => groups.has("red")],
    [game.to([...some]), ({ id }) => some.has(id)],
  ]);
  const players = (isBusSound ? stage.living() : [node]).flatMap(({ game }) => game.localPlayers());
  const { true: due = [], false: barred = [] } = Object.groupBy(players, includes);
  audience.send(DOWN, ledger.write(nodes.indexOf(node), due, barred, pick([4, 4, 4, 4, 4, 700])));
}

export function trade({ pick, everyone }: Stage, { game }) {
  const from = pick(game.localPlayers().filter(({ account }) => account));
  const to = pick(everyone().filter(({ account }) => account));
  if (!from || !to) return;
  const change = ({ from, to, bank }) => {
    from.gold -= 3;
    to.gold += 2;
    bank.gold++;
  };
  game.transact({ from, to: { id: to.id, isPlayer: true }, bank: Bank }, change).catch(() => {});
}

export function play(stage: Stage) {
  const { pick, random, spot, visitors, ledger, nodes } = stage;
  const node = pick(stage.serving());
  const { game } = node;
  const players = game.localPlayers();
  const player = pick(players);
  const orc = pick(game.localNpcs(Orc).filter(({ state }) => !state.name));
  const thing = pick([player, orc]);
  const present = visitors.filter(({ hasEnded }) => !hasEnded);
  const visitor = pick(present.filter(({ id }) => id !== 0));
  const zone = game.zone(pick(["main", "main", "main", "cave", "pit"])) ?? game.mainZone;

  function arrive() {
    const [Sort, transport] = pick(SORTS);
    if (present.length < MOST_VISITORS)
      visitors.push(new Sort(stage, transport, random() < 0.4 ? pick(ACCOUNTS) : undefined));
  }
  function postNearby() {
    if (!thing) return;
    const blind = players.filter((other) => !sees(other, thing));
    // A loading player's messages wait until it appears, so they have an order and an audience of their own.
    const body = thing.isLoading ? ledger.write(-thing.id, [], []) : ledger.write(nodes.indexOf(node), [], blind);
    thing.sendNearby(DOWN, body);
  }
  const items = () => (random() < 0.5 ? [] : [String(stage.nextNumber())]);

  pick([
    arrive,
    () => trade(stage, node),
    () => visitor?.client && visitor.request(),
    () => player && Object.assign(player, { isPinned: random() < 0.2 }),
    postNearby,
    () => post(stage, node),
    () => visitor?.step(2 * random() - 1, 2 * random() - 1),
    () => visitor?.client?.move(spot()),
    () => visitor?.send(pick([4, 4, 4, 2000])),
    () => zone.spawn(Orc, spot(), { visibility: pick(VISIBILITIES) }),
    () => random() < 0.7 && orc?.despawn(),
    () => (random() < 0.8 ? orc?.walkTo(spot(), pick([80, 200])) : orc?.stop()),
    () => thing?.[pick(["moveTo", "teleport"])](spot()),
    () => thing?.enter(zone, spot()),
    () => thing?.setState({ health: pick([0, 1, 2]), items: items() }),
    () => player?.setPrivateState({ health: pick([0, 1, 2]), items: items() }),
    () => thing?.act(1),
    () => thing && Object.assign(thing, { visibility: pick(VISIBILITIES) }),
    () => player?.[pick(["joinGroup", "leaveGroup"])]("red"),
    () => (random() < 0.2 ? game.zone("pit")?.destroy() : game.createZone("pit", { map: MAP }).catch(() => {})),
  ])();
}

/** A frame of the compact clients' programs. They run on curves, and rest now and then. */
export function runAbout({ visitors, clock }: Stage) {
  for (const [index, visitor] of visitors.entries()) {
    const phase = clock.now() / 600 + index;
    if (visitor.client && Math.sin(1.3 * phase) > -0.5) visitor.step(0.2 * Math.cos(phase), 0.2 * Math.sin(phase));
  }
}
