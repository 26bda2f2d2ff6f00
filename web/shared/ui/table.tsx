import type { ComponentChildren, JSX } from "preact";
import { hrefWith, useRoute } from "../route.ts";

export interface Column<Row> {
  name: string;
  /** The `main` column takes the spare width, and heads its row on a narrow screen. */
  kind?: "main" | "number";
  show: (row: Row) => ComponentChildren;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf?: (row: Row) => string | number;
}

export function Table<Row>({ columns, rows, keyOf }: TableProps<Row>): JSX.Element {
  return (
    <table class="rows">
      <thead>
        <tr>
          {columns.map(({ name, kind }) => (
            <th key={name} scope="col" class={kind}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf?.(row) ?? index}>
            {columns.map(({ name, kind, show }) => (
              <td key={name} class={kind} data-label={name}>
                {show(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The page is the query's `name`. The browser's Back gives the one before. */
export function Pager({ next, name = "before" }: { next: string | number | null; name?: string }): JSX.Element | null {
  const isFirst = useRoute().query[name] === undefined;

  if (isFirst && next === null) return null;
  return (
    <div class="buttons pager">
      {!isFirst && (
        <a class="button" href={hrefWith({ [name]: null })}>
          First page
        </a>
      )}
      {next !== null && (
        <a class="button" href={hrefWith({ [name]: next })}>
          Next page
        </a>
      )}
    </div>
  );
}

interface ChoiceProps {
  name: string;
  of: [value: string, label: string][];
  /** What its absence means, if not the first. */
  usual?: string;
}

/** Links that set one value of the query. */
export function Choice({ name, of, usual = of[0]?.[0] }: ChoiceProps): JSX.Element {
  const chosen = useRoute().query[name] ?? usual;

  return (
    <div class="choice">
      {of.map(([value, label]) => (
        <a
          key={value}
          href={hrefWith({ [name]: value === usual ? null : value, before: null })}
          aria-current={value === chosen}
        >
          {label}
        </a>
      ))}
    </div>
  );
}
