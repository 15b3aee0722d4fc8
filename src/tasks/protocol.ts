export interface TaskOrder {
  readonly path: string;
  readonly exportName: string;
  readonly args: unknown[];
}

export type TaskReport =
  /** The module is loaded, so the task's own time starts now. */
  | { readonly kind: "started" }
  | { readonly kind: "done"; readonly result: unknown }
  /** A stray error comes from a timer or promise that some earlier task left behind. */
  | {
      readonly kind: "failed" | "stray";
      readonly name: string;
      readonly message: string;
      readonly stack: string | undefined;
    };
