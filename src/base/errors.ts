/** Anything can be thrown. This is its message if it has one, and otherwise the thing itself. */
export function messageOf(thrown: unknown): unknown {
  return thrown instanceof Error ? thrown.message : thrown;
}

/** A system error's code, such as "EADDRINUSE". */
export function codeOf(thrown: unknown): unknown {
  return thrown instanceof Error && "code" in thrown ? thrown.code : undefined;
}
