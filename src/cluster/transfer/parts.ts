import type { Clock } from "../../base/clock";
import type { Log } from "../../base/log";
import type { Telemetry } from "../../base/telemetry";
import type { Settings } from "../../config/settings";
import type { ReadinessParts } from "../../game/transfer/readiness";
import type { ViewHooks } from "../../game/view-hooks";
import type { Crossings } from "../crossings";
import type { Exchange } from "../exchange";
import type { Expectations } from "../expectations";
import type { MessageLog } from "../message-log";
import type { RouterGame } from "../message-router";
import type { Mirrors } from "../mirrors";
import type { NodeLease } from "../node-lease";
import type { Owners } from "../owners";
import type { Peers } from "../peers";
import type { Placement } from "../placement/placement";
import type { Publisher } from "../publisher";
import type { Rpc } from "../rpc";

export interface TransferGame extends RouterGame, ReadinessParts {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly log: Log;
  readonly telemetry: Telemetry;
  readonly viewHooks: ViewHooks;
}

/** What both ends of a transfer use. */
export interface TransferParts {
  readonly game: TransferGame;
  readonly exchange: Exchange;
  readonly rpc: Rpc;
  readonly peers: Peers;
  readonly lease: NodeLease;
  readonly placement: Placement;
  readonly publisher: Publisher;
  readonly mirrors: Mirrors;
  readonly crossings: Crossings;
  readonly owners: Owners;
  readonly expectations: Expectations;
  readonly messageLog: MessageLog;
}
