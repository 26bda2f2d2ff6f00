// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IVault, Kind, LineInfo, Plan, TaskInfo, TaskStatus} from "../../src/interfaces/IVault.sol";
import {Budget, DIRECT, SESSION, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice The three ways in which a task ends.
contract VaultEndingsTest is Budget {
    /// A quarter of the most that EIP-7825 lets one transaction use.
    uint256 private constant GAS_MAX = 2 ** 22;

    function setUp() public {
        _openVault(_deployUsdc());
    }

    function test_everyEndingChargesWhatWasPaidAndRefundsTheRest() public {
        for (uint256 ending = 0; ending < 3; ++ending) {
            uint256 snapshot = vm.snapshotState();
            TaskStatus status = TaskStatus(uint256(TaskStatus.Completed) + ending);
            _create(_plan());
            _release(DIRECT, 60);
            _redeem(_authorization(X402, X402_PRICE));
            _wait(30 minutes);
            vm.expectEmit(address(vault));
            emit IVault.Paid(id, user, seller, X402, X402_PRICE);
            vm.expectEmit(address(vault));
            emit IVault.Refunded(id, user, COST - 260);
            vm.expectEmit(address(vault));
            emit IVault.TaskEnded(id, user, status);
            _end(status);
            vm.assertEq(uint256(_task().status), uint256(status), "the status");
            _assertTask(260, 0);
            _assertClosed(status);
            _assertUsersCanLeave(260);
            vm.revertToState(snapshot);
        }
    }

    function test_aTaskThatSpentEverythingLogsNoRefund() public {
        _create(_planOf(1, 7, Kind.Direct));
        _release(0, 7);
        vm.recordLogs();
        _complete();
        vm.assertEq(vm.getRecordedLogs().length, 1, "the count of events");
    }

    function test_anUnknownTaskIsEmptyAndClosed() public {
        (TaskInfo memory task, LineInfo[] memory lines) = vault.getTask(id);
        vm.assertEq(abi.encode(task), new bytes(9 * 32), "the task");
        vm.assertEq(lines.length, 0, "the count of lines");
        _assertClosed(TaskStatus.None);
    }

    function test_onlyTheUserCancels() public {
        _create(_plan());
        address[2] memory callers = [orchestrator, neighbour];
        for (uint256 i = 0; i < callers.length; ++i) {
            _expect(IVault.NotUser.selector, abi.encode(callers[i], user));
            vm.prank(callers[i]);
            vault.cancelTask(id);
        }
    }

    function test_aTaskEndsWhileTheTokenIsPausedAndEveryoneIsBlocked() public {
        _create(_plan());
        _redeem(_authorization(X402, X402_PRICE));
        _block(user);
        _block(seller);
        _block(address(vault));
        _govern(abi.encodeWithSignature("pause()"));
        _cancel();
        _assertBooks(X402_PRICE, 0);
    }

    function test_aTaskIsStaleAfter30MinutesOrThePlansLongerTime() public {
        uint32[5] memory asked = [0, 30 minutes - 1, 30 minutes, 30 minutes + 1, type(uint32).max];
        for (uint256 i = 0; i < asked.length; ++i) {
            Plan memory plan = _plan();
            (plan.nonce, plan.staleAfter) = (bytes32(i), asked[i]);
            _wait(10 minutes);
            _create(plan);
            uint256 staleAt = block.timestamp + (i < 3 ? 30 minutes : asked[i]);
            vm.warp(staleAt - 1);
            // A payment does not put it off.
            _release(DIRECT, 1);
            _expect(IVault.TaskNotStale.selector, abi.encode(staleAt));
            _forceComplete();
            vm.warp(staleAt);
            _forceComplete();
        }
        _assertUsersCanLeave(asked.length);
    }

    function test_aStaleTaskRunsOnUntilSomeoneEndsIt() public {
        _create(_plan());
        _wait(1 days);
        _release(DIRECT, 1);
        _complete();
        _assertUsersCanLeave(1);
    }

    /// forge-config: default.isolate = true
    function test_aTaskOf64PaidX402LinesEndsWellWithinABlock() public {
        _create(_planOf(64, 10, Kind.X402));
        for (uint256 line = 0; line < 64; ++line) {
            _redeem(_authorization(line, 10));
        }
        _cancelWithinLimit();
        _assertUsersCanLeave(640);
    }

    /// forge-config: default.isolate = true
    function test_aTaskOf64ClosedSessionsEndsWellWithinABlock() public {
        _create(_planOf(64, 10, Kind.Session));
        for (uint256 line = 0; line < 64; ++line) {
            _openChannel(line);
            _close(line, 3);
        }
        _cancelWithinLimit();
        _assertUsersCanLeave(192);
    }

    /// @dev Its callers are isolated, which makes each call a transaction of its own that finds all storage cold.
    function _cancelWithinLimit() private {
        vm.prank(user);
        vault.cancelTask{gas: GAS_MAX}(id);
    }

    function _end(TaskStatus status) private {
        if (status == TaskStatus.Completed) _complete();
        else if (status == TaskStatus.Cancelled) _cancel();
        else _forceComplete();
    }

    function _assertClosed(TaskStatus status) private {
        for (uint256 call = 0; call < 5; ++call) {
            _expect(IVault.TaskNotOpen.selector, abi.encode(id, status));
            if (call < 3) _end(TaskStatus(uint256(TaskStatus.Completed) + call));
            else if (call == 3) _release(DIRECT, 1);
            else _openChannel(SESSION);
        }
    }
}
