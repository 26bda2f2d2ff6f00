// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice Has forge's fuzzer call `step(uint256)` on one contract, and nothing else.
abstract contract Walk {
    struct Target {
        address addr;
        bytes4[] selectors;
    }

    /// As in `foundry.toml`.
    uint256 internal constant DEPTH = 200;

    address internal walker;

    function targetContracts() public view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = walker;
    }

    function targetSelectors() public view returns (Target[] memory targets) {
        targets = new Target[](1);
        targets[0] = Target(walker, new bytes4[](1));
        targets[0].selectors[0] = bytes4(keccak256("step(uint256)"));
    }
}
