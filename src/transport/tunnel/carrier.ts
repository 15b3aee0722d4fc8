import type { MessageInitShape } from "@bufbuild/protobuf";
import type { TunnelMail, TunnelMailSchema } from "../../gen/ninegrid/tunnel_pb";

export type Mail = NonNullable<MessageInitShape<typeof TunnelMailSchema>["body"]>;
export type MailCase = NonNullable<TunnelMail["body"]["case"]>;
export type MailHandler<Of extends MailCase> = (
  value: Extract<TunnelMail["body"], { case: Of }>["value"],
  from: number,
) => void;

/** Takes mail to other nodes. One sender's mail to one node arrives in order, and any may be lost. */
export interface Carrier {
  readonly node: number;
  send(to: number, mail: Mail): void;
  sendToAll(mail: Mail): void;
  on<Of extends MailCase>(of: Of, handler: MailHandler<Of>): void;
  /** Whether that other node has been heard from lately. */
  isAlive(node: number): boolean;
  /** Whether this node can tell that a node which is not alive has really gone, and is not just out of its reach. */
  knowsPeers(): Promise<boolean>;
  /** Whether it is a running worker of this process. */
  isSibling(node: number): boolean;
}
