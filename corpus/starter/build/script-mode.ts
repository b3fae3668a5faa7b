import type { Family } from "../family.ts";
import { holds, lines, text } from "../shell.ts";

export const scriptMode: Family = {
  name: "script-mode",
  category: "build-and-dependencies",
  difficulty: "easy",
  generate(draw) {
    const script = draw.pick(["compile.sh", "package.sh", "assemble.sh"]);
    const stamp = draw.int(100, 999);
    return {
      instruction: text`
        The build script of ${draw.project}, /app/${script}, fails with "Permission denied".
        Make it executable, then run it.`,
      // Without a #! line the file is written without its execute bit.
      files: { [script]: lines([`echo "build $(( ${stamp} * 7 ))" > /app/artifact.txt`, "echo built"]) },
      steps: [
        { command: `ls -l ${script}` },
        { command: `chmod +x ${script} && ./${script}`, slip: `bash ${script}`, error: `./${script}` },
      ],
      check: `stat -c %a ${script}; cat artifact.txt`,
      tests: { executable: `[ -x ${script} ]`, built: holds("artifact.txt", `build ${stamp * 7}`) },
    };
  },
};
