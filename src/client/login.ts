import { checkKeys, checkText } from "../base/checks";
import type { ConnectOptions } from "./api";
import type { Login } from "./control";
import { ClientError } from "./error";
import type { Dial } from "./socket";

/** Anything else, even 127.0.0.256, would be looked up as a name. */
const LOOPBACK: RegExp = /^(localhost|127(\.(25[0-5]|(2[0-4]|1\d|[1-9])?\d)){3}|\[::1\])$/i;

/** Marks a dial whose bytes nobody else can read: it has TLS, or never leaves this machine. */
export function dialTo({ protocol, hostname }: URL, dial: Dial): Dial {
  return Object.assign(dial, { isPrivate: protocol === "wss:" || protocol === "tls:" || LOOPBACK.test(hostname) });
}

export function checkPrivate({ isPrivate }: Pick<Dial, "isPrivate">): void {
  if (!isPrivate) throw new ClientError("insecure", "A password is sent only over wss:// or tls://, or to localhost.");
}

/** Gives the login for the first Hello, and then forgets it. */
export type TakeLogin = () => Partial<Login> | undefined;

export function once(login: Partial<Login> | undefined): TakeLogin {
  const left = [login];
  return () => left.pop();
}

/** The Hello's form of the option. */
export function loginOf({ login, token }: ConnectOptions, dial: Dial): Partial<Login> | undefined {
  if (login === undefined) return undefined;
  if (token !== undefined) throw new TypeError("connect takes a token or a login, not both");
  if (typeof login !== "object" || login === null)
    throw new TypeError("login must be { device } or { name, password }");
  if (typeof (login.create ?? true) !== "boolean") throw new TypeError("a login's create must be true or false");
  if ("device" in login) {
    checkKeys("the fields of a device login", login, ["device", "create"]);
    return { device: checkText("a device id", login.device), create: login.create ?? true };
  }
  checkKeys("the fields of a login", login, ["name", "password", "create"]);
  checkPrivate(dial);
  return {
    name: checkText("a name", login.name),
    password: checkText("a password", login.password),
    create: login.create,
  };
}
