// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice The one EIP-3009 call that our contracts make, in the `bytes` form that USDC has had since version 2.2.
interface IERC3009 {
    function receiveWithAuthorization(
        address from,
        address to,
        uint256 value,
        uint256 validAfter,
        uint256 validBefore,
        bytes32 nonce,
        bytes calldata signature
    ) external;
}

/// @notice What a contract that pays by EIP-3009 reads from the token.
interface IERC3009State {
    /// @notice True once the authorization is used or cancelled.
    function authorizationState(address authorizer, bytes32 nonce) external view returns (bool);

    // solhint-disable-next-line func-name-mixedcase
    function DOMAIN_SEPARATOR() external view returns (bytes32);
}
