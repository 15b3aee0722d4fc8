import type { Status } from "../../admin/reports";
import { messageOf } from "../../base/errors";
import { byId, make } from "../dom";
import { ask } from "./api";

type Command = Status["commands"][number];

/** A form for each of the game's commands. */
export class CommandForms {
  private shown: string = "";

  /** They change only when the server restarts, and until then what was typed stays. */
  show(commands: Status["commands"]): void {
    if (JSON.stringify(commands) === this.shown) return;
    this.shown = JSON.stringify(commands);
    byId("commands").replaceChildren(...commands.filter((command: Command) => !isUsualKick(command)).map(formOf));
  }

  aimAt(player: number): void {
    for (const input of byId("commands").querySelectorAll<HTMLInputElement>(".player")) input.value = String(player);
  }
}

/** The player's panel has a form for this one. A game's own kick with other arguments gets an ordinary form. */
export function isUsualKick({ name, args }: Command): boolean {
  return name === "kick" && args.player === "player" && Object.keys(args).join() === "player,reason";
}

function isText(type: string): boolean {
  return /^(string|secret)/.test(type);
}

function formOf({ name, description, args }: Command): HTMLFormElement {
  const fields = Object.entries(args).map(([key, type]) => ({ key, type, field: fieldOf(key, type) }));
  const button = make("button", {}, name);
  const output = make("output");
  const form = make(
    "form",
    { className: "row", name },
    make("small", {}, description),
    ...fields.map(({ field }) => field),
    button,
    output,
  );
  form.addEventListener("submit", async (event: Event): Promise<void> => {
    event.preventDefault();
    const given = fields.filter(({ field }) => field.value !== "");
    const read = (type: string, text: string): unknown =>
      isText(type) ? text : type.startsWith("boolean") ? text === "true" : Number(text);
    button.disabled = true;
    try {
      const values = Object.fromEntries(given.map(({ key, type, field }) => [key, read(type, field.value)]));
      const { result } = await ask<{ result: unknown }>(`commands/${name}`, values);
      const textContent = typeof result === "string" ? result : result === null ? "Done." : JSON.stringify(result);
      Object.assign(output, { className: "", textContent });
      for (const { type, field } of given) if (isText(type)) field.value = "";
    } catch (error) {
      Object.assign(output, { className: "failed", textContent: String(messageOf(error)) });
    }
    button.disabled = false;
  });
  return form;
}

function fieldOf(key: string, type: string): HTMLInputElement | HTMLSelectElement {
  const common = { name: key, ariaLabel: key, required: !type.endsWith("?"), className: type.replace("?", "") };
  if (!type.startsWith("boolean")) {
    const placeholder = common.required ? key : `${key} (optional)`;
    return make("input", {
      ...common,
      placeholder,
      autocomplete: "off",
      step: "any",
      type: type.startsWith("secret") ? "password" : isText(type) ? "text" : "number",
    });
  }
  const options = ["", "true", "false"].map((value: string) => make("option", { value }, `${key}: ${value || "…"}`));
  return make("select", common, ...options);
}
