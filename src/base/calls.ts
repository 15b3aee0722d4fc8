import { messageOf } from "./errors";
import { StartupError } from "./startup-error";

/** An order with the id 0 wants no answer. */
export type CallMessage =
  | { readonly id: number; readonly method: string; readonly args: readonly unknown[] }
  | { readonly id: number; readonly result: unknown }
  | { readonly id: number; readonly error: string; readonly isStartupError: boolean };

type Method<Service> = {
  [Name in keyof Service]: Service[Name] extends (...args: never[]) => unknown ? Name : never;
}[keyof Service] &
  string;
type ArgumentsOf<Call> = Call extends (...args: infer Args) => unknown ? Args : never;
type ResultOf<Call> = Call extends (...args: never[]) => infer Result ? Awaited<Result> : never;

/** Calls both ways between two threads. Arguments and results are copied, and of an error only its message crosses. */
export class Calls<Remote> {
  /** What the other thread may call. */
  service: object = {};
  private readonly waiting: Map<number, PromiseWithResolvers<unknown>> = new Map();
  private lastId: number = 0;
  private ended: Error | undefined;

  constructor(private readonly post: (message: CallMessage) => void) {}

  call<Name extends Method<Remote>>(method: Name, ...args: ArgumentsOf<Remote[Name]>): Promise<ResultOf<Remote[Name]>> {
    if (this.ended) return Promise.reject(this.ended);
    const answer = Promise.withResolvers<unknown>();
    this.waiting.set(++this.lastId, answer);
    this.post({ id: this.lastId, method, args });
    return answer.promise as Promise<ResultOf<Remote[Name]>>;
  }

  notify<Name extends Method<Remote>>(method: Name, ...args: ArgumentsOf<Remote[Name]>): void {
    if (!this.ended) this.post({ id: 0, method, args });
  }

  async receive(message: CallMessage): Promise<void> {
    const { id } = message;
    if ("method" in message) {
      const answer = await this.serve(message.method, message.args, id);
      if (id !== 0 && !this.ended) this.post(answer);
      return;
    }
    if ("error" in message)
      this.waiting.get(id)?.reject(new (message.isStartupError ? StartupError : Error)(message.error));
    else this.waiting.get(id)?.resolve(message.result);
    this.waiting.delete(id);
  }

  end(why: string): void {
    this.ended ??= new Error(why);
    for (const { reject } of this.waiting.values()) reject(this.ended);
    this.waiting.clear();
  }

  private async serve(method: string, args: readonly unknown[], id: number): Promise<CallMessage> {
    try {
      return { id, result: await Reflect.apply(Reflect.get(this.service, method), this.service, args) };
    } catch (error) {
      if (id === 0) throw error;
      return { id, error: String(messageOf(error)), isStartupError: error instanceof StartupError };
    }
  }
}
