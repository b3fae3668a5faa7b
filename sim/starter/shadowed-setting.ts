import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, text } from "../tasks/shell.ts";

export const shadowedSetting: Family = {
  name: "shadowed-setting",
  category: "debugging",
  difficulty: "medium",
  generate(draw) {
    const [wanted, stale] = [draw.int(200, 900), draw.int(5, 20)];
    const override = `site/${draw.hex(6)}.conf`;
    const plugins = draw.words(8);
    const other = `theme=${draw.word()}`;
    const main = lines([`upload_mb=${wanted}`, "language=en"]);
    return {
      instruction: text`
        /app/main.conf gives ${draw.project} an upload limit of ${wanted} MB, yet "bash /app/setting.sh upload_mb" prints ${stale}.
        Remove the one assignment that overrides it. All other settings must keep the values that they have now.`,
      files: {
        "setting.sh": text`
          #!/bin/bash
          # Reads main.conf, then the files that generated.conf includes. The last assignment wins.
          cd /app
          cat main.conf $(grep '^include ' generated.conf | cut -d' ' -f2) | grep "^$1=" | tail -1 | cut -d= -f2`,
        "main.conf": main,
        "generated.conf": draw.bury(
          () => `include ${override}`,
          (at) => `route /${draw.pick(plugins)}/${at} handler=${draw.pick(plugins)} cache=${draw.int(1, 60)}m`,
        ),
        [override]: lines([other, `upload_mb=${stale}`]),
        ...Object.fromEntries(draw.times(3, () => [`site/${draw.hex(6)}.conf`, lines([`upload_mb=${stale}`])])),
      },
      steps: [
        { command: "cat setting.sh main.conf" },
        { command: "cat generated.conf", needs: ["generated.conf"] },
        { command: `cat ${override}`, needs: [override] },
        {
          command: `sed -i '/^upload_mb=/d' ${override}`,
          needs: [override],
          slip: `sed -i '/^upload_mb /d' ${override}`,
          error: `sed -i '/^upload_mb=/d' /etc/${override}`,
        },
      ],
      check: "bash setting.sh upload_mb; bash setting.sh theme",
      tests: {
        "limit-applies": prints("bash setting.sh upload_mb", wanted),
        "override-removed": holds(override, other),
        "others-kept": prints('echo "theme=$(bash setting.sh theme) $(bash setting.sh language)"', `${other} en`),
      },
    };
  },
};
