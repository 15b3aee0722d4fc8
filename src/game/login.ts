import { Slot } from "../accounts/slot";
import type { Identity } from "../accounts/tokens";
import { Refusal } from "../api/refusal";
import type { Login, SavedShape } from "../api/saved";
import { checkKeys } from "../base/checks";
import { within } from "../base/eventually";
import { checkKey } from "../base/keys";
import type { Departure } from "../core/departure";
import type { Session } from "../core/session";
import { PlayerOccupant } from "./occupant";
import type { Runtime } from "./runtime";

const CUT_OFF: Departure = {
  reason: "unavailable",
  message: "This server is cut off from the rest of the world. Try again.",
};

/** The game's login hooks, and then the load. Undefined if the session has ended, as it has if it was refused. */
export async function logIn(
  identity: Identity,
  params: Login["params"],
  shape: SavedShape | undefined,
  session: Session,
  runtime: Runtime,
): Promise<Slot | undefined> {
  const { accounts, cluster } = runtime;
  const character =
    cluster?.isInTouch === false
      ? CUT_OFF
      : await chooseCharacter({ ...identity, params, address: session.connection.address }, runtime);
  const occupant = new PlayerOccupant(session, runtime);
  const outcome =
    typeof character === "string"
      ? await accounts.logIn(identity.account, character, shape, occupant, () => !session.hasEnded)
      : character;
  if (outcome instanceof Slot) return outcome;
  if (outcome) session.end(outcome);
  return undefined;
}

async function chooseCharacter(login: Login, { hooks, faults, clock, settings }: Runtime): Promise<string | Departure> {
  let character = "";
  for (const hook of hooks.login) {
    try {
      const choice = await within(settings.handlerTimeoutMs, clock, Promise.resolve(hook.run(login)));
      if (choice === undefined) continue;
      if (typeof choice !== "object" || choice === null)
        throw new TypeError("it must return { character } or nothing: throw a Refusal to keep a player out");
      checkKeys("a login hook's choices", choice, ["character"]);
      character = checkKey("a character's name", Reflect.get(choice, "character") ?? character);
    } catch (error) {
      if (!(error instanceof Refusal)) faults.report(hook, error, { account: login.account });
      return { reason: "refused", message: error instanceof Refusal ? error.message : "You cannot log in now." };
    }
  }
  return character;
}
