// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Plan} from "./interfaces/IVault.sol";

/// @title A plan as EIP-712 data
library PlanLib {
    bytes32 private constant PLAN_TYPEHASH = keccak256(
        "Plan(bytes32 planHash,address user,address orchestrator,bytes32 nonce,uint64 deadline,uint32 staleAfter,Line[] lines)Line(address payee,uint128 price,uint8 kind)"
    );
    bytes32 private constant LINE_TYPEHASH = keccak256("Line(address payee,uint128 price,uint8 kind)");

    function hash(Plan calldata plan) internal pure returns (bytes32) {
        bytes32[] memory lineHashes = new bytes32[](plan.lines.length);
        for (uint256 i = 0; i < lineHashes.length; ++i) {
            lineHashes[i] = keccak256(abi.encode(LINE_TYPEHASH, plan.lines[i]));
        }
        return keccak256(
            abi.encode(
                PLAN_TYPEHASH,
                plan.planHash,
                plan.user,
                plan.orchestrator,
                plan.nonce,
                plan.deadline,
                plan.staleAfter,
                keccak256(abi.encodePacked(lineHashes))
            )
        );
    }
}
