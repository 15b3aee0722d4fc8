import { apart } from "./network";

/** A round trip of 150 ms, with 20 ms of jitter and 2% loss each way. */
export const BAD_LINK = { delayMs: 65, jitterMs: 20, loss: 0.02, isStreamImpaired: true };

/** Returns one frame of 20 ms, in which a client turns or stops every 300 to 600 ms, and keeps near its start. */
export function dodger(client, random: () => number) {
  const home = client.position;
  let [heading, framesLeft] = [[0, 0], 0];
  return () => {
    const { x, z } = client.position;
    if (framesLeft-- <= 0) {
      const [byX, byZ] = [Math.sign(home.x - x) || 1, Math.sign(home.z - z) || 1];
      heading = [
        [byX, 0],
        [0, byZ],
        [0, 0],
        [-heading[0], -heading[1]],
      ][Math.floor(random() * 4)];
      framesLeft = 15 + Math.floor(random() * 15);
    }
    client.move({ x: x + 0.18 * heading[0], z: z + 0.18 * heading[1] });
    return client.position;
  };
}

export function distanceToPath(point, path) {
  const toLeg = (to, index) => {
    const from = path[index];
    const along = ((point.x - from.x) * (to.x - from.x) + (point.z - from.z) * (to.z - from.z)) / apart(from, to) ** 2;
    const share = Math.min(1, Math.max(0, along || 0));
    return apart(point, { x: from.x + (to.x - from.x) * share, z: from.z + (to.z - from.z) * share });
  };
  return Math.min(...path.slice(1).map(toLeg));
}
