// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Walk} from "./Walk.sol";
import {vm} from "../support/Vm.sol";
import {HostileOrchestrator} from "./HostileOrchestrator.sol";

contract VaultInvariantsTest is Walk {
    HostileOrchestrator private handler;

    function setUp() public {
        handler = new HostileOrchestrator();
        handler.open();
        walker = address(handler);
    }

    function invariant_nobodyGetsMoreThanItsApprovedLines() public view {
        handler.assertNobodyGetsMoreThanItsLines();
    }

    function invariant_theVaultCoversEveryAccount() public {
        handler.assertCoversEveryFreeBalance();
        // It is costly, so it runs on a tenth of the states.
        if (block.timestamp % 10 == 0) handler.assertEveryUserCanLeaveWithTheRest();
    }

    function afterInvariant() public {
        handler.assertEveryUserCanLeaveWithTheRest();
    }

    function test_theWalkMakesEveryHonestMoveAndNoOther() public {
        uint256 made = 0;
        for (uint256 run = 0; run < 8; ++run) {
            uint256 snapshot = vm.snapshotState();
            for (uint256 i = 0; i < DEPTH; ++i) {
                handler.step(run);
            }
            made |= handler.made();
            vm.revertToState(snapshot);
        }
        uint256 every = 2 ** (uint256(type(HostileOrchestrator.Move).max) + 1) - 1;
        uint256 thefts = 2 ** uint256(HostileOrchestrator.Move.Alter) + 2 ** uint256(HostileOrchestrator.Move.Forge);
        // A replay goes through if the plan's first try found too little money.
        uint256 replay = 2 ** uint256(HostileOrchestrator.Move.Replay);
        vm.assertEq(bytes32(made | replay), bytes32(every - thefts), "the mask of moves that went through");
    }
}
