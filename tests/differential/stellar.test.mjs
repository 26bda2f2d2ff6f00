// Our strkeys and XDR against the official SDK's, byte for byte.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Account,
  Address,
  Asset,
  authorizeEntry,
  Keypair,
  Memo,
  MuxedAccount,
  nativeToScVal,
  Operation,
  SorobanDataBuilder,
  StrKey,
  scValToBigInt,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { formatUnits, toHex } from "viem";
import { compare, probe } from "./probe.mjs";
import { Random } from "./random.mjs";

const LETTERS = [..."abcxyzABCXYZ0189_"];
const base64 = (value) => value.toXDR("base64");

const randomKey = (random) => Keypair.fromRawEd25519Seed(Buffer.from(random.bytes(32)));
const randomName = (random, most = 32) => random.list(random.integer(1, most), () => random.pick(LETTERS)).join("");
const randomContract = (random) => StrKey.encodeContract(random.bytes(32));
const randomAsset = (random) =>
  random.oneIn(5)
    ? Asset.native()
    : new Asset(randomName(random, 12).replaceAll("_", "A"), randomKey(random).publicKey());

function randomAddress(random) {
  const account = randomKey(random).publicKey();
  const muxed = new MuxedAccount(new Account(account, "0"), String(random.unsigned(64)));
  return random.pick([account, randomContract(random), muxed.accountId()]);
}

function randomValue(random, depth = 3) {
  const number = (type) => () =>
    nativeToScVal(random[type[0] === "i" ? "signed" : "unsigned"](Number(type.slice(1))), { type });
  const some = (make) => random.list(random.integer(0, 3), make);
  const inner = () => randomValue(random, depth - 1);
  const plain = [
    ...["u64", "i64", "u128", "i128", "i128", "u256", "i256"].map(number),
    () => xdr.ScVal.scvU32(Number(random.unsigned(32))),
    () => xdr.ScVal.scvI32(Number(random.signed(32))),
    () => xdr.ScVal.scvTimepoint(new xdr.Uint64(random.unsigned(64))),
    () => xdr.ScVal.scvDuration(new xdr.Uint64(random.unsigned(64))),
    () => xdr.ScVal.scvBool(random.oneIn(2)),
    () => xdr.ScVal.scvVoid(),
    () => xdr.ScVal.scvError(xdr.ScError.sceContract(random.integer(0, 99))),
    () => xdr.ScVal.scvBytes(random.bytes(random.integer(0, 70))),
    () => xdr.ScVal.scvString(random.text(20)),
    () => xdr.ScVal.scvSymbol(randomName(random)),
    () => new Address(randomAddress(random)).toScVal(),
  ];
  const lists = [
    () => xdr.ScVal.scvVec(some(inner)),
    () => xdr.ScVal.scvMap(some(() => new xdr.ScMapEntry({ key: inner(), val: inner() }))),
  ];
  return random.pick(depth > 0 && random.oneIn(2) ? lists : plain)();
}

const randomCall = (random) =>
  new xdr.InvokeContractArgs({
    contractAddress: new Address(randomContract(random)).toScAddress(),
    functionName: randomName(random),
    args: random.list(random.integer(0, 3), () => randomValue(random, 2)),
  });

const randomInvocation = (random, depth = 2) =>
  new xdr.SorobanAuthorizedInvocation({
    function: xdr.SorobanAuthorizedFunction.sorobanAuthorizedFunctionTypeContractFn(randomCall(random)),
    subInvocations: random.list(random.integer(0, depth), () => randomInvocation(random, depth - 1)),
  });

const randomEntry = (random, address) =>
  new xdr.SorobanAuthorizationEntry({
    rootInvocation: randomInvocation(random),
    credentials: address
      ? xdr.SorobanCredentials.sorobanCredentialsAddress(
          new xdr.SorobanAddressCredentials({
            address: new Address(address).toScAddress(),
            nonce: new xdr.Int64(random.signed(64)),
            signatureExpirationLedger: Number(random.unsigned(32)),
            signature: xdr.ScVal.scvVoid(),
          }),
        )
      : xdr.SorobanCredentials.sorobanCredentialsSourceAccount(),
  });

function randomLedgerKey(random) {
  const accountId = randomKey(random).xdrAccountId();
  const data = (key) =>
    xdr.LedgerKey.contractData(
      new xdr.LedgerKeyContractData({
        contract: new Address(randomContract(random)).toScAddress(),
        key,
        durability: xdr.ContractDataDurability[random.pick(["persistent", "temporary"])](),
      }),
    );
  return random.pick([
    xdr.LedgerKey.account(new xdr.LedgerKeyAccount({ accountId })),
    xdr.LedgerKey.trustline(
      new xdr.LedgerKeyTrustLine({ accountId, asset: randomAsset(random).toTrustLineXDRObject() }),
    ),
    xdr.LedgerKey.contractCode(new xdr.LedgerKeyContractCode({ hash: random.bytes(32) })),
    data(randomValue(random, 1)),
    data(xdr.ScVal.scvLedgerKeyContractInstance()),
    data(xdr.ScVal.scvLedgerKeyNonce(new xdr.ScNonceKey({ nonce: new xdr.Int64(random.signed(64)) }))),
  ]);
}

function randomResources(random) {
  const keys = () => random.list(random.integer(0, 3), () => randomLedgerKey(random));
  const data = new SorobanDataBuilder()
    .setFootprint(keys(), keys())
    .setResources(...random.list(3, () => Number(random.unsigned(32))))
    .setResourceFee(random.unsigned(30))
    .build();

  if (random.oneIn(3))
    data.ext(new xdr.SorobanTransactionDataExt(1, new xdr.SorobanResourcesExtV0({ archivedSorobanEntries: [0, 2] })));
  return data;
}

const randomInvoke = (random, more) =>
  Operation.invokeHostFunction({
    func: xdr.HostFunction.hostFunctionTypeInvokeContract(randomCall(random)),
    auth: random.list(random.integer(0, 2), () => randomEntry(random, random.oneIn(2) && randomContract(random))),
    ...more,
  });

function build(random, key, networkPassphrase, operations, more) {
  const builder = new TransactionBuilder(new Account(key.publicKey(), String(random.unsigned(62))), {
    fee: String(random.unsigned(24)),
    networkPassphrase,
    timebounds: { minTime: 0, maxTime: Number(random.unsigned(40)) },
    sorobanData: random.oneIn(4) ? undefined : randomResources(random),
    ...more,
  });

  for (const operation of operations) builder.addOperation(operation);
  return builder.build();
}

test("an address is read and written as the SDK does, with any space round it", async () => {
  const random = new Random("stellar address");

  await compare("stellar_address", 500, () => {
    const text = randomAddress(random);
    return {
      request: { text: random.pick(["", " ", "\t"]) + text + random.pick(["", "\r\n"]) },
      expected: { text, xdr: base64(new Address(text).toScVal()) },
    };
  });
});

test("any one character that is changed, lost or added is refused", async () => {
  const random = new Random("stellar typo");

  await compare("stellar_address", 1000, () => {
    const characters = [...randomAddress(random)];
    const at = random.integer(0, characters.length - 1);
    const other = random.pick([..."ABCGMSXYZ234567"].filter((one) => one !== characters[at]));

    characters.splice(at, ...random.pick([[1, other], [1], [0, other]]));
    return { request: { text: characters.join("") }, expected: { error: "BAD_ADDRESS" } };
  });
});

test("a bad address is told what is wrong with it, and a secret key is not repeated", () => {
  const key = Keypair.random();
  const good = key.publicKey();

  for (const [text, words] of [
    [key.secret(), /^this is a secret key, and not an address, which starts with G$/],
    [good.toLowerCase(), /all in capitals/],
    [`0x${"ab".repeat(20)}`, /an EVM address/],
    [good.slice(0, -1), /has 56 characters, but this has 55/],
    [`${good.slice(0, 9)}0${good.slice(10)}`, /character 10/],
    ["", /starts with G or C/],
  ])
    assert.match(probe("stellar_address", [{ text }])[0].detail, words);
});

test("an asset's contract is at the SDK's address", async () => {
  const random = new Random("stellar asset");

  await compare("stellar_asset_contract", 200, () => {
    const [asset, passphrase] = [randomAsset(random), `net ${random.text(20)}`];
    return { request: { asset: asset.toString(), passphrase }, expected: { contract: asset.contractId(passphrase) } };
  });
});

test("every value comes back as the same bytes, and an amount has seven decimals", async () => {
  const random = new Random("stellar value");

  await compare("stellar_value", 2000, () => {
    const value = randomValue(random);
    const units = value.switch().name === "scvI128" ? scValToBigInt(value) : -1n;
    return {
      request: { xdr: base64(value) },
      expected: { xdr: base64(value), ...(units >= 0n && { amount: formatUnits(units, 7) }) },
    };
  });
});

test("a value that is cut short, runs on, is padded wrongly or nests too deep is refused", async () => {
  const random = new Random("stellar bad value");
  const deep = Array.from({ length: 65 }).reduce((inner) => xdr.ScVal.scvVec([inner]), xdr.ScVal.scvVoid());
  const padded = xdr.ScVal.scvString("a").toXDR().fill(1, 11);

  await compare("stellar_value", 500, (index) => {
    const bytes = randomValue(random).toXDR();
    const bad =
      [deep.toXDR(), padded][index] ??
      random.pick([bytes.subarray(0, -random.integer(1, 4)), Buffer.concat([bytes, Buffer.alloc(4)])]);
    return { request: { xdr: bad.toString("base64") }, expected: { error: "BAD_XDR" } };
  });
});

test("a tree of invocations is signed to the SDK's bytes", async () => {
  const random = new Random("stellar entry");

  await compare("stellar_sign_entry", 200, async () => {
    const [key, passphrase] = [randomKey(random), `net ${random.text(20)}`];
    const entry = randomEntry(random, key.publicKey());
    const signed = await authorizeEntry(
      entry,
      key,
      entry.credentials().address().signatureExpirationLedger(),
      passphrase,
    );
    return {
      request: { entry: base64(entry), key: toHex(key.rawSecretKey()), passphrase },
      expected: { entry: base64(signed) },
    };
  });
});

test("a transaction has the SDK's hash, and is signed to its bytes", async () => {
  const random = new Random("stellar transaction");

  await compare("stellar_sign_envelope", 200, () => {
    const [key, passphrase] = [randomKey(random), `net ${random.text(20)}`];
    const transaction = build(random, key, passphrase, [
      random.oneIn(6) ? Operation.restoreFootprint({}) : randomInvoke(random),
    ]);
    const request = { envelope: transaction.toXDR(), key: toHex(key.rawSecretKey()), passphrase };

    transaction.sign(key);
    return { request, expected: { hash: toHex(transaction.hash()), envelope: transaction.toXDR() } };
  });
});

test("a transaction that does more than one call is refused, and told why", () => {
  const random = new Random("stellar refusal");
  const key = randomKey(random);
  const made = (operations, more) => build(random, key, "net", operations, more);
  const payment = Operation.payment({ destination: key.publicKey(), asset: Asset.native(), amount: "1" });

  for (const [transaction, words] of [
    [made([payment]), /no call of a contract/],
    [made([randomInvoke(random), payment]), /not exactly one operation/],
    [made([randomInvoke(random, { source: key.publicKey() })]), /a source of its own/],
    [made([randomInvoke(random)], { memo: Memo.text("hello") }), /a memo/],
    [made([randomInvoke(random)], { minAccountSequence: "1" }), /other conditions/],
    [made([Operation.uploadContractWasm({ wasm: Buffer.alloc(8) })]), /uploads or creates/],
  ])
    assert.match(
      probe("stellar_sign_envelope", [
        { envelope: transaction.toXDR(), key: toHex(key.rawSecretKey()), passphrase: "net" },
      ])[0].detail,
      words,
    );
});
