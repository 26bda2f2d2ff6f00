// The escrow's calls that a person makes.
import {
  type AbiParameterToPrimitiveType,
  type Address,
  bytesToHex,
  encodeAbiParameters,
  encodeFunctionData,
  getAbiItem,
  type Hex,
  keccak256,
  parseAbi,
  parseAbiParameters,
  toEventSelector,
  toFunctionSelector,
} from "viem";
import { readContract } from "viem/actions";
import { request } from "../../shared/http.ts";
import { Problem } from "../../shared/problem.ts";
import type { Job, Terms } from "../api.ts";
import { chainNow } from "../site.ts";
import { checkNonePending } from "./pending.ts";
import { checkFunds, type Errand, readChain, sign, transact } from "./signing.ts";

const abi = parseAbi([
  "struct Terms { address client; address arbiter; bytes32 specHash; uint96 reward; uint96 fee; uint96 bond; uint40 deadline; uint32 deliveryWindow; uint32 votingWindow; uint32 disputeWindow; uint8 quorum; address[] committee; }",
  "struct Payment { uint256 validBefore; bytes32 salt; bytes signature; }",
  "event JobFunded(uint256 indexed jobId, uint256 amount)",
  "function postJob(Terms terms, string specUri, Payment payment)",
  "function dispute(uint256 jobId, Terms terms, uint256 appealBond, Payment payment)",
  "function release(uint256 jobId, Terms terms)",
  "function cancel(uint256 jobId, Terms terms)",
  "function claimRefund(uint256 jobId, Terms terms)",
  "function reopen(uint256 jobId, Terms terms)",
  "function forceResolve(uint256 jobId, Terms terms)",
  "function finalize(uint256 jobId, Terms terms)",
  "function resolveTimeout(uint256 jobId, Terms terms)",
]);
const arbiterAbi = parseAbi(["function appealBond(uint256 reward) view returns (uint256)"]);
const [termsParameter, , paymentParameter] = getAbiItem({ abi, name: "postJob" }).inputs;

type AbiTerms = AbiParameterToPrimitiveType<typeof termsParameter>;
type Payment = AbiParameterToPrimitiveType<typeof paymentParameter>;

export type PlainStep =
  "release" | "cancel" | "claimRefund" | "reopen" | "forceResolve" | "finalize" | "resolveTimeout";

/** Long enough for a transaction whose fee was too low at first. */
const AUTHORIZATION_S = 1800;

function toAbi(terms: Terms): AbiTerms {
  return { ...terms, reward: BigInt(terms.reward), fee: BigInt(terms.fee), bond: BigInt(terms.bond) };
}

interface Order {
  step: "postJob" | "dispute";
  jobId: bigint;
  terms: AbiTerms;
  payee: Address;
  amount: bigint;
}

/** An EIP-3009 authorization, whose nonce ties it to this one call on these terms. */
async function pay(errand: Errand, { step, jobId, terms, payee, amount }: Order): Promise<Payment> {
  const { name, version, address } = errand.site.token;
  const salt = bytesToHex(crypto.getRandomValues(new Uint8Array(32)));
  const validBefore = chainNow(errand.site) + AUTHORIZATION_S;
  const selector = toFunctionSelector(getAbiItem({ abi, name: step }));
  const termsHash = keccak256(encodeAbiParameters([termsParameter], [terms]));
  const nonce = keccak256(
    encodeAbiParameters(parseAbiParameters("bytes4, uint256, bytes32, bytes32"), [selector, jobId, termsHash, salt]),
  );

  if (amount === 0n) return { validBefore: 0n, salt, signature: "0x" };
  checkNonePending(errand.signer.address);
  await checkFunds(errand, amount);
  const signature = await sign(errand, "the payment", {
    domain: { name, version, verifyingContract: address },
    types: {
      ReceiveWithAuthorization:
        "address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce",
    },
    message: { from: errand.signer.address, to: payee, value: String(amount), validAfter: 0, validBefore, nonce },
  });
  return { validBefore: BigInt(validBefore), salt, signature };
}

/** Resolves to the job's id. */
export async function postJob(errand: Errand, given: Terms, specUri: string): Promise<number> {
  const { escrow } = errand.site.contracts;
  const terms = toAbi(given);
  const payment = await pay(errand, {
    step: "postJob",
    jobId: 0n,
    terms,
    payee: escrow,
    amount: terms.reward + terms.fee,
  });
  const data = encodeFunctionData({ abi, functionName: "postJob", args: [terms, specUri, payment] });
  const { logs, transactionHash } = await transact(errand, "the job", escrow, data);
  const funded: Hex = toEventSelector(getAbiItem({ abi, name: "JobFunded" }));
  const log = logs.find(
    ({ address, topics }) => address.toLowerCase() === escrow.toLowerCase() && topics[0] === funded,
  );

  if (!log) throw new Problem("NO_JOB", `the transaction ${transactionHash} made no job`, "look it up in your wallet");
  return Number(log.topics[1]);
}

/** The node says in words why a step cannot be taken now, where a wallet would show only a revert. */
async function checkStep(job: Job, step: string): Promise<void> {
  await request(`/marketplace/jobs/${job.job_id}/calldata`, { query: { step } });
}

export async function takeStep(errand: Errand, job: Job, step: PlainStep): Promise<void> {
  const data = encodeFunctionData({ abi, functionName: step, args: [BigInt(job.job_id), toAbi(job.terms)] });

  await checkStep(job, step);
  await transact(errand, "the transaction", errand.site.contracts.escrow, data);
}

export function readAppealBond(errand: Omit<Errand, "say">, { terms }: Job): Promise<bigint> {
  const arbiter = { address: terms.arbiter, abi: arbiterAbi };
  return readChain(errand, (client) =>
    readContract(client, { ...arbiter, functionName: "appealBond", args: [BigInt(terms.reward)] }),
  );
}

export async function dispute(errand: Errand, job: Job, bond: bigint): Promise<void> {
  const [jobId, terms] = [BigInt(job.job_id), toAbi(job.terms)];

  await checkStep(job, "dispute");
  const payment = await pay(errand, { step: "dispute", jobId, terms, payee: terms.arbiter, amount: bond });
  const data = encodeFunctionData({ abi, functionName: "dispute", args: [jobId, terms, bond, payment] });
  await transact(errand, "the dispute", errand.site.contracts.escrow, data);
}
