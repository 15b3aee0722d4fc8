// What goes wrong, one thing at a time.

import { DOWN } from "./ledger";
import type { Stage } from "./stage";

export function upsetBus({ pick, random, living, visitors }: Stage) {
  for (const visitor of visitors) visitor.isAtRisk ||= visitor.home !== visitor.route.node;
  Object.assign(pick(living()).link, { isCut: random() < 0.3, loss: pick([0, 0, 0.2]), delayMs: pick([1, 5, 40]) });
}

export function killNode({ pick, living, visitors }: Stage) {
  const node = pick(living());
  for (const visitor of visitors) visitor.isAtRisk ||= visitor.home === node;
  node.kill();
  for (const visitor of visitors.filter(({ route, hasEnded }) => route.node === node && !hasEnded)) {
    visitor.isAtRisk = true;
    visitor.route.cut("client");
  }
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
    route.node = pick(stage.living());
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
  for (const { route } of visitors) route.path.loss = 0;
}
