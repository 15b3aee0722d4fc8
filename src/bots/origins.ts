import type { Area } from "../api/map";
import type { Position } from "../api/position";
import type { Spot } from "../level/walls";

/** The places from which the server may check a bot's next move: the last that went on the stream, and each since. */
export class Origins {
  readonly places: Position[] = [];
  private minX: number = 0;
  private maxX: number = 0;
  private minZ: number = 0;
  private maxZ: number = 0;

  reset(place: Position): void {
    this.places.length = 0;
    this.minX = this.maxX = place.x;
    this.minZ = this.maxZ = place.z;
    this.add(place);
  }

  add(place: Position): void {
    this.places.push(place);
    this.minX = Math.min(this.minX, place.x);
    this.maxX = Math.max(this.maxX, place.x);
    this.minZ = Math.min(this.minZ, place.z);
    this.maxZ = Math.max(this.maxZ, place.z);
  }

  /** The box that holds every line from one of them to the spot. */
  boxTo({ x, z }: Spot, margin: number): Area {
    return {
      minX: Math.min(this.minX, x) - margin,
      maxX: Math.max(this.maxX, x) + margin,
      minZ: Math.min(this.minZ, z) - margin,
      maxZ: Math.max(this.maxZ, z) + margin,
    };
  }
}
