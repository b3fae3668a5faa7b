import type { JSX } from "preact";
import { tokensOf } from "../../../kernel/model/model.ts";
import { compact, dollars, percent } from "../../../kernel/support/format.ts";
import type { Report } from "../../data/report.ts";
import { bars, Chart } from "../parts/chart.tsx";
import { amount, Heading, Table } from "../parts/text.tsx";

export function Spending({ report: { spent, units, simulated } }: { report: Report }): JSX.Element {
  const unit = units.spend;
  const roles = Object.entries(spent.byRole);
  const shares = roles.map(([name, usage]) => {
    const value = unit === "usd" ? usage.usd : tokensOf(usage);
    return { name, value, text: `${amount(value, unit)}, ${percent(value / spent[unit])}` };
  });
  return (
    <>
      <Heading title="Spend by role" labels={{ simulated }}>
        Every model call that this workspace has made. Replays and the inherited part of a fork cost nothing.
      </Heading>
      <div class="card halves">
        <Chart label="Spend by role" of={spent} plot={() => bars(shares)} />
        <Table
          head={["Role", "Tokens in", "Of those, cached", "Tokens out", "Dollars"]}
          rows={roles.map(([role, { inputTokens, cachedTokens, outputTokens, usd }]) => [
            role,
            ...[inputTokens, cachedTokens, outputTokens].map((count) => compact(count)),
            dollars(usd),
          ])}
        />
      </div>
    </>
  );
}
