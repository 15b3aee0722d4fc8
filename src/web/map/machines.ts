// Shows which machine of a cluster serves which part of a zone.

import type { MachineArea, ZoneView } from "../../admin/reports";
import type { Camera } from "../camera";

const OWN_COLOUR: string = "#5eead4";
const OTHER_COLOUR: string = "#97a5c3";
const LABEL_BACKGROUND: string = "#0a0f1acc";
const LINE_PIXELS: number = 16;
const MIN_LABEL_PIXELS: number = 48;
/** A label may be squeezed to this share of its width. Past that, it is shortened. */
const MAX_SQUEEZE: number = 0.75;

/** For the zone's title. Empty on a server that is alone. */
export function machinesNote({ machines, isInstance }: ZoneView): string {
  const [first] = machines;
  if (first === undefined) return "";
  if (!isInstance && machines.length > 1) return `shared by ${machines.length} machines`;
  return `runs on ${linesOf(first).join(", ")}`;
}

export function drawMachines(camera: Camera, { machines, isInstance }: ZoneView): void {
  if (isInstance) return;
  for (const { area } of machines) camera.outline(area, OTHER_COLOUR, 1);
  for (const { area, isOwn } of machines) if (isOwn) camera.outline(area, OWN_COLOUR, 3);
  for (const machine of machines) drawLabel(camera, machine);
}

/** In the middle of what is on the screen of the area, so that it stays in sight while the map is dragged. */
function drawLabel(camera: Camera, machine: MachineArea): void {
  const { context } = camera;
  const [left, top, width, height] = camera.rectOf(machine.area);
  const room = width - 12;
  if (room < MIN_LABEL_PIXELS) return;
  const lines = linesOf(machine).slice(0, Math.floor(height / LINE_PIXELS));
  Object.assign(context, { font: "12px system-ui, sans-serif", textAlign: "center" });
  for (const [index, line] of lines.entries()) {
    const text = shortened(context, line, room / MAX_SQUEEZE);
    const textWidth = Math.min(context.measureText(text).width, room);
    const [x, y] = [left + width / 2, top + height / 2 + (index - lines.length / 2) * LINE_PIXELS];
    context.fillStyle = LABEL_BACKGROUND;
    context.fillRect(x - textWidth / 2 - 3, y, textWidth + 6, LINE_PIXELS);
    context.fillStyle = machine.isOwn ? OWN_COLOUR : OTHER_COLOUR;
    context.fillText(text, x, y + 12, room);
  }
}

function linesOf({ urls, isOwn, takesPlayers }: MachineArea): string[] {
  const [url] = urls;
  if (url === undefined) return [isOwn ? "this machine" : "another machine", "no publicUrl"];
  return [url, ...(isOwn ? ["this machine"] : []), ...(takesPlayers ? [] : ["takes no transfers"])];
}

/** Machines' URLs differ in the start of the host or in the port, so the scheme goes first, and then the middle. */
function shortened(context: CanvasRenderingContext2D, text: string, pixels: number): string {
  const shareOf = (each: string): number => pixels / context.measureText(each).width;
  if (shareOf(text) >= 1) return text;
  const bare = text.replace(/^\w+:\/\//, "");
  if (shareOf(bare) >= 1) return bare;
  const kept = Math.floor(bare.length * shareOf(bare)) - 1;
  const tail = Math.floor(kept / 3);
  return `${bare.slice(0, kept - tail)}…${bare.slice(bare.length - tail)}`;
}
