import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Visibility } from "../api/visibility";
import { handleOf } from "../game/entities/handles";
import { refOf } from "../game/node/population";
import { type Description, DescriptionSchema } from "../gen/ninegrid/entities_pb";
import type { Secrecy } from "../gen/ninegrid/posts_pb";
import type { Entity } from "../world/entity";
import { DEFAULT_REPLICATION, type Replication } from "../world/replication";

export type DescriptionInit = MessageInitShape<typeof DescriptionSchema>;

/** The full state of a local entity, as other nodes are sent it. */
export function describe(entity: Entity, hasJumped: boolean = false): DescriptionInit {
  const { id, kind, isPlayer, isProjectile, x, y, z, facing, state, visibility, replication } = entity;
  const { account, zone, definition } = handleOf(entity);
  const stateType = definition.state.typeName;
  return {
    id,
    kind,
    isPlayer,
    isProjectile,
    account,
    zone: zone.id,
    x,
    y,
    z,
    facing,
    hasJumped,
    secrecy: secrecyOf(visibility),
    stateType,
    state,
    seenFrom: entity.isWide ? replication.seenFrom : "",
    mapFields: [...replication.mapFields],
    transferCount: entity.transferCount,
  };
}

/** Enough of an entity or a mirror for another node to make a reference to it. */
export function describeBriefly(entity: Entity, zone: number): Description {
  const { id, kind, isPlayer, isProjectile, x, y, z, facing, visibility, replication } = entity;
  const { account } = refOf(entity);
  const shown = { secrecy: secrecyOf(visibility), seenFrom: entity.isWide ? replication.seenFrom : "" };
  const fields = { id, kind, isPlayer, isProjectile, account, zone, x, y, z, facing };
  return create(DescriptionSchema, { ...fields, ...shown, mapFields: [...replication.mapFields] });
}

export function replicationOf({ seenFrom, mapFields }: Description): Replication {
  if (seenFrom === "zone" || seenFrom === "world") return { seenFrom, mapFields };
  return mapFields.length > 0 ? { seenFrom: "nearby", mapFields } : DEFAULT_REPLICATION;
}

export function secrecyOf(visibility: Visibility): { group?: string } | undefined {
  if (visibility === "all") return undefined;
  return visibility === "none" ? {} : visibility;
}

export function visibilityOf(secrecy: Secrecy | undefined): Visibility {
  if (secrecy === undefined) return "all";
  return secrecy.group === undefined ? "none" : Object.freeze({ group: secrecy.group });
}
