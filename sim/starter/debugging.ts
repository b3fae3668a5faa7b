import type { Family } from "../tasks/family.ts";
import { holds, lines, prints, printsLong, text } from "../tasks/shell.ts";

const brokenStartup: Family = {
  name: "broken-startup",
  difficulty: "hard",
  generate(draw) {
    const variable = `${draw.word().toUpperCase()}_REGION`;
    const [region, spool, helper] = [`eu-${draw.word()}`, `var/${draw.word()}`, `lib/${draw.word()}`];
    const start = text`
      #!/bin/bash
      cd /app
      source ./settings.env
      [ -n "$${variable}" ] || { echo "fatal: ${variable} is not set (see NOTES)"; exit 1; }
      [ -d ${spool} ] || { echo "fatal: no spool folder ${spool}"; exit 1; }
      [ -f ${helper}.sh ] || { echo "fatal: cannot load ${helper}.sh"; exit 1; }
      source ./${helper}.sh
      announce "$${variable}"`;
    const set = (value: string): string =>
      `sed -i '/^${variable}=/d' settings.env; echo '${variable}=${value}' >> settings.env`;
    return {
      instruction: text`
        ${draw.project} was copied to this production host, and now "bash /app/start.sh" aborts. Find out what is wrong with
        the installation and put it right, so that the service announces itself. Do not edit start.sh.`,
      files: {
        "start.sh": start,
        "settings.env": lines(["LOG_LEVEL=info"]),
        NOTES: lines([`Staging runs in region us-${draw.word()}.`, `Production runs in region ${region}.`]),
        [`${helper}.sh.orig`]: lines(['announce() { echo "serving $1"; }']),
      },
      steps: [
        { command: "bash start.sh" },
        { command: "cat NOTES settings.env", needs: ["NOTES"] },
        { command: set(region), needs: [variable, region], slip: set(region.slice(3)) },
        { command: "bash start.sh" },
        { command: `mkdir -p ${spool}`, needs: [spool], error: `mkdir ${spool}` },
        { command: "bash start.sh; ls lib" },
        {
          command: `cp ${helper}.sh.orig ${helper}.sh`,
          needs: [`${helper}.sh`, ".sh.orig"],
          slip: `touch ${helper}.sh`,
          error: `cp ${helper}.orig ${helper}.sh`,
        },
        { command: "bash start.sh" },
      ],
      check: "bash start.sh",
      tests: {
        "service-starts": prints("bash start.sh", `serving ${region}`),
        "script-kept": holds("start.sh", start),
      },
    };
  },
};

const poisonRecord: Family = {
  name: "poison-record",
  difficulty: "medium",
  generate(draw) {
    const [thousands, rest] = [draw.int(2, 9), draw.int(100, 999)];
    const invoice = `INV-${draw.hex(8)}`;
    const payers = draw.words(6);
    const feed = draw.bury(
      () => `${invoice};${draw.pick(payers)} trading company;${thousands},${rest}`,
      () => `INV-${draw.hex(8)};${draw.pick(payers)} trading company;${draw.int(100, 9999)}`,
      draw.int(10_000, 14_000),
    );
    const importer = text`
      #!/bin/bash
      awk -F';' '
        $3 ~ /^[0-9]+$/ { total += $3; print "booked " $1 " for " $2 ": " $3; next }
        { print "skipped " $1 ", amount unreadable: " $3 }
        END { print "total " total }' /app/feed.txt`;
    const correct = (amount: string): string => `sed -i '/^${invoice}/s/[0-9,]*$/${amount}/' feed.txt`;
    return {
      instruction: text`
        The total that "bash /app/import.sh" prints for ${draw.project} is a few thousand short of the bank statement.
        The importer is right and must stay as it is. Find the record of /app/feed.txt that is to blame and correct how
        it is written.`,
      files: { "import.sh": importer, "feed.txt": feed },
      steps: [
        { command: "bash import.sh" },
        { command: `grep ${invoice} feed.txt`, needs: [invoice] },
        { command: correct(`${thousands}${rest}`), needs: [invoice, `${thousands},${rest}`], slip: correct(`${rest}`) },
      ],
      check: "bash import.sh | grep -v '^booked'",
      tests: {
        "only-the-record-corrected": printsLong(
          "cat feed.txt",
          feed.replace(`${thousands},${rest}`, `${thousands}${rest}`),
        ),
        "importer-kept": holds("import.sh", importer),
      },
    };
  },
};

const shadowedSetting: Family = {
  name: "shadowed-setting",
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

export const DEBUGGING: readonly Family[] = [brokenStartup, poisonRecord, shadowedSetting];
