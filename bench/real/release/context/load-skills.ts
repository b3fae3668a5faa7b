import { mechanism } from "../contract.ts";

export default mechanism("context", {
  id: "load-skills",
  purpose: "Lists the task's skills in a line each, and leaves the model to read the ones that it needs.",
  order: 10,
  when: (task) => task.skillsDir !== undefined,
  hooks: {
    async taskStart({ system, user }, { task, inspect }) {
      const folder = `'${task.skillsDir?.replaceAll("'", `'"'"'`)}'`;
      const { output } = await inspect(
        `for file in ${folder}/*/SKILL.md; do [ -f "$file" ] && printf '\\n@@ %s\\n' "$file" && head -n 30 "$file"; done`,
      );
      const skills = output.split(/^@@ /m).slice(1).map(listed);
      if (skills.length === 0) return undefined;
      const heading = "These skills are guides to certain kinds of work. When one fits, read its file with cat first.";
      return { system, user: [user.trimEnd(), "", heading, ...skills].join("\n") };
    },
  },
});

/** `head` is a skill's path and then its first lines. A description may go on over indented lines. */
function listed(head: string): string {
  const [path] = head.split(/\r?\n/);
  const description = /^description:[ >|+-]*(.*(?:\r?\n[ \t]+.*)*)/m.exec(head)?.[1];
  return description ? `- ${path}: ${description.replace(/\s+/g, " ").trim().slice(0, 1024)}` : `- ${path}`;
}
