// A write to one client's stream has this order:
//
//   welcome | walls | place | shift | dash | kinds | view | private state | messages | leaves | loaded

import { handleOf } from "../../../game/entities/handles";
import { DashSchema, LoadedSchema, PlaceSchema, ShiftSchema } from "../../../gen/ninegrid/compact_pb";
import { BuiltInId } from "../../../protocol/built-in-messages";
import { CompactWriter, controlFrame, FrameType, frameOf } from "../../../protocol/compact/frames";
import { StateLog } from "../../../protocol/compact/state-log";
import { mapFieldsOf } from "../../../protocol/map-fields";
import { MAX_WRITE_BYTES } from "../../../transport/connection";
import type { Message } from "../../../world/entity";
import type { Outbox } from "../../../world/outbox";
import { MIN_SHARED_BYTES, SharedFrames, type Span, spanOf } from "../../shared-frames";
import type { Link } from "../link/link";
import { isAboutKnown, type TransientEncoder, type Transients } from "./transients";
import { packUnreliable, suitsDatagram } from "./unreliable";
import { costOf, type ViewDelta } from "./view-delta";
import type { CompactViewer } from "./viewer";

const EMPTY_PATCH: Uint8Array = Uint8Array.of(0);

/** Frames what is for one client alone, with its view, and puts each part on its stream or into datagrams. */
export class PacketWriter {
  /** Always empty between uses. */
  private readonly scratch: CompactWriter = new CompactWriter();
  private readonly stream: CompactWriter = new CompactWriter();
  /** Sent after the stream's write, so that they seldom arrive before the entity that they are about. */
  private readonly unreliable: Message[] = [];
  /** By a level's encoded walls. */
  private readonly wallFrames: WeakMap<Uint8Array, Span> = new WeakMap();
  private readonly shared: SharedFrames<CompactWriter>;

  constructor(
    private readonly outbox: Outbox,
    private readonly transients: TransientEncoder,
  ) {
    this.shared = new SharedFrames(outbox, new CompactWriter(), (out: CompactWriter, message: Message): void => {
      if (isPerLink(message)) return;
      out.appendMessage(FrameType.message, 0, message.id, message.compactBody ?? message.body);
    });
  }

  endFlush(): void {
    this.shared.clear();
  }

  /** Whether anything other than view changes waits for this client. */
  hasPendingFrames(viewer: CompactViewer): boolean {
    const hasFrame = (viewer.place ?? viewer.shift ?? viewer.dash ?? viewer.loadedPlace) !== undefined;
    return hasFrame || viewer.privateState !== viewer.sentPrivateState || this.outbox.hasMessagesFor(viewer);
  }

  deliver(viewer: CompactViewer, delta: ViewDelta, nowMs: number): void {
    const { stream } = this;
    const { link } = viewer;
    const { entries, leaves, count } = delta.frames;
    const messages = this.outbox.messagesFor(viewer);
    const transients = this.transients.among(messages, delta, viewer.player);
    // An old baseline that is still right is kept, since the client's neighbours share it.
    if (count > 0) viewer.shown = delta.to;
    link.budget.spend(costOf(delta, undefined));

    // A transient may be of the zone that a place takes the client out of. But nothing comes before the first place.
    const isFirst = viewer.welcome !== undefined;
    if (isFirst) this.appendPlace(viewer);
    stream.append(transients.frames.entries);
    if (!isFirst) this.appendPlace(viewer);
    if (entries.length > 0) this.appendShared(link, spanOf(entries));
    this.appendPrivateState(viewer);
    if (this.outbox.hasMessagesFor(viewer)) this.appendMessages(viewer, messages, delta, transients, nowMs);
    stream.append(leaves);
    stream.append(transients.frames.leaves);
    if (viewer.loadedPlace) stream.append(controlFrame(FrameType.loaded, LoadedSchema, { place: viewer.loadedPlace }));
    viewer.loadedPlace = undefined;
    if (link.isWriting(stream)) link.writeStream(stream, nowMs);
    stream.reset();
    if (this.unreliable.length > 0)
      for (const part of packUnreliable(this.unreliable.splice(0), this.scratch)) link.sendDatagram(part, nowMs);
    this.scratch.reset();
  }

  private appendPlace(viewer: CompactViewer): void {
    const { welcome, walls, place, shift, dash } = viewer;
    if (welcome) this.stream.append(welcome);
    if (walls && !viewer.keepWalls(place?.zone?.walls ?? "")) {
      const frame = this.wallFrames.getOrInsertComputed(walls, () => spanOf(frameOf(FrameType.walls, walls)));
      this.appendShared(viewer.link, frame);
    }
    if (place) this.stream.append(controlFrame(FrameType.place, PlaceSchema, place));
    if (shift) this.stream.append(controlFrame(FrameType.shift, ShiftSchema, shift));
    if (dash) this.stream.append(controlFrame(FrameType.dash, DashSchema, dash));
    viewer.welcome = viewer.walls = viewer.place = viewer.shift = viewer.dash = undefined;
  }

  private appendPrivateState(viewer: CompactViewer): void {
    const { privateState } = viewer;
    if (privateState === undefined || privateState === viewer.sentPrivateState) return;
    const known = viewer.privateRevision++;
    const { definition } = handleOf(viewer.player);
    viewer.privateLog ??= new StateLog(privateState, viewer.privateRevision, mapFieldsOf(definition.privateState));
    viewer.privateLog.update(privateState, viewer.privateRevision);
    viewer.sentPrivateState = privateState;
    const patch =
      viewer.privateLog.patchSince(known) ?? (known === 0 && viewer.isTransferred ? EMPTY_PATCH : undefined);
    if (patch) this.stream.appendFrame(FrameType.privateState, patch);
  }

  private appendShared(link: Link, { bytes, start, end, view }: Span): void {
    if (view.length < MIN_SHARED_BYTES) this.stream.append(view);
    else link.appendShared(this.stream, bytes, start, end);
  }

  private appendMessages(
    viewer: CompactViewer,
    messages: readonly Message[],
    delta: ViewDelta,
    transients: Transients,
    nowMs: number,
  ): void {
    const { outbox } = this;
    outbox.uncount(viewer);
    for (const message of messages) {
      this.appendBroadcasts(viewer, message.broadcastsBefore ?? 0, nowMs);
      if (isAboutKnown(message, delta, transients)) this.appendMessage(viewer, message, nowMs);
    }
    this.appendBroadcasts(viewer, outbox.broadcastCount, nowMs);
    outbox.discard(viewer);
  }

  private appendBroadcasts(viewer: CompactViewer, until: number, nowMs: number): void {
    const { broadcasts, firstBroadcast } = this.outbox;
    for (let number = viewer.nextBroadcast; number < until; number++) {
      const broadcast = broadcasts[number - firstBroadcast];
      if (broadcast === undefined || !isPerLink(broadcast)) continue;
      this.appendFramedBroadcasts(viewer, number);
      this.appendMessage(viewer, broadcast, nowMs);
      viewer.nextBroadcast++;
    }
    this.appendFramedBroadcasts(viewer, until);
  }

  private appendFramedBroadcasts(viewer: CompactViewer, until: number): void {
    const { link, nextBroadcast } = viewer;
    if (until <= nextBroadcast) return;
    for (const span of this.shared.broadcasts(nextBroadcast, until)) this.appendShared(link, span);
    link.traffic.messagesOut += until - nextBroadcast;
    viewer.nextBroadcast = until;
  }

  private appendMessage({ link, shown }: CompactViewer, message: Message, nowMs: number): void {
    const { id, about, ticket = 0, compactBody: body = message.body } = message;
    if (id === BuiltInId.heartbeat) return;
    if (message.isUnreliable && link.isBackedUp(nowMs)) return;
    link.traffic.messagesOut++;
    if (message.isShared && !message.isUnreliable && body.length >= MIN_SHARED_BYTES) {
      this.appendShared(link, this.shared.of(message));
      return;
    }
    if (this.stream.length > MAX_WRITE_BYTES) link.writeAhead(this.stream);
    if (!message.isUnreliable) {
      this.stream.appendMessage(ticket > 0 ? FrameType.ticketed : FrameType.message, ticket, id, body);
      return;
    }
    if (link.hasUdp && suitsDatagram(message, shown)) this.unreliable.push(message);
    else this.stream.appendMessage(FrameType.unreliable, about?.id ?? 0, id, body);
  }
}

/** Whether and how to send these messages depends on the link, so they have no shared frame. */
function isPerLink({ id, isUnreliable }: Message): boolean {
  return id === BuiltInId.heartbeat || isUnreliable === true;
}
