// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Custody} from "../../src/Custody.sol";
import {PanelArbiter} from "../../src/PanelArbiter.sol";
import {IEscrow} from "../../src/interfaces/IEscrow.sol";
import {Outcome, Ruling, Status} from "../../src/interfaces/Types.sol";
import {vm} from "../support/Vm.sol";
import {Handler} from "./Handler.sol";
import {Walk} from "./Walk.sol";

contract InvariantsTest is Walk {
    Handler private handler;

    function setUp() public {
        handler = new Handler();
        handler.openMarket();
        walker = address(handler);
    }

    function invariant_theEscrowHoldsExactlyWhatItOwes() public view {
        handler.assertHoldsExactlyWhatItOwes();
    }

    function invariant_aJobPaysOutOnce() public view {
        handler.assertEachJobPaysOutOnce();
    }

    function invariant_everyStateHasAnExitThatNeedsNoParticularParty() public {
        handler.assertAStrangerCanEndEveryJob();
    }

    /// @dev Takes the fuzzer's kind of walk, from fixed seeds: fewer runs than it makes, each as deep.
    function test_theHandlerReachesEveryStateEndingAndEvent() public {
        uint256 reached = 0;
        for (uint256 run = 0; run < 5; ++run) {
            uint256 snapshot = vm.snapshotState();
            for (uint256 i = 0; i < DEPTH; ++i) {
                handler.step(run);
            }
            reached |= _reached();
            vm.revertToState(snapshot);
        }
        vm.assertEq(bytes32(reached), bytes32(uint256(2 ** 28 - 1)), "the mask of what was reached");
    }

    /// @return mask A bit each for 9 states, a held fee, 9 pairs of outcome and ruling, and 9 events.
    function _reached() private view returns (uint256 mask) {
        for (uint256 status = 1; status <= uint256(type(Status).max); ++status) {
            mask = _append(mask, handler.sawStatus(Status(status)));
        }
        mask = _append(mask, handler.sawHeldFee());
        for (uint256 pair = 0; pair < 9; ++pair) {
            mask = _append(mask, handler.sawPayout(Outcome(1 + pair / 3), Ruling(pair % 3)));
        }
        bytes32[9] memory topics = [
            IEscrow.JobCancelled.selector,
            IEscrow.JobReopened.selector,
            IEscrow.JobReleased.selector,
            IEscrow.FeeSettled.selector,
            IEscrow.DisputeTimedOut.selector,
            Custody.Credited.selector,
            Custody.Withdrawn.selector,
            PanelArbiter.CaseDecided.selector,
            PanelArbiter.CaseLapsed.selector
        ];
        for (uint256 i = 0; i < topics.length; ++i) {
            mask = _append(mask, handler.sawEvent(topics[i]));
        }
    }

    function _append(uint256 mask, bool bit) private pure returns (uint256) {
        return mask * 2 + (bit ? 1 : 0);
    }
}
