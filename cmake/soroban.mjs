// Adds to a Wasm module the two custom sections by which Stellar knows a contract: the protocol that it needs, and its
// interface. Both are XDR, as Stellar-contract-env-meta.x and Stellar-contract-spec.x define it.
//
// usage: soroban.mjs MODULE INTERFACE_JSON OUTPUT
import { readFileSync, writeFileSync } from "node:fs";

const PLAIN_TYPES = { Val: 0, bool: 1, u32: 4, u64: 6, i128: 11, Address: 19 };
const [OPTION, VEC, BYTES_N, NAMED] = [1000, 1002, 1006, 2000];
const [FUNCTION, STRUCT, ENUM, ERRORS, EVENT] = [0, 1, 3, 4, 5];
const [IN_DATA, IN_TOPICS] = [0, 1];
const [ONE_VALUE, AS_VEC] = [0, 1];

function u32(number) {
  const bytes = Buffer.alloc(4);

  bytes.writeUInt32BE(number);
  return bytes;
}

const text = (words) => [
  u32(Buffer.byteLength(words)),
  Buffer.from(words),
  Buffer.alloc(-Buffer.byteLength(words) & 3),
];
const list = (items) => [u32(items.length), items];
const joined = (parts) => Buffer.concat(parts.flat(Infinity));

function type(name) {
  const [, outer, inner] = name.match(/^(\w+)(?:<(.*)>)?$/);

  if (outer === "BytesN") return [u32(BYTES_N), u32(Number(inner))];
  if (inner) return [u32({ Option: OPTION, Vec: VEC }[outer]), type(inner)];
  return outer in PLAIN_TYPES ? u32(PLAIN_TYPES[outer]) : [u32(NAMED), text(outer)];
}

const members = (named, ...more) => Object.entries(named).map(([name, of]) => [text(""), text(name), type(of), more]);
const cases = (numbered) => list(numbered.map(([name, number]) => [text(""), text(name), u32(number)]));
const definition = (kind, name, doc = "") => [u32(kind), text(doc), text(""), text(name)];
const pascalCase = (name) => name.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());

function specification({ functions, structs, enums, errors, events }) {
  return [
    Object.entries(functions).map(([name, { doc, inputs, output }]) => [
      [u32(FUNCTION), text(doc), text(name)],
      list(members(inputs)),
      list(output ? [type(output)] : []),
    ]),
    Object.entries(structs).map(([name, { doc, fields }]) => [definition(STRUCT, name, doc), list(members(fields))]),
    Object.entries(enums).map(([name, numbers]) => [definition(ENUM, name), cases(Object.entries(numbers))]),
    [definition(ERRORS, "Error"), cases(errors.map((name, index) => [name, index + 1]))],
    Object.entries(events).map(([name, { topics, data }]) => [
      definition(EVENT, pascalCase(name)),
      list([text(name)]),
      list([...members(topics, u32(IN_TOPICS)), ...members(data, u32(IN_DATA))]),
      u32(Object.keys(data).length === 1 ? ONE_VALUE : AS_VEC),
    ]),
  ];
}

const leb128 = (number) => (number < 0x80 ? [number] : [0x80 | (number & 0x7f), ...leb128(number >> 7)]);

function customSection(name, parts) {
  const body = joined([Buffer.from(leb128(name.length)), Buffer.from(name), parts]);
  return [Buffer.from([0, ...leb128(body.length)]), body];
}

const [module, interfacePath, output] = process.argv.slice(2);
const contract = JSON.parse(readFileSync(interfacePath, "utf8"));

writeFileSync(
  output,
  joined([
    readFileSync(module),
    customSection("contractenvmetav0", [u32(0), u32(contract.protocol), u32(0)]),
    customSection("contractspecv0", specification(contract)),
  ]),
);
