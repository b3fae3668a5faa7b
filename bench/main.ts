import { readdirSync } from "node:fs";

const [name = "", ...args] = process.argv.slice(2);
const names = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".js") && file !== "main.js")
  .map((file) => file.slice(0, -".js".length));

if (names.includes(name)) await (await import(`./${name}.js`)).run(args);
else {
  console.error(`Usage: npm run bench -- ${names.join("|")} [--json]`);
  process.exitCode = 2;
}
