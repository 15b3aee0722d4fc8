import { Command } from "commander";
import { description, version } from "../../package.json";
import { StartupError } from "../base/startup-error";
import { escapeUnprintable } from "../server/log-output";
import { botsCommand } from "./bots";
import { configCommand } from "./config";
import { healthCommand } from "./health";
import { initCommand } from "./init";
import { serveCommand } from "./serve";
import { tokenCommand } from "./token";

const serve = serveCommand();
const program = new Command("ninegrid")
  .description(description)
  .version(version)
  .addCommand(serve, { isDefault: true })
  .addCommand(initCommand())
  .addCommand(configCommand())
  .addCommand(botsCommand())
  .addCommand(tokenCommand())
  .addCommand(healthCommand())
  .addHelpText("after", () => `\n${serve.helpInformation()}`);

for (const command of [program, ...program.commands]) {
  command.configureOutput({
    outputError: (text: string) =>
      complain(
        text
          .replace(/^error: /, "")
          .trim()
          .replace("\n", " "),
      ),
  });
}

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  if (error instanceof StartupError) complain(error.message);
  else console.error(error);
  process.exit(1);
}

function complain(message: string): void {
  console.error(`ninegrid: ${escapeUnprintable(message)}`);
}
