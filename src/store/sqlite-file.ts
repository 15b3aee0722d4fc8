import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf } from "../base/errors";
import { newerFormat } from "./store";

const FILE_NAME: string = "ninegrid.sqlite";
/** "9grd", which tells our file from any other SQLite database. */
const APPLICATION_ID: number = 0x39677264;
/** For a backup tool's lock, and for a predecessor that is still exiting. */
const BUSY_TIMEOUT_MS: number = 2000;

/** Entry n takes a file from version n to n + 1. A released one never changes. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE accounts (account TEXT PRIMARY KEY, fence INTEGER NOT NULL) STRICT;
   CREATE TABLE characters (
     account TEXT NOT NULL, name TEXT NOT NULL, place TEXT NOT NULL, version INTEGER NOT NULL, json TEXT NOT NULL,
     PRIMARY KEY (account, name)) STRICT;
   CREATE TABLE records (
     collection TEXT NOT NULL, key TEXT NOT NULL, revision INTEGER NOT NULL, version INTEGER NOT NULL, json TEXT NOT NULL,
     PRIMARY KEY (collection, key)) STRICT;`,
];

export interface OpenFile {
  readonly database: Database;
  close(): void;
}

/** With no folder, in memory. Each error's message is fit for an operator. */
export function openSqlite(folder: string | undefined, migrations: readonly string[] = MIGRATIONS): OpenFile {
  const opened: Database[] = [];
  const close = (): void => {
    for (const database of opened.toReversed()) database.close();
  };
  const open = (path: string, options?: { readonly: true }): Database => {
    const database = new Database(path, { strict: true, ...(options ?? { create: true }) });
    opened.push(database);
    database.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return database;
  };
  const path = folder === undefined ? ":memory:" : join(folder, FILE_NAME);
  try {
    if (folder !== undefined) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // Read-only, since even closing a writable connection may change the file.
      if (existsSync(path)) check(open(path, { readonly: true }), path, migrations.length);
      opened.pop()?.close();
      // A file of its own, so that backups can read the data. The system frees it however this process ends.
      open(join(folder, "lock")).run("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
      if (!existsSync(path)) create(path, migrations);
    }
    const database = open(path);
    database.run("PRAGMA journal_mode = WAL");
    migrate(database, migrations);
    return { database, close };
  } catch (error) {
    close();
    throw new Error(explain(error, path), { cause: error });
  }
}

/** Under another name until it is whole, so that an empty file can only be a damaged one. */
function create(path: string, migrations: readonly string[]): void {
  const draft = `${path}.new`;
  for (const leftover of [draft, `${draft}-journal`]) rmSync(leftover, { force: true });
  const database = new Database(draft, { create: true });
  try {
    migrate(database, migrations);
  } finally {
    database.close();
  }
  renameSync(draft, path);
}

function check(database: Database, path: string, known: number): void {
  const version = Number(pragma(database, "user_version"));
  if (pragma(database, "page_count") === 0) throw Object.assign(new Error("it is empty"), { code: "SQLITE_CORRUPT" });
  if (pragma(database, "application_id") !== APPLICATION_ID)
    throw new Error(`${path} is some other program's database. Choose another folder with --data.`);
  if (version > known) throw new Error(newerFormat(path, version, known));
  const verdict = pragma(database, "quick_check(1)");
  if (verdict !== "ok")
    throw Object.assign(new Error(String(verdict).replaceAll("\n", " ")), { code: "SQLITE_CORRUPT" });
}

function migrate(database: Database, migrations: readonly string[]): void {
  const version = Number(pragma(database, "user_version"));
  if (version === migrations.length) return;
  database.transaction((): void => {
    for (const migration of migrations.slice(version)) database.run(migration);
    database.run(`PRAGMA user_version = ${migrations.length}; PRAGMA application_id = ${APPLICATION_ID}`);
  })();
}

function pragma(database: Database, name: string): unknown {
  return database.query(`PRAGMA ${name}`).values()[0]?.[0];
}

function explain(error: unknown, path: string): string {
  const code = String(codeOf(error) ?? "");
  if (code === "") return String(messageOf(error));
  if (code.startsWith("SQLITE_BUSY"))
    return `${path} is in use by another server. Give each its own --data, or give them all one Postgres URL.`;
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code))
    return `${path} is corrupt (${messageOf(error)}). Restore it from a backup. It has not been changed.`;
  return `cannot open ${path}: ${messageOf(error)}. Check that --data names a folder that this user may write to.`;
}
