import type { PlayerDetails } from "../../admin/reports";
import { messageOf } from "../../base/errors";
import { byId, formatBytes, make, setText } from "../dom";
import { ask, isNotFound } from "./api";

/** The chosen player's link and queues, and the way to kick it. */
export class PlayerPanel {
  canKick: boolean = false;
  private id: number | undefined;

  constructor() {
    const reason = byId<HTMLInputElement>("kick-reason");
    byId("kick").addEventListener("submit", (event: Event): void => {
      const { id } = this;
      event.preventDefault();
      ask("commands/kick", { player: id, reason: reason.value || undefined }).then(
        (): void => {
          reason.value = "";
          if (id === this.id) this.clear(`Player ${id} was kicked.`);
        },
        (error: unknown) => setText("player-note", String(messageOf(error))),
      );
    });
  }

  choose(id: number): Promise<PlayerDetails | undefined> {
    // The old details must not stand beside a Kick that is now for someone else.
    this.clear("");
    this.id = id;
    return this.refresh();
  }

  async refresh(): Promise<PlayerDetails | undefined> {
    const { id } = this;
    if (id === undefined) return undefined;
    try {
      const details = await ask<PlayerDetails>(`players/${id}`);
      if (id === this.id) this.show(details);
      return details;
    } catch (error) {
      if (id === this.id && isNotFound(error)) this.clear(`Player ${id} is not here.`);
      return undefined;
    }
  }

  private show(player: PlayerDetails): void {
    const { position, roundTripMs, jitterMs, loss, budgetBytesPerSecond } = player;
    const spread = jitterMs === null ? "" : ` ± ${jitterMs.toFixed(1)}`;
    const rows = {
      Player: `#${player.id} ${player.name}`,
      Account: player.account ?? "",
      At: `${position.x.toFixed(1)}, ${position.z.toFixed(1)} in ${player.zone}`,
      Address: player.address,
      Transport: `${player.protocol} over ${player.transport}${player.udp ? " and udp" : ""}`,
      Latency: roundTripMs === null ? "not measured" : `${roundTripMs.toFixed(1)}${spread} ms round trip`,
      Loss: player.udp ? `${Math.round((loss ?? 0) * 100)}%` : "",
      Queue: `${formatBytes(player.sendQueueBytes)} out, ${formatBytes(player.inboxBytes)} in`,
      Budget: budgetBytesPerSecond === null ? "" : `${formatBytes(budgetBytesPerSecond)}/s`,
      Online: `${Math.floor(player.connectedMs / 60_000)} min ${Math.floor(player.connectedMs / 1000) % 60} s`,
    };
    const given = Object.entries(rows).filter(([, value]) => value !== "");
    const list = byId("details");
    if (list.childElementCount !== 2 * given.length)
      list.replaceChildren(...given.flatMap(([name]) => [make("dt", {}, name), make("dd", { id: `detail-${name}` })]));
    // In place, so that an address stays selected while it is being copied.
    for (const [name, value] of given) setText(`detail-${name}`, value);
    byId("kick").hidden = !this.canKick;
  }

  private clear(note: string): void {
    this.id = undefined;
    byId("details").replaceChildren();
    byId("kick").hidden = true;
    setText("player-note", note);
  }
}
