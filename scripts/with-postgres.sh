#!/usr/bin/env bash
# Runs a command with a throw-away Postgres in TEST_POSTGRES_URL. It needs Debian's postgresql package.
set -euo pipefail

bin=$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -1)
folder=$(mktemp -d)
port=$(node -e 'const s = require("net").createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
as_owner=()
# Postgres refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  chown postgres "$folder"
  as_owner=(runuser -u postgres --)
fi
pg() { (cd "$folder" && "${as_owner[@]}" "$bin/$1" -D "$folder/data" "${@:2}" >/dev/null); }
trap 'pg pg_ctl stop -m immediate || true; rm -rf "$folder"' EXIT

pg initdb -U ninegrid -A trust -E UTF8 --no-sync
pg pg_ctl start -w -l "$folder/log" -o "-p $port -k $folder -c listen_addresses=127.0.0.1"
TEST_POSTGRES_URL="postgres://ninegrid@127.0.0.1:$port/postgres" "$@"
