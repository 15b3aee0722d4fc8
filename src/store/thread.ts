import { type CallMessage, Calls } from "../base/calls";
import { StartupError } from "../base/startup-error";
import { type Store, storeThrough } from "./store";

/** SQLite on a thread of its own, so that the main loop never waits for the disk. */
export async function openStoreThread(entryPoint: URL, folder: string): Promise<Store> {
  const worker = new Worker(entryPoint);
  const calls = new Calls<Store & { open(folder: string): void }>((message: CallMessage) =>
    worker.postMessage(message),
  );
  function end(why: string): void {
    calls.end(why);
    worker.terminate();
  }
  worker.onmessage = ({ data }: MessageEvent<CallMessage>): Promise<void> => calls.receive(data);
  worker.onerror = ({ message }: ErrorEvent): void => end(`the store's thread failed: ${message}`);

  await calls.call("open", folder).catch(({ message }: Error): never => {
    end(message);
    throw new StartupError(message);
  });
  return {
    ...storeThrough(false, (method, args) => calls.call(method, ...(args as never))),
    close: (): Promise<void> => calls.call("close").finally(() => end("the store is closed")),
  };
}
