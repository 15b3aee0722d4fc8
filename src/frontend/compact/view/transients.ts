import { restingAt } from "../../../motion/predict";
import type { CompactWriter } from "../../../protocol/compact/frames";
import { Column, VIEW_COLUMNS } from "../../../protocol/compact/motion-rows";
import { StateLog } from "../../../protocol/compact/state-patch";
import type { Entity, Message } from "../../../world/entity";
import { maySee, type Viewpoint } from "../../../world/sight";
import type { Sighting } from "../../../world/viewer";
import { holds } from "./baseline";
import type { Replicas } from "./replicas";
import type { ViewDelta } from "./view-delta";
import { encodeViewFrames, NO_VIEW_FRAMES, type Patch, type ViewFrames } from "./view-frames";

/** Entities that came and went between two of a client's writes. Each is shown just for the messages about it. */
export interface Transients {
  /** In ascending order. */
  readonly ids: readonly number[];
  readonly frames: ViewFrames;
}

const NO_TRANSIENTS: Transients = { ids: [], frames: NO_VIEW_FRAMES };

/** Each is shown as it was when its first message was sent, which the client was allowed to see. */
export function transientsAmong(
  messages: readonly Message[],
  delta: ViewDelta,
  eye: Viewpoint,
  replicas: Replicas,
  scratch: CompactWriter,
): Transients {
  // A client whose view is not brought up to date lacks entities that are there to stay.
  if (delta.from === delta.to) return NO_TRANSIENTS;
  let found: Map<number, Sighting<Entity>> | undefined;
  for (const { about } of messages) {
    if (about === undefined || isKnown(about.id, delta) || found?.has(about.id)) continue;
    if (about.grid !== eye.cell?.grid || !about.entity.hasBeenShown || !maySee(eye, about.entity)) continue;
    found ??= new Map();
    found.set(about.id, about);
  }
  if (found === undefined) return NO_TRANSIENTS;
  const sightings = [...found.values()].sort((a: Sighting<Entity>, b: Sighting<Entity>) => a.id - b.id);
  const ids = sightings.map(({ id }: Sighting<Entity>) => id);
  return { ids, frames: encode(sightings, ids, replicas, scratch) };
}

/** Whether a client may be given a message, in a write with this delta and these transients. */
export function isAboutKnown({ about }: Message, delta: ViewDelta, transients: Transients): boolean {
  return about === undefined || isKnown(about.id, delta) || holds(transients, about.id);
}

function isKnown(id: number, { from, to }: ViewDelta): boolean {
  return holds(to, id) || holds(from, id);
}

function encode(
  sightings: readonly Sighting<Entity>[],
  ids: readonly number[],
  replicas: Replicas,
  scratch: CompactWriter,
): ViewFrames {
  const values = new Float64Array(sightings.length * VIEW_COLUMNS);
  const starts = sightings.map((_, index: number) => index * VIEW_COLUMNS);
  const kinds = new Set<number>();
  const patches: Patch[] = [];
  sightings.forEach((sighting: Sighting<Entity>, index: number): void => {
    const row = index * VIEW_COLUMNS;
    const kind = replicas.kindOf(sighting.entity);
    values[row + Column.id] = sighting.id;
    values[row + Column.kind] = kind;
    replicas.codec.store(values, row, restingAt(sighting, replicas.clock.now()), -replicas.epochMs);
    kinds.add(kind);
    if (sighting.state === undefined) return;
    const state = new StateLog();
    state.update(sighting.state, 1);
    patches.push({ id: sighting.id, state, known: 0 });
  });
  const kindFrames = replicas.kindFrames.filter((_, kind: number) => kinds.has(kind));
  return encodeViewFrames({ reused: [], kindFrames, rows: { values, starts }, patches, left: ids }, scratch);
}
