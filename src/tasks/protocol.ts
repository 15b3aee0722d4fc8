export interface TaskOrder {
  readonly path: string;
  readonly exportName: string;
  readonly args: unknown[];
}

export type TaskReport =
  /** The module is loaded, so the task's own time starts now. */
  | { readonly kind: "started" }
  | { readonly kind: "done"; readonly result: unknown }
  | { readonly kind: "failed"; readonly name: string; readonly message: string; readonly stack: string | undefined };
