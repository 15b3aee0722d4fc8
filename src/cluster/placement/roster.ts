import type { Beat } from "../../gen/ninegrid/cluster_pb";
import type { PlacementNews } from "../../gen/ninegrid/placement_pb";
import { type Exchange, TO_ALL, toNode } from "../exchange";
import { SWEEPS_PER_HEARTBEAT } from "../peers";
import type { Member, Status } from "./machines";

interface Peer {
  hasLease: boolean;
  version: number;
  status?: Status;
  isBehind: boolean;
}

/** Replicates each node's status. It is sent when it changes, and heartbeats show whether any was missed. */
export class Roster {
  /** The version of this node's status. */
  version: number = 0;
  /** How many times a node has dropped out without saying that it was stopping. */
  lossCount: number = 0;
  private status: Status | undefined;
  private sweepsToHearAll: number = 0;
  private readonly peers: Map<number, Peer> = new Map();

  constructor(
    private readonly exchange: Exchange,
    private readonly onChange: () => void,
  ) {
    exchange.on("placement", (news: PlacementNews, from: number) => this.receive(news, from));
  }

  /** This node has the status of every node that it has heard, and expects to hear no more. */
  get isComplete(): boolean {
    return this.sweepsToHearAll === 0 && !this.peers.values().some((peer: Peer) => peer.hasLease && peer.isBehind);
  }

  /** The other nodes that are ready and hold their leases. */
  get others(): Member[] {
    return [...this.peers].flatMap(([node, { hasLease, status }]) => (hasLease && status ? [{ node, status }] : []));
  }

  announce(status: Status | undefined): void {
    if (Bun.deepEquals(status, this.status)) return;
    this.status = status;
    this.version++;
    this.send(TO_ALL, false);
  }

  heard(node: number, { term, placementVersion }: Beat): void {
    // A node that starts is first heard with no status. So this one was out of reach, and others may be about to return.
    if (!this.peers.has(node) && placementVersion > 0 && this.version > 0)
      this.sweepsToHearAll = SWEEPS_PER_HEARTBEAT + 1;
    const peer = this.peers.get(node) ?? { hasLease: false, version: 0, isBehind: false };
    const hadLease = peer.hasLease;
    this.peers.set(node, peer);
    peer.hasLease = term !== "";
    peer.isBehind = peer.version < placementVersion;
    if (peer.isBehind) this.send(toNode(node), true);
    if (peer.status === undefined || peer.hasLease === hadLease) return;
    if (hadLease) this.lossCount++;
    this.onChange();
  }

  forget(node: number): void {
    const peer = this.peers.get(node);
    if (peer?.status && peer.hasLease) this.lossCount++;
    if (this.peers.delete(node)) this.onChange();
  }

  sweep(): void {
    if (this.sweepsToHearAll > 0) this.sweepsToHearAll--;
  }

  private send(subject: string, wantsReply: boolean): void {
    const { version, status } = this;
    this.exchange.send(subject, { case: "placement", value: { version, status, wantsReply } });
  }

  private receive({ version, status, wantsReply }: PlacementNews, node: number): void {
    if (wantsReply) this.send(toNode(node), false);
    // Only heartbeats make a node known, since only their absence would make it forgotten.
    const peer = this.peers.get(node);
    if (peer === undefined || version <= peer.version) return;
    Object.assign(peer, { version, status, isBehind: false });
    this.onChange();
  }
}
