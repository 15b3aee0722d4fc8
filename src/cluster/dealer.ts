import type { Loan } from "../accounts/loans";
import type { Lender } from "../accounts/transactions";
import type { Runtime } from "../game/runtime";
import type { Deal } from "../gen/ninegrid/cluster_pb";
import type { Peers } from "./peers";
import type { Questions } from "./questions";

/** Carries players' saved data to another node's transaction, and back. */
export class Dealer {
  constructor(
    { population, accounts }: Runtime,
    private readonly questions: Questions,
    private readonly peers: Peers,
  ) {
    questions.answer("borrow", async ({ player, receipt }: Deal) => ({
      loan: JSON.stringify(await accounts.loans.lend(player, population.findPlayer(player)?.slot, receipt)),
    }));
    questions.answer("giveBack", ({ player, receipt, data }: Deal) => {
      accounts.loans.end(player, receipt, data);
      return {};
    });
  }

  lenderOf(player: number): Lender | undefined {
    const { questions } = this;
    const owner = this.peers.ownerOf(player);
    if (owner === undefined) return undefined;
    return {
      id: player,
      async borrow(receipt: string, timeoutMs: number): Promise<Loan | undefined> {
        const answer = await questions.ask(owner, { case: "borrow", value: { player, receipt } }, timeoutMs);
        return answer && JSON.parse(answer.loan);
      },
      giveBack: async (receipt: string, data: string | undefined): Promise<boolean> =>
        (await questions.ask(owner, { case: "giveBack", value: { player, receipt, data } })) !== undefined,
    };
  }
}
