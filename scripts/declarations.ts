// Picks from a set of .d.ts files what an entry point exports, and all that those mention.
// It leans on tsc's layout, where a statement starts at the margin and its other lines do not.

import { posix } from "node:path";

type Files = Readonly<Record<string, string>>;

/** What a name in a file stands for: a declaration with all its overloads, or a name in another file. */
type Binding = { readonly text: string } | { readonly file: string; readonly name: string };

interface Module {
  readonly bindings: Map<string, Binding>;
  readonly exported: Set<string>;
}

export interface Declaration {
  readonly name: string;
  readonly isExported: boolean;
  readonly text: string;
}

const DECLARATION: RegExp = /^(export )?(?:declare )?(?:abstract )?(?:interface|type|class|function|const|enum) (\w+)/;
const LIST: RegExp = /^(import|export) (?:type )?\{(.*)\}(?: from "(.*)")?;$/;

/** By name, so that moving code between files changes nothing. */
export function declarationsOf(files: Files, entry: string): Declaration[] {
  const found = new Map<string, Declaration>();
  const visit = (file: string, name: string, exportedAs?: string): void => {
    const binding = parse(files, file).bindings.get(name);
    if (binding === undefined) {
      if (exportedAs) throw new Error(`cannot find the declaration of ${exportedAs} in ${file}`);
    } else if ("file" in binding) {
      visit(binding.file, binding.name, exportedAs);
    } else if (exportedAs || !found.has(binding.text)) {
      if (exportedAs && exportedAs !== name) throw new Error(`${name} is exported under another name, ${exportedAs}`);
      found.set(binding.text, { name, isExported: exportedAs !== undefined, text: binding.text });
      for (const word of new Set(binding.text.replace(/".*?"/g, "").match(/\b[A-Z]\w*|(?<=typeof )\w+/g)))
        visit(file, word);
    }
  };
  for (const name of parse(files, entry).exported) visit(entry, name, name);
  return [...found.values()].sort((a: Declaration, b: Declaration) => (a.name + a.text < b.name + b.text ? -1 : 1));
}

function parse(files: Files, file: string): Module {
  const source = files[file];
  if (source === undefined) throw new Error(`there is no ${file}`);
  const { bindings, exported }: Module = { bindings: new Map(), exported: new Set() };
  const fileOf = (specifier: string): string => posix.join(file, "..", specifier.replace(/\.js$/, ".d.ts"));
  const code = source.replace(/^ *\/\*\*[\s\S]*?\*\/\n|^ +private (?!constructor).*\n/gm, "");
  for (const statement of code.trim().split(/\n(?=\w)/)) {
    const declaration = DECLARATION.exec(statement);
    const list = LIST.exec(statement);
    const everything = /^export \* from "(.*)";$/.exec(statement)?.[1];
    if (declaration) {
      const name = declaration[2] ?? "";
      const earlier = bindings.get(name);
      const text = statement.replace(/^(export )?(declare )?/, "");
      bindings.set(name, { text: earlier && "text" in earlier ? `${earlier.text}\n${text}` : text });
      if (declaration[1]) exported.add(name);
    } else if (list) {
      const [, verb, items = "", from] = list;
      for (const [, name = "", alias = name] of items.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g)) {
        if (from?.startsWith(".")) bindings.set(alias, { file: fileOf(from), name });
        if (verb === "export") exported.add(alias);
      }
    } else if (everything) {
      for (const name of parse(files, fileOf(everything)).exported) {
        bindings.set(name, { file: fileOf(everything), name });
        exported.add(name);
      }
    } else {
      throw new Error(`cannot read this statement of ${file}: ${statement}`);
    }
  }
  if (/import\("\./.test(code)) throw new Error(`${file} has an inferred type from another file: annotate it`);
  return { bindings, exported };
}
