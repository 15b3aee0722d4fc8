import { CompactWriter, FrameType } from "../../src/protocol/compact/frames";
import { MotionCodec } from "../../src/protocol/compact/motion-rows";

/** Hands the server a move that no client library would send. It is at rest, unless it is a dash. */
export function forgeMove({ client, path }, { position = client.position, number = 1000, place = 1, ...rest }) {
  const out = new CompactWriter();
  const frame = out.beginFrame(FrameType.move);
  const velocity = { x: 0, y: 0, z: 0 };
  const motion = { position: { y: 0, facing: 0, ...position }, velocity, timeMs: 0, durationMs: rest.dash ? 200 : 0 };
  new MotionCodec(1 / 32).appendMove(out, { number, place, motion, ...rest }, 0);
  out.endFrame(frame);
  path.toServer.receive(out.take());
}

/** Call it while the game is defined. */
export function recordRejections(game, rejections: unknown[]) {
  game.onMoveRejected((_, { reason, to }) => rejections.push([reason, Math.round(to.x)]));
}

export const stepBy = (client, x: number, z = 0) => client.move({ x: client.position.x + x, z: client.position.z + z });
