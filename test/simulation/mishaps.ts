// What goes wrong, one thing at a time.

import type { Company } from "./company";
import { DOWN } from "./ledger";
import type { Node, Stage } from "./stage";

export function upsetBus({ pick, random, living, visitors, witness }: Stage) {
  witness.mayMissCrossings = true;
  for (const visitor of visitors) visitor.isAtRisk ||= visitor.home !== visitor.route.node;
  Object.assign(pick(living()).link, { isCut: random() < 0.3, loss: pick([0, 0, 0.2]), delayMs: pick([1, 5, 40]) });
}

export function killNode(stage: Stage, node = stage.pick(stage.serving())) {
  for (const visitor of stage.visitors)
    visitor.isAtRisk ||= visitor.home === node || (visitor.route.node === node && !visitor.hasEnded);
  node.hasCrashed = true;
  switchOff(stage, node);
}

/** Classic, pinned, loading and absent players cannot move, and the bus may fail, so nobody there is safe. */
export function stopAnyNode(stage: Stage) {
  const node = stage.pick(stage.serving());
  const watch = () => {
    for (const each of stage.visitors)
      each.isAtRisk ||= each.home === node || each.openRoutes.some((route) => route.node === node);
    if (!node.isDead) stage.clock.after(5, watch);
  };
  watch();
  void stopNode(stage, node);
}

/** As SIGTERM would. */
export async function stopNode(stage: Stage, node: Node) {
  node.isStopping = true;
  await node.engine.stop();
  // Its last words are still on their way.
  await new Promise<void>((resolve) => stage.clock.after(500, resolve));
  switchOff(stage, node);
}

function switchOff({ visitors }: Stage, node: Node) {
  node.kill();
  node.host.isDead = true;
  for (const route of visitors.flatMap(({ openRoutes }) => openRoutes)) if (route.node === node) route.cut("client");
}

export function upsetVisitor(stage: Stage) {
  const { pick, random, clock, visitors, ledger, nodes } = stage;
  const visitor = pick(visitors.filter(({ isConnected, route }) => isConnected && !route.isCut));
  if (!visitor) return;
  const { route, player, protocol } = visitor;
  const { path, transport } = route;
  const isResumable = protocol === "compact";

  function during(ms: number, change: object) {
    const before = { blocked: [], isDown: false };
    Object.assign(path, change);
    clock.after(ms, () => Object.assign(path, before));
  }
  function stall(ms: number) {
    path.stalledUntilMs = clock.now() + ms;
    during(ms, { blocked: transport === "kcp" ? ["down"] : pick([[], ["up"], ["down"]]) });
  }
  function cut() {
    visitor.isAtRisk ||= !isResumable;
    // Here no kernel's keepalive would find a classic TCP client gone.
    const isHeard = !isResumable && transport === "tcp";
    route.cut(...(isHeard ? ["client", "server"] : pick([["client"], ["client", "server"], ["server"], []])));
    if (!isResumable) visitor.quit();
    else if (random() < 0.3) during(3000 * random(), { isDown: true });
  }
  function flood() {
    visitor.isAtRisk = true;
    stall(4000 * random());
    for (let count = 0; count < 12; count++)
      clock.after(1 + 100 * count, () => {
        if (player && player === visitor.player)
          player.send(DOWN, ledger.write(nodes.indexOf(visitor.home), [player], [], size));
      });
    const size = pick([2000, 3900, 6000]);
    if (isResumable && random() < 0.3) cut();
  }
  function moveHouse() {
    visitor.isAtRisk ||= stage.living().some(({ link }) => link.isCut || link.loss > 0);
    route.cut("client", "server");
    visitor.routes[0].node = pick(stage.serving());
  }
  function leave() {
    visitor.isAtRisk = true;
    if (random() < 0.5) visitor.quit();
    else player?.kick();
  }
  const makeLossy = () => Object.assign(path, { loss: 0.3 * random(), duplication: 0.2, jitterMs: 300 * random() });
  const rebind = () => isResumable && Object.assign(path, { port: stage.nextNumber() });

  pick([
    makeLossy,
    makeLossy,
    makeLossy,
    rebind,
    () => stall(2000 * random()),
    () => stall(2000 * random()),
    () => isResumable && cut(),
    () => isResumable && cut(),
    () => pick([cut, flood, flood, leave, isResumable ? moveHouse : leave])(),
  ])();
}

export function heal({ living, visitors }: Stage) {
  for (const { link } of living()) Object.assign(link, { isCut: false, loss: 0, delayMs: 1 });
  for (const { path } of visitors.flatMap(({ routes }) => routes)) path.loss = 0;
}

/** A rolling update. Each new node starts before an old one stops, or after. */
export async function replaceAll(stage: Stage, company: Company, play: (ms: number) => Promise<void>) {
  const { random } = stage;
  async function stop(node: Node) {
    void stopNode(stage, node);
    while (!node.isDead) await play(100);
  }
  for (const old of stage.living()) {
    const jobs = [async () => company.giveVoice(await stage.addNode()), () => stop(old)];
    for (const job of random() < 0.5 ? jobs : jobs.reverse()) await play(3000 * random()).then(job);
  }
}
