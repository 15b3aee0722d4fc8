// Real servers that a test starts for itself, from Debian's postgresql and pgbouncer packages.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./ports";
import { skipsPostgres } from "./stores";

const PGBOUNCER = "/usr/sbin/pgbouncer";
const VERSIONS = "/usr/lib/postgresql";
export const skipsPgBouncer = skipsWithout(PGBOUNCER);
export const skipsOwnPostgres = skipsWithout(VERSIONS);

function skipsWithout(path: string) {
  const isMissing = !existsSync(path) && !process.env.CI;
  if (isMissing) console.warn(`There is no ${path}, so the tests that need it are skipped.`);
  return skipsPostgres || isMissing;
}

export function postgresProgram(name: string) {
  const newest = Math.max(...readdirSync(VERSIONS).map(Number));
  return join(VERSIONS, String(newest), "bin", name);
}

/** Neither server runs as root. */
function workplace(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-postgres-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o600 });
  const isRoot = process.getuid() === 0;
  if (isRoot) execFileSync("chown", ["-R", "postgres", folder]);
  const asOwner = isRoot ? ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"] : ["env"];
  const start = (...command: string[]) =>
    spawn(asOwner[0], [...asOwner.slice(1), ...command], { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });

  async function serve(readyLine: string, ...command: string[]) {
    const child = start(...command);
    const exited = once(child, "exit");
    let output = "";
    await new Promise<void>((resolve, reject) => {
      child.stderr.on("data", (bytes) => {
        output += bytes;
        if (output.includes(readyLine)) resolve();
      });
      exited.then(() => reject(new Error(output)), reject);
    });
    return async () => {
      child.kill("SIGQUIT");
      await exited;
      rmSync(folder, { recursive: true });
    };
  }
  return { folder, start, serve };
}

/** In transaction mode, with fewer connections than one store opens. With `tls`, it demands TLS. */
export async function pgBouncer(target: string, tls?: { cert: string; key: string }) {
  const url = new URL(target);
  const port = freePort();
  const settings = `[databases]
* = host=${url.hostname} port=${url.port || 5432}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
${tls ? "client_tls_sslmode = require\nclient_tls_cert_file = cert\nclient_tls_key_file = key" : ""}
`;
  const users = `"${url.username}" "${decodeURIComponent(url.password)}"\n`;
  const close = await workplace({ settings, users, ...tls }).serve("process up", PGBOUNCER, "settings");
  url.host = `127.0.0.1:${port}`;
  return { url: url.href, close };
}

/** Its superuser is `ninegrid`. `hba` is its pg_hba.conf, and `ca` is what clients' certificates are checked against. */
export async function ownPostgres(hba: string, tls?: { cert: string; key: string; ca: string }, more: string[] = []) {
  const { folder, start, serve } = workplace({ hba, ...tls });
  await once(start(postgresProgram("initdb"), "-D", "data", "-U", "ninegrid", "-E", "UTF8", "--no-sync"), "exit");
  const port = freePort();
  const settings = [
    ...[`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", `hba_file=${folder}/hba`],
    ...["fsync=off", "lc_messages=C", ...more],
    ...(tls ? ["ssl=on", ...["cert", "key", "ca"].map((name) => `ssl_${name}_file=${folder}/${name}`)] : []),
  ];
  const options = settings.flatMap((setting) => ["-c", setting]);
  return { port, close: await serve("ready to accept", postgresProgram("postgres"), "-D", "data", ...options) };
}
