"""An agent with no key, made of web3.py, x402 and the MCP SDK. It buys a reply, and posts a job.

usage: agent.py BUYER_CONFIG URL CLIENT_CONFIG
"""

import asyncio
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from web3 import HTTPProvider, Web3
from web3.types import RPCEndpoint
from x402 import x402Client
from x402.http.clients.httpx import x402HttpxClient
from x402.mechanisms.evm.exact import ExactEvmClientScheme
from x402.mechanisms.evm.types import TypedDataDomain, TypedDataField


class PactSigner:
    """The wallet is an Ethereum node that signs what the Pact allows."""

    def __init__(self, config: dict[str, Any]) -> None:
        headers = {"Authorization": f"Bearer {config['pact_token']}", "Content-Type": "application/json"}
        self.web3 = Web3(HTTPProvider(config["wallet_url"], request_kwargs={"headers": headers}))
        self.address: str = self.web3.eth.accounts[0]

    def sign_typed_data(
        self,
        domain: TypedDataDomain,
        types: dict[str, list[TypedDataField]],
        primary_type: str,
        message: dict[str, Any],
    ) -> bytes:
        typed = {
            "domain": {
                "name": domain.name,
                "version": domain.version,
                "chainId": domain.chain_id,
                "verifyingContract": domain.verifying_contract,
            },
            "types": {name: [asdict(field) for field in fields] for name, fields in types.items()},
            "primaryType": primary_type,
            "message": message,
        }
        request = [self.address, json.dumps(typed, default=Web3.to_hex)]
        signature: str = self.web3.manager.request_blocking(RPCEndpoint("eth_signTypedData_v4"), request)
        return bytes.fromhex(signature.removeprefix("0x"))


async def buy(config: dict[str, Any], url: str) -> str:
    network = json.loads(Path(config["network"]).read_text())
    chain = f"eip155:{network['chain_id']}"
    payer = x402Client().register(chain, ExactEvmClientScheme(PactSigner(config)))
    payer.set_spend_controls({"allowed_assets": [{"network": chain, "asset": network["token"]["address"]}]})
    async with x402HttpxClient(payer) as http:
        return (await http.get(url)).raise_for_status().text


async def hire(config_path: str) -> Any:
    async with Client(StdioServerParameters(command="tallyrod", args=["mcp", "--config", config_path])) as tools:
        result = await tools.call_tool("post_job", {"task": "Write a haiku about ledgers", "reward": "1"})
    if result.is_error:
        raise RuntimeError(result.content)
    return result.structured_content


if __name__ == "__main__":
    buyer_path, seller_url, client_path = sys.argv[1:]
    print("bought:", asyncio.run(buy(json.loads(Path(buyer_path).read_text()), seller_url)))
    print("posted job", asyncio.run(hire(client_path))["job_id"])
