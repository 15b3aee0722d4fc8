// One transfer, with one mishap aimed at one of its steps.

import { expect } from "bun:test";
import { seededEntropy } from "../support/entropy";
import { Company } from "./company";
import { killNode, stopNode } from "./mishaps";
import { checkAtRest, finish, recover } from "./rest";
import { type Node, type Stage, setStage } from "./stage";
import { type Sending, STEPS, type Step } from "./steps";
import { CompactVisitor } from "./visitors";

const ROLES = ["old", "new", "third"] as const;
/** On either side of the limits of a transfer's stages, and of a node's lease. */
const OUTAGES_MS = [50, 700, 1500, 2500, 6000, 13_000];
/** A node that is silent for this long may be taken for dead. */
const LONG_MS = 3000;

type Scene = Record<(typeof ROLES)[number], Node> & {
  stage: Stage;
  company: Company;
  mover: CompactVisitor;
  step: Step;
  outageMs: number;
  /** The node that the others may take for dead, or that may miss what they send. */
  absent?: Node;
};

/** What the mover may suffer, from least to most. */
type Harm = "nothing" | "a resume" | "its session";
type Mishap = {
  name: string;
  strike(scene: Scene, sending: Sending): unknown;
  /** `isCommitted`: the old node had let the player go by the time that the mishap was over. */
  harm(scene: Scene, isCommitted: boolean): Harm;
  endsSession?: boolean;
};

function lose(scene: Scene, node: Node) {
  const { stage, company } = scene;
  scene.absent = node;
  company.isBound = (origin, to) => to.home === origin && to !== scene.mover;
  for (const book of [stage.ledger, stage.tells]) book.forgive(() => true);
}

function cut({ stage }: Scene, route) {
  route?.cut(...stage.pick([["client"], ["client", "server"], ["server"], []]));
}

const onNodes = ROLES.flatMap((role): Mishap[] => {
  const isParty = role !== "third";
  return [
    {
      name: `the ${role} node dies`,
      strike: (scene) => [lose(scene, scene[role]), killNode(scene.stage, scene[role])],
      harm: (_, isCommitted) => (role === "old" || (isParty && isCommitted) ? "its session" : "nothing"),
    },
    {
      name: `the ${role} node stalls`,
      strike(scene) {
        if (scene.outageMs > LONG_MS) lose(scene, scene[role]);
        scene[role].host.stall(scene.outageMs);
      },
      harm: ({ outageMs }, isCommitted) =>
        outageMs > LONG_MS && (role === "old" || (isParty && isCommitted)) ? "its session" : "nothing",
    },
    {
      name: `the ${role} node stops`,
      strike(scene) {
        for (const player of scene[role].game.localPlayers()) player.isPinned = false;
        void stopNode(scene.stage, scene[role]);
      },
      harm: () => "nothing",
    },
    {
      name: `the ${role} node is cut from the bus`,
      strike(scene) {
        const { link } = scene[role];
        lose(scene, scene[role]);
        link.isCut = true;
        scene.stage.clock.after(scene.outageMs, () => Object.assign(link, { isCut: false }));
      },
      harm: ({ outageMs }, isCommitted) => (isParty && isCommitted && outageMs > LONG_MS ? "its session" : "nothing"),
    },
  ];
});

export const MISHAPS: Mishap[] = [
  ...onNodes,
  {
    name: "its message is lost",
    strike: (_, sending) => sending.lose(),
    // These two take the client's only connection with them.
    harm: ({ step }) => (step === "offer" || step === "welcome" ? "a resume" : "nothing"),
  },
  {
    name: "the first connection is cut",
    strike: (scene) => cut(scene, scene.mover.routes[0]),
    harm: () => "a resume",
  },
  {
    name: "the second connection is cut",
    strike: (scene) => cut(scene, scene.mover.routes[1]),
    harm: (_, isCommitted) => (isCommitted ? "a resume" : "nothing"),
  },
  { name: "the client closes", strike: ({ mover }) => mover.quit(), harm: () => "its session", endsSession: true },
  {
    name: "the player is kicked",
    strike: (scene) => scene.company.refOf(scene.mover, scene[scene.stage.pick(ROLES)]).kick("Go."),
    harm: () => "its session",
    endsSession: true,
  },
  {
    name: "its account logs in again",
    strike({ stage, mover }) {
      const second = new CompactVisitor(stage, "tcp", mover.account);
      second.route.path.delayMs = 1;
      stage.visitors.push(Object.assign(second, { isAtRisk: false }));
    },
    harm: () => "its session",
    endsSession: true,
  },
];

/** The two lists' lengths have no common factor, so each pair comes up before any comes again. */
export const aimOf = (seed: number) => ({
  step: STEPS[(seed - 1) % STEPS.length],
  mishap: MISHAPS[(seed - 1) % MISHAPS.length],
});

/** Throws at the first rule that is broken, or if the mishap never struck. */
export async function simulateAimed(seed: number) {
  using _ = seededEntropy(seed);
  const scene = await setScene(seed);
  const { stage, company, mover } = scene;
  const { steps, clock, random, pick } = stage;
  const { step, mishap } = aimOf(seed);
  const { id } = mover;
  let struck: { step: string; atMs: number } | undefined;
  steps.trap(step, (sending) => {
    function strike() {
      struck = { step: sending.step, atMs: clock.now() };
      mishap.strike(scene, sending);
    }
    // Before the message has left, or while it is on its way. The client dials only after the offer has come.
    if (mishap.name === "its message is lost") strike();
    else if (step === "offer" && /second/.test(mishap.name)) whenDialled(scene, strike);
    else clock.after(pick([0, 0.5, 2 * random()]), strike);
  });

  mover.isAtRisk = true;
  mover.mayVanish.add(id);
  mover.player.isPinned = false;
  for (let tries = 0; !struck && tries < 150; tries++) await company.play(100);
  expect(struck?.step, "the step that was struck").toBe(step);
  await company.play(Math.min(scene.outageMs, 2500) + 1000);
  // So that a later try's commit is not taken for this one's.
  await stage.wait(Math.max(0, struck.atMs + scene.outageMs - clock.now()));
  const isCommitted = steps.taken.includes("commit");
  await recover(stage, scene.absent ? 5500 : 1500);

  company.isBound = () => true;
  await company.play(300);
  await recover(stage, 1500);
  checkAtRest(stage);
  checkHarm(scene, id, mishap, mishap.harm(scene, isCommitted));
  await finish(stage);
}

/** The mover stands in the new node's area, and each node has a player beside it. */
async function setScene(seed: number): Promise<Scene> {
  const stage = await setStage(seed, { hasTransfers: true, joinsPinned: true, maxPayloadBytes: 1 << 20 });
  const { pick, random } = stage;
  const [old, fresh, third] = stage.nodes
    .map((node) => [random(), node] as const)
    .sort(([a], [b]) => a - b)
    .map(([, node]) => node);
  for (const { link } of stage.nodes) link.delayMs = pick([1, 1, 5, 30]);
  // So that the player may arrive before a message that it has had from the old node.
  if (random() < 0.3) fresh.detoursMs.set(third.engine.parts.cluster.node, 150);
  await stage.wait(1000);
  const { cluster, zones } = fresh.engine.parts;
  const { area } = cluster.placement.sharesOf(zones.main).find(({ machine }) => cluster.placement.isOwn(machine));
  const company = new Company(stage, { x: (area.minX + area.maxX) / 2, z: (area.minZ + area.maxZ) / 2 });
  await company.gather([old, old, fresh, third]);
  return {
    stage,
    company,
    mover: company.members[0],
    old,
    new: fresh,
    third,
    step: aimOf(seed).step,
    outageMs: pick(OUTAGES_MS),
  };
}

function whenDialled({ mover, stage }: Scene, task: () => void) {
  const poll = () => (mover.routes.length > 1 ? task() : stage.clock.after(1, poll));
  poll();
}

function checkHarm({ stage, company, mover, absent }: Scene, id: number, mishap: Mishap, harm: Harm) {
  const { witness, nodes } = stage;
  const wasAt = (node: Node) => witness.nodesOf(id).includes(nodes.indexOf(node));
  if (mishap.endsSession)
    expect([witness.phaseOf(id), mover.hasEnded], "the session has ended").toEqual(["gone", true]);
  if (harm !== "its session") expect(mover.player?.id, "the mover's session").toBe(id);
  // Those of a node that is gone, or seems so, leave everyone's view, and its players see everyone leave.
  const stayers = company.members.filter((each) =>
    each === mover ? harm !== "its session" : company.seats.get(each) !== absent,
  );
  for (const member of stayers) {
    const mayBeApart = (other: CompactVisitor) => absent && [member, other].includes(mover) && wasAt(absent);
    const noticed = company.noticedBy(
      member,
      stayers.filter((other) => !mayBeApart(other)),
    );
    const isExcused = (event: string) => member === mover && harm === "a resume" && !/^(enter|leave)/.test(event);
    expect(
      noticed.filter((event) => !isExcused(event)),
      `what ${member.id} noticed`,
    ).toEqual([]);
  }
  if (!absent && harm !== "its session") expect(company.sightings, "what the game's hooks saw").toEqual([]);
}
