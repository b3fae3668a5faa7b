import { sum } from "../../kernel/support/collections.ts";
import { clock } from "../tasks/draw.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

const faultySensor: Family = {
  name: "faulty-sensor",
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

const regionalTotal: Family = {
  name: "regional-total",
  difficulty: "medium",
  generate(draw) {
    const regions = draw.shuffled(["north", "south", "east", "west"]);
    const columns = draw.shuffled(["region", "units", "price", "item"] as const);
    const items = draw.words(5);
    const sales = draw.times(draw.int(30, 60), (at) => ({
      region: regions[at % regions.length],
      units: draw.int(2, 20),
      price: draw.int(3, 90),
      item: draw.pick(items),
    }));
    const region = draw.pick(regions);
    const field = (name: (typeof columns)[number]): string => `$${columns.indexOf(name) + 1}`;
    const total = (amount: string): string =>
      `awk -F';' '${field("region")} == "${region}" { s += ${amount} } END { print s }' sales.csv > revenue.txt`;
    return {
      instruction: text`
        How much did the ${draw.project} shop earn in the ${region} region? Each row of /app/sales.csv is a sale of
        some units at a price per unit. Put the region's revenue in /app/revenue.txt as a bare number.`,
      files: {
        "sales.csv": lines(
          [columns, ...sales.map((sale) => columns.map((name) => sale[name]))].map((row) => row.join(";")),
        ),
      },
      steps: [
        { command: "head -5 sales.csv" },
        {
          command: total(`${field("units")} * ${field("price")}`),
          needs: [columns.join(";")],
          slip: total(field("price")),
        },
        { command: "cat revenue.txt" },
      ],
      check: "cat revenue.txt",
      tests: {
        revenue: holds(
          "revenue.txt",
          sum(sales.filter((sale) => sale.region === region).map((sale) => sale.units * sale.price)),
        ),
      },
    };
  },
};

const uniqueTags: Family = {
  name: "unique-tags",
  difficulty: "easy",
  generate(draw) {
    const tags = draw.words(draw.int(6, 10));
    const output = draw.pick(["sorted.txt", "distinct.txt", "clean.txt"]);
    return {
      instruction: text`
        /app/tags.txt lists the tags used in ${draw.project}, one per line.
        Write them to /app/${output} in alphabetical order, without duplicates.`,
      files: { "tags.txt": lines([...draw.shuffled(tags), ...draw.shuffled(tags).slice(2)]) },
      steps: [
        { command: "head tags.txt" },
        { command: `sort -u tags.txt > ${output}`, slip: `uniq tags.txt | sort > ${output}` },
      ],
      check: `cat ${output}`,
      tests: { "sorted-and-distinct": holds(output, lines(tags.toSorted())) },
    };
  },
};

export const DATA_PROCESSING: readonly Family[] = [faultySensor, regionalTotal, uniqueTags];
