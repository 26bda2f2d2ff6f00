// Stacked bars. Amounts become floats here only to be heights.
import type { JSX } from "preact";
import { showAmount } from "../../shared/amount.ts";
import { secondsOf } from "../../shared/time.ts";
import { shorten } from "../../shared/ui/bits.tsx";
import { Empty } from "../../shared/ui/states.tsx";
import { type Column, Table } from "../../shared/ui/table.tsx";
import type { Overview } from "../api.ts";
import { Money, nameOf, Who } from "../parts.tsx";
import { useSite } from "../site.ts";

/** As many as the style sheet draws. */
const GRID_LINES = 4;
const DAY_S = 86_400;

/** The least round step whose lines reach that high. */
function gridStep(highest: number): number {
  const power = 10 ** Math.floor(Math.log10(highest / GRID_LINES));
  return power * ([1, 2, 2.5, 5].find((factor) => factor * power * GRID_LINES >= highest) ?? 10);
}

export function SpendingChart({ from, period_s, spending }: Overview): JSX.Element {
  const site = useSite();
  const periods = [...(spending[0]?.amounts.keys() ?? [])];
  const sums = periods.map((period) => spending.reduce((sum, { amounts }) => sum + Number(amounts[period]), 0));

  if (!sums.some((sum) => sum > 0))
    return <Empty title="Nothing was paid in this time">Payments for jobs and tasks will show here.</Empty>;

  const step = gridStep(Math.max(...sums));
  const series = spending.map(({ address, total, amounts }, index) => ({
    address,
    total,
    amounts,
    name: address === null ? "Everyone else" : (nameOf(site, address) ?? shorten(address)),
    background: `var(--series-${address === null ? "others" : index})`,
  }));
  const startOf = (period: number): string =>
    new Date(1000 * (secondsOf(from) + period * period_s)).toLocaleString([], {
      month: "short",
      day: "numeric",
      ...(period_s < DAY_S ? { hour: "numeric", minute: "2-digit" } : { timeZone: "UTC" }),
    });
  const columns: Column<number>[] = [
    { name: "From", kind: "main", show: startOf },
    ...series.map(({ name, amounts }) => ({
      name,
      kind: "number" as const,
      show: (period: number) => showAmount(amounts[period] ?? "0"),
    })),
  ];

  return (
    <>
      <div class="chart" role="img" aria-label="A chart of spending over time. Its numbers are in the table below.">
        <div class="scale">
          {Array.from({ length: GRID_LINES + 1 }, (_, line) => (
            <span key={line}>{((GRID_LINES - line) * step).toLocaleString("en", { maximumSignificantDigits: 4 })}</span>
          ))}
        </div>
        <div class="plot">
          {periods.map((period) => {
            const paid = series.filter(({ amounts }) => amounts[period] !== "0");
            const lines = paid.map(({ name, amounts }) => `${name}: ${amounts[period]} ${site.token.symbol}`);

            return (
              <div key={period} class="period" title={[startOf(period), ...lines].join("\n")}>
                {paid.map(({ name, amounts, background }) => (
                  <span
                    key={name}
                    style={{ background, height: `${(100 * Number(amounts[period])) / step / GRID_LINES}%` }}
                  />
                ))}
              </div>
            );
          })}
        </div>
        <div class="dates">
          <span>{startOf(0)}</span>
          <span>{startOf(periods.length - 1)}</span>
        </div>
      </div>
      <ul class="legend">
        {series.map(({ address, name, total, background }) => (
          <li key={name}>
            <span class="swatch" style={{ background }} /> {address ? <Who is={address} /> : name} <Money of={total} />
          </li>
        ))}
      </ul>
      <details>
        <summary>Show as a table</summary>
        <Table columns={columns} rows={periods.filter((period) => sums[period] !== 0)} />
      </details>
    </>
  );
}
