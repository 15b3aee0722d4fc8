import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { dependencies } from "../../package.json";
import { writeArchiveFiles } from "../../scripts/archive-files";
import { temporaryFolders } from "../support/folder";

const folderWith = temporaryFolders();

test("an archive's manual has no broken link, and its notices name every dependency", () => {
  const folder = folderWith();
  writeArchiveFiles(folder);
  const targets = [...new Bun.Glob("**/*.md").scanSync({ cwd: folder, absolute: true })].flatMap((page) =>
    (readFileSync(page, "utf8").match(/(?<=\]\()[\w./-]+(?=[)#])/g) ?? []).map((link) => join(page, "..", link)),
  );
  expect(targets).toContain(join(folder, "public-api.txt"));
  expect(targets.filter((path) => !existsSync(path))).toEqual([]);
  const notices = readFileSync(join(folder, "THIRD-PARTY-NOTICES.txt"), "utf8").toLowerCase();
  expect(Object.entries(dependencies).filter((each) => !notices.includes(each.join(" ")))).toEqual([]);
});
