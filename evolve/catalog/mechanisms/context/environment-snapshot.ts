import { mechanism } from "../contract.ts";

const PROGRAMS = "python3 node gcc make git jq curl sqlite3 g++ java go cargo pip uv npm apt-get";

export default mechanism("context", {
  id: "environment-snapshot",
  purpose: "Starts the model off with the working folder, its files, the programs at hand and the free memory.",
  order: 10,
  params: { files: { value: 40, min: 10, max: 200 } },
  hooks: {
    async taskStart({ system, user }, { inspect, params }) {
      const { output } = await inspect(
        [
          'echo "Working folder: $(pwd)"',
          `echo "Files (at most ${params.files}, three levels deep):"`,
          `find . -maxdepth 3 -type f -not -path '*/.git/*' -not -path '*/node_modules/*' 2>/dev/null | sort | head -n ${params.files}`,
          `echo "Among the programs at hand:" $(for name in ${PROGRAMS}; do command -v $name >/dev/null && echo $name; done)`,
          "grep MemAvailable /proc/meminfo 2>/dev/null",
        ].join("; "),
      );
      return { system, user: `${user}\n\n${output.trim()}` };
    },
  },
});
