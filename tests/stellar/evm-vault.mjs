// The EVM vault on anvil, behind the calls that the table in vault.test.mjs makes. A refusal throws its error's name.
import {
  createTestClient,
  encodeAbiParameters,
  erc20Abi,
  http,
  parseAbiParameters,
  parseEther,
  publicActions,
  toHex,
  walletActions,
} from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";
import { startAnvil } from "../support/anvil.mjs";
import { artifact } from "../support/foundry.mjs";

const NOT_AUTHORIZED = ["NotOrchestrator", "NotUser", "InvalidPlanSignature"];
const fields = (list) => parseAbiParameters(list).map(({ name, type }) => ({ name, type }));
const TYPES = {
  Plan: [
    ...fields(
      "bytes32 planHash, address user, address orchestrator, bytes32 nonce, uint64 deadline, uint32 staleAfter",
    ),
    { name: "lines", type: "Line[]" },
  ],
  Line: fields("address payee, uint128 price, uint8 kind"),
  TransferWithAuthorization: fields(
    "address from, address to, uint256 value, uint256 validAfter, uint256 validBefore, bytes32 nonce",
  ),
};

const encodePlan = ({ user, orchestrator, nonce, planHash, lines, ...times }) => ({
  ...times,
  user: user.address,
  orchestrator: orchestrator.address,
  nonce: toHex(nonce),
  planHash: toHex(planHash),
  lines: lines.map(({ payee, ...line }) => ({ ...line, payee: payee.address })),
});

export async function startEvmVault() {
  const { url, stop } = await startAnvil();
  const chain = createTestClient({ mode: "anvil", chain: foundry, transport: http(url), pollingInterval: 10 })
    .extend(publicActions)
    .extend(walletActions);
  const mined = async (sending) => chain.waitForTransactionReceipt({ hash: await sending });

  async function newAccount() {
    const account = privateKeyToAccount(generatePrivateKey());
    await chain.setBalance({ address: account.address, value: parseEther("1") });
    return account;
  }
  const minter = await newAccount();
  async function deploy(name, ...args) {
    const { abi, bytecode } = artifact(name);
    const { contractAddress } = await mined(chain.deployContract({ abi, bytecode, args, account: minter }));
    return { abi, address: contractAddress };
  }
  const token = await deploy("TestDollar", minter.address);
  const vault = await deploy("Vault", token.address, (await deploy("Channel", token.address)).address);

  const read = (contract, functionName, ...args) => chain.readContract({ ...contract, functionName, args });
  async function write(account, contract, functionName, ...args) {
    try {
      const { request, result } = await chain.simulateContract({ ...contract, account, functionName, args });
      await mined(chain.writeContract(request));
      return result;
    } catch (error) {
      const name = error.cause?.data?.errorName;
      throw name ? new Error(NOT_AUTHORIZED.includes(name) ? "NotAuthorized" : name, { cause: error }) : error;
    }
  }
  const call =
    (name) =>
    (by, ...args) =>
      write(by, vault, name, ...args);
  const sign = (by, { address }, [name, version], primaryType, message) =>
    by.signTypedData({
      domain: { name, version, chainId: foundry.id, verifyingContract: address },
      types: TYPES,
      primaryType,
      message,
    });

  return {
    stop,
    vault,
    token,
    async party(funds = 0n) {
      const party = await newAccount();
      if (funds > 0n) await write(minter, token, "mint", party.address, funds);
      await write(party, token, "approve", vault.address, 2n ** 200n);
      return party;
    },
    deposit: call("deposit"),
    withdraw: call("withdraw"),
    register: (by, orchestrator) => write(by, vault, "registerOrchestrator", orchestrator.address),
    async create(by, plan, { signer = plan.user, signed = plan } = {}) {
      const signature = await sign(signer, vault, ["Tallyrod Vault", "1"], "Plan", encodePlan(signed));
      return write(by, vault, "createTask", encodePlan(plan), signature);
    },
    revoke: (by, nonce) => write(by, vault, "revokePlan", toHex(nonce)),
    release: call("releasePayment"),
    giveBack: call("returnPayment"),
    complete: call("completeTask"),
    cancel: call("cancelTask"),
    force: call("forceCompleteStaleTask"),
    async signPayment(by, id, line, payee, value) {
      const nonce = await read(vault, "lineNonce", id, line);
      const terms = { from: vault.address, to: payee.address, value, validAfter: 0n, validBefore: 2n ** 40n, nonce };
      const domain = [await read(token, "name"), await read(token, "version")];
      const signature = encodeAbiParameters(parseAbiParameters("bytes32, uint256, uint256, uint256, bytes"), [
        id,
        BigInt(line),
        terms.validAfter,
        terms.validBefore,
        await sign(by, token, domain, "TransferWithAuthorization", terms),
      ]);
      return () =>
        write(minter, token, "transferWithAuthorization", ...Object.values(terms), signature).catch((cause) => {
          throw /FiatTokenV2: (invalid signature|authorization is used)/.test(cause.cause)
            ? new Error("PaymentRefused", { cause })
            : cause;
        });
    },
    balance: ({ address }) => read({ ...token, abi: erc20Abi }, "balanceOf", address),
    async account({ address }) {
      const { balance, locked, totalDeposited, totalSpent, activeTasks } = await read(vault, "getAccount", address);
      return { balance, locked, deposited: totalDeposited, spent: totalSpent, openTasks: Number(activeTasks) };
    },
    async task(id) {
      const [{ status, planCost }, lines] = await read(vault, "getTask", id);
      return { status, cost: planCost, spent: lines.map(({ spent }) => spent) };
    },
    now: async () => (await chain.getBlock()).timestamp,
    async advance(seconds) {
      await chain.increaseTime({ seconds });
      await chain.mine({ blocks: 1 });
    },
  };
}
