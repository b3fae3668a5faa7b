import { sum } from "../../kernel/support/collections.ts";
import type { Family } from "../tasks/family.ts";
import { holds, lines, text } from "../tasks/shell.ts";

export const regionalTotal: Family = {
  name: "regional-total",
  category: "data-processing",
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
