// Holdouts and predictions as spreadsheets and notebooks save them.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { balanced, outcomeOf, startKernel } from "../support/evidence.mjs";

const kernel = await startKernel();
after(kernel.stop);

const ROWS = balanced("files", 40).map((label, row) => [row + 1, label, row + 0.25]);
const lines = (rows, separator = ",") => `${rows.map((cells) => cells.join(separator)).join("\n")}\n`;
const utf16 = (text) => Buffer.from(text, "utf16le");
const asObjects = ([names, ...rows]) =>
  rows.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at]])));
const eachNumber = (table, write) => table.map((cells, row) => (row > 0 ? cells.map(write) : cells));

const WAYS = {
  "semicolons and decimal commas": (table) =>
    lines(
      eachNumber(table, (cell) => cell.toFixed(3).replace(".", ",")),
      ";",
    ),
  "quoted decimal commas": (table) => lines(eachNumber(table, (cell) => `"${cell.toFixed(2).replace(".", ",")}"`)),
  tabs: (table) => lines(table, "\t"),
  "bars and spaces": (table) => lines(table, " | "),
  "NumPy's savetxt": (table) =>
    `# ${lines(
      eachNumber(table, (cell) => cell.toExponential(18)),
      " ",
    )}`,
  "quotes everywhere": (table) => lines(table.map((cells) => cells.map((cell) => `"${cell}"`))),
  "a byte-order mark and CRLF": (table) => `\ufeff${lines(table).replaceAll("\n", "\r\n")}`,
  "UTF-16": (table) => utf16(`\ufeff${lines(table, "\t")}`),
  "big-endian UTF-16 with no mark": (table) => utf16(lines(table)).swap16(),
  "blank rows": (table) => `\n${lines(table).replaceAll("\n", "\n,,\n \n")}`,
  "a title": (table) => `sep=,\nThe "March" export, by id\n\n${lines(table)}`,
  "a title that could be a header or JSON": (table) => `{run 3} results\nid and label or prediction\n${lines(table)}`,
  "a line break in the header": ([names, ...rows]) => lines([names.map((name) => `"${name}\n"`), ...rows]),
  "capitals in the header": ([names, ...rows]) => lines([names.map((name) => ` ${name.toUpperCase()}`), ...rows]),
  "1.0 for 1": (table) => lines(eachNumber(table, (cell) => cell.toFixed(2))),
  "another order": ([names, ...rows]) => lines([names, ...rows.reverse()].map(([id, ...rest]) => [...rest, id])),
  "pandas' index, and empty columns": (table) =>
    lines(table.map((cells, row) => [row > 0 ? row - 1 : "", ...cells, "", ""])),
  "two files joined": (table) => `${lines(table.slice(0, 9))}\ufeff${lines([table[0], ...table.slice(9)])}`.trimEnd(),
  "JSON Lines": (table) =>
    asObjects(table)
      .map((row) => `${JSON.stringify(row)}\r\n\r\n`)
      .join(""),
};

test("a holdout is the same holdout, and predictions are the same answers, however they were saved", async () => {
  const rows = [["id", "label", "size"], ...ROWS];
  const answers = [["id", "prediction"], ...ROWS.map(([id, label]) => [id, label])];
  const holdout = await kernel.add(lines(rows), { bits: 2 });

  assert.equal(await kernel.outcome(holdout, lines(answers)), "pass");
  for (const [way, save] of Object.entries(WAYS)) {
    const again = await kernel.tryAdd(save(rows), { bits: 2 });
    const receipt = await kernel.submit(holdout, save(answers));

    assert.equal(again.commitment, holdout.commitment, `${way}: ${again.detail}`);
    assert.deepEqual(
      [outcomeOf(receipt), receipt.entry.budget.charged],
      ["pass", 0],
      `${way}: ${receipt.entry.detail}`,
    );
  }
});

test("whatever else is in a predictions file is ignored", async () => {
  const holdout = await kernel.add(lines([["id", "label"], ...ROWS.map(([id, label]) => [`x${id}`, label])]));
  const asJson = ([id, label]) =>
    `{"id": "x${id}", "prediction": ${label}, "p": NaN, "P": [${Array(id % 3).fill(1)}]${id === 9 ? ', "note": "NaN\\""' : ""}}\n`;

  for (const text of [
    `2026,Results\nModel,v2\n${lines([["id", "prediction"], ...ROWS.map(([id, label]) => [`x${id}`, label])])}`,
    lines([["id", "prediction", "label", "p", "P"], ...ROWS.map(([id, label]) => [`x${id}`, label, "?"])]),
    ROWS.map(asJson).join(""),
  ])
    assert.equal(await kernel.outcome(holdout, text), "pass", text);
});

test("labels that are words match in any case, and features can be a list", async () => {
  const rows = ROWS.map(([id, label, size]) => ({ id: `r${id}`, label: label ? "Cat" : true, features: [size, null] }));
  const holdout = await kernel.add(rows.map((row) => JSON.stringify(row)).join("\n"));

  assert.deepEqual(
    [holdout.terms.labels, holdout.terms.features],
    [
      ["Cat", "true"],
      ["features.0", "features.1"],
    ],
  );
  assert.equal(
    await kernel.outcome(
      holdout,
      lines([["id", "label"], ...rows.map(({ id, label }) => [id, String(label).toUpperCase()])]),
    ),
    "pass",
  );
});

test("a fault in a holdout is named with its row", async () => {
  for (const [text, words] of [
    ["id,label\n1,a\n2,b\n1.0,a\n", /^row 4: its id "1" is also in row 2/],
    ["id,label\n1,a\n,b\n", /^row 3: it has no id/],
    ["id,label\n1,a\n2,\n", /^row 3: its label is missing/],
    ["id,label\n1,cat\n2,Cat\n", /^row 3: .*only in letter case/],
    ["id,label,x\n1,a,0,5\n", /^row 2: it has 4 cells, but the header has 3/],
    ["id,label,x\n1,a\n", /^row 2: it has no cell for the column "x"/],
    ["id,label,x\n1,a,big\n", /^row 2: its x, "big", is not a number/],
    ['id,label,x\n1,a,1\n2,b,"1,500"\n', /^row 3: .*comma could be decimal, or separate thousands/],
    ["id;label;x\n1;a;0,5\n2;b;1.500\n", /^row 3: .*point could be decimal/],
    ['id,label\n1,"two\nlines"\n2,"b\n', /^row 4: a quotation mark is never closed/],
    ["1,a\nid,label\n2,b\n", /^row 1: it looks like data/],
    ["id,label,target\n1,a,a\n", /could be the label/],
    ["id,label,x,X\n", /two columns are named "x"/],
    ["1,a\n2,b\n", /no header with the columns "id" and "label"/],
    ["id,label\n1,a\n", /fewer than two different labels/],
    ['{"id":1,"label":0}\n{"id":2}\n', /^row 2: it has no "label"/],
    ['{"id":1,"label":0}\n{"id":2,\n', /^row 2: it is not one JSON object/],
    ['[{"id":1,"label":0}]', /one JSON list/],
    ['{"id":"a\\rb","label":0}', /^row 1: its id has a carriage return/],
    ["PK\x03\x04", /workbook/],
    ["", /no header/],
  ])
    assert.match((await kernel.tryAdd(text)).detail, words);
});

test("a fault in predictions is named with its row, is logged, and costs nothing", async () => {
  const holdout = await kernel.add(lines([["id", "label"], ...ROWS.map(([id, label]) => [`q${id}`, label])]));
  const good = lines([["id", "prediction"], ...ROWS.map(([id]) => [`q${id}`, 0])]);

  for (const [text, words] of [
    [good.replace("q7,0\n", ""), /no row for the id "q7"; 1 of 40/],
    [`${good}q7,1\n`, /^row 42: its id "q7" is also in row 8/],
    [`${good}q99,1\n`, /^row 42: the holdout has no id "q99"/],
    [good.replace("q7,0", "q7,0.73"), /^row 8: "0.73" is not one of the labels \["0","1"\]/],
    [good.replace("q7,0", "q7,NaN"), /^row 8: its prediction is missing/],
    [good.replace("prediction", "target,label"), /could be the prediction/],
  ]) {
    const { entry, index } = await kernel.submit(holdout, text);
    assert.deepEqual([entry.decision, entry.code], ["refused", "BAD_PREDICTIONS"]);
    assert.match(entry.detail, words);
    assert.equal((await kernel.submit(holdout, text)).index, index, "asking again adds nothing to the log");
  }
  assert.deepEqual([await kernel.spent(holdout), (await kernel.show(holdout)).state], [0, "open"]);
});
