// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {MessageHashUtils} from "@openzeppelin/contracts/utils/cryptography/MessageHashUtils.sol";

import {IERC3009State} from "./interfaces/IERC3009.sol";

/// @notice What comes before the orchestrator's signature in the vault's own.
struct Envelope {
    bytes32 taskId;
    uint256 line;
    uint256 validAfter;
    uint256 validBefore;
}

/// @title The vault's ERC-1271 signature, and the EIP-3009 transfer that it stands for
library EnvelopeLib {
    bytes32 private constant TRANSFER_TYPEHASH = keccak256(
        "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
    );
    /// @dev Four fields and an offset come first, then the inner signature's length, then its bytes.
    uint256 private constant LENGTH_AT = 5 * 32;
    uint256 private constant INNER_AT = 6 * 32;

    /// @notice Reads `abi.encode(taskId, line, validAfter, validBefore, inner)`, and never reverts as `abi.decode` can.
    function tryDecode(bytes calldata data)
        internal
        pure
        returns (bool wellFormed, Envelope memory envelope, bytes calldata inner)
    {
        if (data.length < INNER_AT) return (false, envelope, data[:0]);
        uint256 offset;
        uint256 length;
        (envelope, offset, length) = abi.decode(data, (Envelope, uint256, uint256));
        if (offset != LENGTH_AT || length > data.length - INNER_AT) return (false, envelope, data[:0]);
        return (true, envelope, data[INNER_AT:INNER_AT + length]);
    }

    /// @notice The digest that `token` checks before it moves `value` from this contract to `to`.
    function transferDigest(Envelope memory envelope, address token, address to, uint256 value, bytes32 nonce)
        internal
        view
        returns (bytes32)
    {
        bytes32 message = keccak256(
            abi.encode(TRANSFER_TYPEHASH, address(this), to, value, envelope.validAfter, envelope.validBefore, nonce)
        );
        return MessageHashUtils.toTypedDataHash(IERC3009State(token).DOMAIN_SEPARATOR(), message);
    }
}
