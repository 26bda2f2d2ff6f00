// The little of Stellar's XDR that the vault's calls take: see src/stellar. The SDK would treble the page's size.
import { bytesToBigInt, concatBytes, numberToBytes, stringToBytes } from "viem";

type Bytes = Uint8Array;

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
/** As SCValType numbers them. */
const [BOOL, VOID, U32, U64, I128, BYTES, SYMBOL, VEC, MAP, ADDRESS] = [0, 1, 3, 5, 10, 13, 15, 16, 17, 18];

export const join = (...parts: Bytes[]): Bytes => concatBytes(parts);
export const u32 = (number: number): Bytes => numberToBytes(number, { size: 4 });
export const u64 = (number: number | bigint): Bytes => numberToBytes(number, { size: 8 });
export const opaque = (bytes: Bytes): Bytes => join(u32(bytes.length), bytes, new Uint8Array(-bytes.length & 3));
export const list = (items: Bytes[]): Bytes => join(u32(items.length), ...items);

export const toBase64 = (bytes: Bytes): string => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
export const fromBase64 = (text: string): Bytes => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

function crc16(bytes: Bytes): number {
  let crc = 0;

  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
}

/** The 32 bytes in an account's or a contract's strkey. */
export function keyOf(strkey: string): Bytes {
  if (!/^[GC][A-D][A-Z2-7]{54}$/.test(strkey)) throw new Error(`${strkey} is not a Stellar address`);

  const number = [...strkey].reduce((sum, letter) => sum * 32n + BigInt(BASE32.indexOf(letter)), 0n);
  const raw = numberToBytes(number, { size: 35 });
  if (crc16(raw.slice(0, 33)) !== Number(bytesToBigInt(raw.slice(33).reverse())))
    throw new Error(`${strkey} fails its checksum`);
  return raw.slice(1, 33);
}

export const accountId = (strkey: string): Bytes => join(u32(0), keyOf(strkey));
const address = (strkey: string): Bytes =>
  strkey.startsWith("C") ? join(u32(1), keyOf(strkey)) : join(u32(0), accountId(strkey));

/** Each makes an SCVal. */
export const sc = {
  u32: (number: number): Bytes => join(u32(U32), u32(number)),
  u64: (number: number): Bytes => join(u32(U64), u64(number)),
  amount: (units: bigint): Bytes => join(u32(I128), numberToBytes(units, { size: 16, signed: true })),
  bytes: (bytes: Bytes): Bytes => join(u32(BYTES), opaque(bytes)),
  address: (strkey: string): Bytes => join(u32(ADDRESS), address(strkey)),
  vec: (items: Bytes[]): Bytes => join(u32(VEC), u32(1), list(items)),
  /** Its members must be in the order of the alphabet. */
  struct: (members: Record<string, Bytes>): Bytes =>
    join(
      u32(MAP),
      u32(1),
      list(Object.entries(members).map(([name, value]) => join(u32(SYMBOL), opaque(stringToBytes(name)), value))),
    ),
};

export const callOf = (contract: string, name: string, args: Bytes[]): Bytes =>
  join(address(contract), opaque(stringToBytes(name)), list(args));
export const treeOf = (call: Bytes, inner: Bytes[] = []): Bytes => join(u32(0), call, list(inner));

/** Numbers become bigints, and a struct a record. An address, which no view needs, becomes null. */
export function readValue(bytes: Bytes): unknown {
  let at = 0;
  const take = (length: number): Bytes => {
    at += length;
    if (at > bytes.length) throw new Error("a value from the chain is cut short");
    return bytes.slice(at - length, at);
  };
  const word = (): number => Number(bytesToBigInt(take(4)));
  const some = <T>(read: () => T): T[] => Array.from({ length: word() && word() }, read);

  function value(): unknown {
    const type = word();

    if (type === VOID) return null;
    if (type === BOOL) return word() === 1;
    if (type === U32 || type === U64 || type === I128) return bytesToBigInt(take({ [U32]: 4, [U64]: 8 }[type] ?? 16));
    if (type === VEC) return some(value);
    if (type === MAP) return Object.fromEntries(some(() => [value(), value()]));
    if (type === ADDRESS) {
      take(word() === 0 ? 36 : 32);
      return null;
    }
    if (type !== BYTES && type !== SYMBOL) throw new Error("a value from the chain is of a type that no vault gives");

    const length = word();
    return String.fromCharCode(...take(length + (-length & 3)).slice(0, length));
  }
  return value();
}
