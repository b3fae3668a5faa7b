import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const faultySensor: Family = {
  name: "faulty-sensor",
  category: "data-processing",
  difficulty: "medium",
  generate(draw) {
    const probes = draw.times(6, (at) => ({ serial: `SN${draw.hex(6)}`, station: `st${at + 1}` }));
    const faulty = draw.pick(probes);
    const sound = probes.filter((probe) => probe !== faulty);
    const readings = draw.shuffled(
      probes.flatMap(({ station }) => draw.times(5, () => `${station},${draw.int(20, 95)}`)),
    );
    const header = "station,humidity";
    return {
      instruction: text`
        One probe of the ${draw.project} greenhouse drifted during the calibration in /app/calibration.log.
        /app/probes.csv says where each probe is installed. Write /app/trusted.csv: the header and rows of
        /app/readings.csv in their order, without the readings from that probe's station.`,
      files: {
        "calibration.log": draw.bury(
          (at) => `${clock(at)} WARNING probe ${faulty.serial} drifted ${draw.int(11, 30)}% from the reference`,
          (at) => `${clock(at)} probe ${draw.pick(sound).serial} offset 0.${draw.int(10, 99)}% within tolerance`,
        ),
        "probes.csv": lines(["serial,station", ...probes.map(({ serial, station }) => `${serial},${station}`)]),
        "readings.csv": lines([header, ...readings]),
      },
      steps: [
        { command: "cat calibration.log" },
        { command: `grep ${faulty.serial} probes.csv`, needs: [faulty.serial] },
        { command: "head -3 readings.csv" },
        {
          command: `grep -v '^${faulty.station},' readings.csv > trusted.csv`,
          needs: [`${faulty.serial},${faulty.station}`],
          slip: `grep -v ${faulty.serial} readings.csv > trusted.csv`,
        },
      ],
      check: "cut -d, -f1 trusted.csv | sort -u",
      tests: {
        "trusted-rows": holds(
          "trusted.csv",
          lines([header, ...readings.filter((row) => !row.startsWith(faulty.station))]),
        ),
      },
    };
  },
};
