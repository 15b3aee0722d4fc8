/** A fault that the operator can fix. Its message is one line, with the cause and the fix. */
export class StartupError extends Error {
  override readonly name: string = "StartupError";
}
