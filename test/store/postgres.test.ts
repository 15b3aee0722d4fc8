import { afterAll, afterEach, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { connect } from "ninegrid/client";
import { mintToken } from "../../src/accounts/tokens";
import { systemClock } from "../../src/base/clock";
import { openPostgres } from "../../src/store/postgres";
import { MIGRATIONS } from "../../src/store/postgres-format";
import { SharedStore } from "../../src/store/shared";
import { callStore, storeThrough } from "../../src/store/store";
import { selfSigned } from "../support/certificates";
import { temporaryFolders } from "../support/folder";
import { failure } from "../support/game";
import { settingsWith } from "../support/logs";
import { ownPostgres, pgBouncer, postgresProgram, skipsOwnPostgres, skipsPgBouncer } from "../support/postgres-servers";
import { openServers } from "../support/servers";
import { freshPostgres, onPostgres, skipsPostgres } from "../support/stores";

const serve = openServers();
const folderWith = temporaryFolders();
const opened: { close(): unknown }[] = [];
afterEach(async () => {
  for (const each of opened.splice(0).reverse()) await each.close();
});

async function open(url: string, migrations = MIGRATIONS, env = {}) {
  const store = await openPostgres(url, 5000, systemClock(), migrations, { HOME: folderWith(), ...env });
  opened.push(store);
  return store;
}

describe.skipIf(skipsPgBouncer)("through PgBouncer in transaction mode", () => {
  async function pooled(tls?) {
    const bouncer = await pgBouncer(await freshPostgres(), tls);
    opened.push(bouncer);
    return bouncer.url;
  }

  test("players log in", async () => {
    const settings = { jwtSecret: "a secret of at least thirty-two bytes", data: await pooled() };
    const { url, game, server } = await serve(settings);
    const logIn = async (name: string) =>
      connect(url("tcp"), { token: await mintToken(settingsWith(settings), name, 60) });
    const clients = await Promise.all(Array.from({ length: 12 }, (_, n) => logIn(`player-${n}`)));
    expect(game.localPlayers().length).toBe(12);
    for (const client of clients) client.close();
    await server.stop();
    expect(await onPostgres(settings.data, "SELECT count(*)::int AS n FROM ninegrid_characters")).toEqual([{ n: 12 }]);
  });

  test("servers that start together and mix their statements each get their own answers", async () => {
    const url = await pooled();
    const stores = await Promise.all([open(url), open(url), open(url)]);
    const rounds = Array.from({ length: 90 }, async (_, n) => {
      const [store, key] = [stores[n % 3], { collection: "c", key: `k${n}` }];
      await Promise.all([
        store.commit({ records: [{ ...key, revision: 0, version: 1, json: `${n}` }] }),
        store.wanted(),
      ]);
      const [[record], note] = await Promise.all([store.read([key]), store.settle(`r${n}`), store.answer(["ada"])]);
      expect([record.json, note]).toEqual([`${n}`, undefined]);
    });
    await Promise.all(rounds);
  }, 20_000);

  test.each(["", "?sslmode=allow"])("that demands TLS, a URL with %p opens", async (query) => {
    const url = await pooled(await selfSigned());
    expect(await (await open(url + query)).hasAccounts()).toBe(false);
    expect((await failure(open(`${url}?sslmode=disable`))).message).toContain("SSL required");
  });
});

describe.skipIf(skipsPostgres)("a role without CREATE", () => {
  async function database() {
    const owner = await freshPostgres();
    const url = new URL(owner);
    url.username = `role_${url.pathname.slice(1)}`;
    url.password = "secret";
    await onPostgres(
      owner,
      `CREATE ROLE ${url.username} LOGIN PASSWORD 'secret'; REVOKE CREATE ON SCHEMA public FROM PUBLIC`,
    );
    const grant = () =>
      onPostgres(owner, `GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${url.username}`);
    return { owner, limited: url.href, grant };
  }

  test("is told what an owner must do first, and starts once that is done", async () => {
    const { owner, limited, grant } = await database();
    expect((await failure(open(limited))).message).toMatch(/needs its tables created.*Start ninegrid once as/);
    await open(owner);
    expect((await failure(open(limited))).message).toContain("permission denied for table ninegrid_format");
    await grant();
    expect((await (await open(limited)).claim("ada", "")).fence).toBe(1);

    const later = [...MIGRATIONS, ["ALTER TABLE ninegrid_records ADD note text"]];
    expect((await failure(open(limited, later))).message).toContain(
      `needs a migration from format version ${MIGRATIONS.length} to ${later.length}`,
    );
    await open(owner, later);
    const store = await open(limited, later);
    expect((await store.claim("ada", "", (await store.claim("ada", "")).heartbeat)).fence).toBe(2);
  });
});

test.skipIf(skipsPostgres)("a worker's slow claim does not take the session that another worker inherits", async () => {
  const url = await freshPostgres();
  const [old, inner] = [await open(url), await open(url)];
  const gate = Promise.withResolvers<void>();
  const slow = storeThrough(true, async (method, args) => {
    if (method === "claim") await gate.promise;
    return callStore(inner, method, args);
  });
  const shared = new SharedStore(slow);
  const [heir, other] = [shared.share(), shared.share()];
  const { fence } = await old.claim("ada", "");

  const claiming = other.claim("ada", "");
  const inheriting = heir.inherit("ada", fence);
  await inner.identify();
  gate.resolve();
  await inheriting;

  for (const claim of [await claiming, await other.claim("ada", ""), await old.claim("ada", "")])
    expect(claim).not.toHaveProperty("fence");
  expect([await old.wanted(), await other.wanted(), await heir.wanted()]).toEqual([
    [],
    [],
    expect.arrayContaining(["ada"]),
  ]);
});

test.skipIf(skipsPostgres)("a game in a schema of its own does not take the tables of a later schema", async () => {
  const url = await freshPostgres();
  const first = await open(url);
  await onPostgres(url, "CREATE SCHEMA other");
  const second = await open(`${url}?options=-c%20search_path%3Dother,public`);
  expect(await second.identify()).not.toBe(await first.identify());
});

describe.skipIf(skipsOwnPostgres)("TLS", () => {
  const servers = {};
  const pems = {};
  // Each is a role, and pg_hba.conf gives it that rule.
  const RULES = { offers: "host", demands: "hostssl", forbids: "hostnossl" };

  beforeAll(async () => {
    const extensions = [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames: [{ type: 2, value: "localhost" }] },
    ];
    const [own, other, client] = await Promise.all([1, 2, 3].map(() => selfSigned({ extensions })));
    Object.assign(pems, { right: own.cert, wrong: other.cert, cert: client.cert, key: client.key });
    const hba = [
      ...Object.entries(RULES).map(([role, rule]) => `${rule} all ${role} all trust`),
      "hostssl all certified all trust clientcert=verify-ca",
      "host all ninegrid all trust",
    ].join("\n");
    [servers.tls, servers.plain] = await Promise.all([ownPostgres(hba, { ...own, ca: client.cert }), ownPostgres(hba)]);
    for (const role of [...Object.keys(RULES), "certified"])
      await onPostgres(urlOf(servers.tls, "ninegrid"), `CREATE ROLE ${role} LOGIN SUPERUSER`);
  }, 60_000);
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.close())));

  const urlOf = ({ port }, role: string, host = "localhost") => `postgres://${role}@${host}:${port}/postgres`;

  /** How ninegrid connects, and how psql does. */
  async function ways(server, role: string, query: string, { env = {}, host = "localhost" } = {}) {
    const folder = folderWith(pems);
    chmodSync(join(folder, "key"), 0o600);
    const name = crypto.randomUUID();
    const url = `${urlOf(server, role, host)}?application_name=${name}${query && `&${query.replaceAll("@", `${folder}/`)}`}`;
    const variables = { HOME: folder, ...JSON.parse(JSON.stringify(env).replaceAll("@", `${folder}/`)) };
    const ask = `SELECT DISTINCT CASE WHEN ssl THEN 'tls' ELSE 'plain' END AS way
      FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${name}'`;
    const psql = Bun.spawnSync([postgresProgram("psql"), "-XAtc", ask, url], { env: variables });
    const store = await open(url, MIGRATIONS, variables).catch(() => undefined);
    const rows = store ? await onPostgres(urlOf(server, "ninegrid"), ask) : [{ way: "fails" }];
    await store?.close();
    return [rows.map(({ way }) => way).join(), String(psql.stdout).trim() || "fails"];
  }

  test.each([
    ["", "tls", "tls", "plain", "plain"],
    ["sslmode=disable", "plain", "fails", "plain", "plain"],
    ["sslmode=disable&sslrootcert=@right", "plain", "fails", "plain", "plain"],
    ["sslmode=allow", "plain", "tls", "plain", "plain"],
    ["sslmode=prefer", "tls", "tls", "plain", "plain"],
    ["sslmode=prefer&sslrootcert=@right", "tls", "tls", "plain", "plain"],
    ["sslmode=prefer&sslcert=@cert&sslkey=@key", "tls", "tls", "plain", "plain"],
    ["sslmode=require", "tls", "tls", "fails", "fails"],
    ["sslmode=require&sslrootcert=@wrong", "fails", "fails", "fails", "fails"],
    ["sslmode=verify-ca", "fails", "fails", "fails", "fails"],
    ["sslmode=verify-ca&sslrootcert=@right", "tls", "tls", "fails", "fails"],
    ["sslmode=verify-ca&sslrootcert=@wrong", "fails", "fails", "fails", "fails"],
    ["sslmode=verify-full&sslrootcert=@right", "tls", "tls", "fails", "fails"],
    ["sslmode=verify-full&sslrootcert=@wrong", "fails", "fails", "fails", "fails"],
    ["sslmode=verify-full&sslrootcert=@missing", "fails", "fails", "fails", "fails"],
    ["sslmode=requir", "fails", "fails", "fails", "fails"],
  ])(
    "%p does as psql where it is offered (%s), demanded (%s), forbidden (%s) and lacking (%s)",
    async (query, ...expected) => {
      const found = [];
      for (const role of Object.keys(RULES)) found.push(await ways(servers.tls, role, query));
      found.push(await ways(servers.plain, "ninegrid", query));
      expect(found).toEqual(expected.map((way) => [way, way]));
    },
    20_000,
  );

  test.each([
    ["offers", "sslmode=require&sslrootcert=@right", { host: "127.0.0.1" }, "tls"],
    ["offers", "sslmode=verify-ca&sslrootcert=@right", { host: "127.0.0.1" }, "tls"],
    ["offers", "sslmode=verify-full&sslrootcert=@right", { host: "127.0.0.1" }, "fails"],
    ["offers", "", { env: { PGSSLMODE: "disable" } }, "plain"],
    ["offers", "sslmode=require", { env: { PGSSLMODE: "disable" } }, "tls"],
    ["offers", "", { env: { PGSSLMODE: "verify-full", PGSSLROOTCERT: "@right" } }, "tls"],
    ["offers", "", { env: { PGSSLMODE: "verify-full", PGSSLROOTCERT: "@wrong" } }, "fails"],
    ["certified", "", {}, "fails"],
    ["certified", "sslcert=@cert&sslkey=@key", {}, "tls"],
    ["certified", "", { env: { PGSSLCERT: "@cert", PGSSLKEY: "@key" } }, "tls"],
  ])("as %s, %p with %j does as psql: %s", async (role, query, options, way) => {
    expect(await ways(servers.tls, role, query, options)).toEqual([way, way]);
  });

  test("prefer goes on in plain text if no cipher is shared, and require does not", async () => {
    const odd = ["ssl_max_protocol_version=TLSv1.2", "ssl_ciphers=ECDHE-ECDSA-ARIA128-GCM-SHA256"];
    const server = await ownPostgres("host all all all trust", { cert: pems.cert, key: pems.key, ca: pems.cert }, odd);
    opened.push(server);
    expect([(await ways(server, "ninegrid", ""))[0], (await ways(server, "ninegrid", "sslmode=require"))[0]]).toEqual([
      "plain",
      "fails",
    ]);
  }, 60_000);

  test("a root certificate in the home folder is used", async () => {
    const env = { HOME: folderWith({ ".postgresql/root.crt": pems.right }) };
    expect(await ways(servers.tls, "offers", "sslmode=verify-full", { env })).toEqual(["tls", "tls"]);
  });

  test("a URL with a root certificate and no mode is verified, where psql would go on in plain text", async () => {
    expect(await ways(servers.tls, "offers", "sslrootcert=@wrong")).toEqual(["fails", "plain"]);
    expect(await ways(servers.tls, "offers", "sslrootcert=@right")).toEqual(["tls", "tls"]);
  });
});
