// Which of a scene's meshes are solid. What is said of a node holds for all beneath it, unless one of those says otherwise.

import type { LevelOptions } from "../../api/level";
import { isJsonObject } from "../../base/json";
import { extentOf } from "./box-tree";
import type { TriangleData } from "./data";
import { allCrossings, CRACK, type Crossing, indexTriangles } from "./rays";
import { joined, type SceneNode } from "./scene";
import { between, normalOf, sizeOf, vectorAt } from "./vectors";

const MAX_SOLID_TRIANGLES: number = 2_000_000;
/** A name for collision shapes, or one of Godot's suffixes for them. */
const COLLISION: RegExp = /^(collisions?|colliders?)$|[-_$](conv)?col(only)?$/;
/** Godot's suffixes for meshes that never collide. */
const NO_COLLISION: RegExp = /[-_$](noimp|navmesh|occonly)$/;
/** A mesh is decoration if this share of it is over collision shapes, judged by this many of its triangles. */
const COVERED_SHARE: number = 0.75;
const SAMPLES: number = 32;
const NAMES_IN_LOG: number = 5;

type Role = "solid" | "collision" | "never" | "unmarked";

export interface SolidNodes {
  readonly triangles: Float32Array;
  /** For the log. */
  readonly words: string[];
}

export function chooseSolids(nodes: readonly SceneNode[], options: LevelOptions, maxStep: number): SolidNodes {
  const { solidLayers } = options;
  const roles = new Map<SceneNode | undefined, Role>();
  for (const node of nodes) roles.set(node, ownRole(node, options) ?? roles.get(node.parent) ?? "unmarked");
  for (const name of solidLayers ?? [])
    if (!nodes.some((node: SceneNode): boolean => isCalled(node, name)))
      throw new Error(`solidLayers names "${name}", and no node is called that`);
  const meshesOf = (role: Role): SceneNode[] =>
    nodes.filter((node: SceneNode): boolean => node.triangles.length > 0 && roles.get(node) === role);
  const [collision, marked] = [meshesOf("collision"), meshesOf("solid")];
  const unmarked = solidLayers ? [] : meshesOf("unmarked");
  const shapes = indexTriangles(trianglesOf(collision));
  const others = unmarked.filter((node: SceneNode): boolean => !standsOn(node, shapes, maxStep));
  const replaced = unmarked.length - others.length;
  const words = [
    ...describe(collision, `for collision${replaced > 0 ? `, in place of ${replaced} above` : ""}`),
    ...describe(marked, "marked as solid"),
    ...describe(others, collision.length > 0 ? "with no collision shape below" : "of the scene"),
  ];
  return { triangles: trianglesOf([...collision, ...marked, ...others]), words };
}

function ownRole(node: SceneNode, { solidLayers, solidProperty = "collides" }: LevelOptions): Role | undefined {
  const name = plainName(node);
  const said = isJsonObject(node.extras) ? node.extras[solidProperty] : undefined;
  // Older versions of Blender write a boolean as a number.
  if (name === "spawn" || said === false || said === 0) return "never";
  if (said === true || said === 1 || solidLayers?.some((layer: string) => isCalled(node, layer))) return "solid";
  if (NO_COLLISION.test(name)) return "never";
  return !solidLayers && COLLISION.test(name) ? "collision" : undefined;
}

/** In lower case, and without the number that Blender or Unity gives a copy. */
function plainName({ name }: SceneNode): string {
  return name
    .trim()
    .replace(/(\.\d+| \(\d+\))$/, "")
    .toLowerCase();
}

function isCalled(node: SceneNode, name: string): boolean {
  return node.name.toLowerCase() === name.toLowerCase() || plainName(node) === name.toLowerCase();
}

/** A mesh with nothing below it may be the only floor there, so it is never taken for decoration. */
function standsOn({ triangles, box }: SceneNode, shapes: TriangleData, maxStep: number): boolean {
  const [top, bottom] = [(box?.maxY ?? 0) + maxStep, extentOf(shapes.tree).minY - 1];
  if (top <= bottom) return false;
  let [covered, total] = [0, 0];
  for (let at = 0; at < triangles.length; at += 9 * Math.ceil(triangles.length / 9 / SAMPLES)) {
    const [a, b, c] = [vectorAt(triangles, at), vectorAt(triangles, at + 3), vectorAt(triangles, at + 6)];
    const [centre, weight] = [between(between(a, b, 1 / 2), c, 1 / 3), sizeOf(normalOf(a, b, c))];
    for (const corner of [a, b, c]) {
      const { x, z } = between(centre, corner, 1 / 2);
      const below = allCrossings(shapes, { x, y: top, z }, { x, y: bottom, z }, CRACK);
      if (below.some(({ isFront }: Crossing): boolean => isFront)) covered += weight;
      total += weight;
    }
  }
  return covered >= COVERED_SHARE * total;
}

function trianglesOf(nodes: readonly SceneNode[]): Float32Array {
  const count = countOf(nodes);
  if (count > MAX_SOLID_TRIANGLES)
    throw new Error(
      `it has ${count} solid triangles, and the limit is ${MAX_SOLID_TRIANGLES}: name fewer nodes in solidLayers`,
    );
  return joined(nodes.map(({ triangles }: SceneNode): Float32Array => triangles));
}

function countOf(nodes: readonly SceneNode[]): number {
  return nodes.reduce((sum: number, { triangles }: SceneNode): number => sum + triangles.length / 9, 0);
}

function describe(nodes: readonly SceneNode[], reason: string): string[] {
  if (nodes.length === 0) return [];
  const names = [...new Set(nodes.flatMap(({ name }: SceneNode): string[] => (name ? [JSON.stringify(name)] : [])))];
  const shown = [...names.slice(0, NAMES_IN_LOG), ...(names.length > NAMES_IN_LOG ? ["…"] : [])].join(", ");
  const meshes = nodes.length === 1 ? "1 mesh" : `${nodes.length} meshes`;
  return [`${meshes} ${reason} (${shown}${shown && "; "}${countOf(nodes)} triangles)`];
}
