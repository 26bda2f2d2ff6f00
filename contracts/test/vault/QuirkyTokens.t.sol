// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";

import {IVault, Kind, Plan} from "../../src/interfaces/IVault.sol";
import {QuirkyToken} from "../mocks/QuirkyToken.sol";
import {Budget, DIRECT, RELAY, SESSION, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

contract VaultOnQuirkyTokensTest is Budget {
    QuirkyToken private quirky;

    function setUp() public {
        quirky = new QuirkyToken();
        _openVault(address(quirky));
        Plan memory plan = _plan();
        plan.lines[X402].kind = Kind.Direct;
        _create(plan);
        _approveVault(orchestrator);
    }

    /// @dev Such a task could never end, as that asks the token what was spent.
    function test_aTokenWithoutEip3009LocksNothingForAnX402Line() public {
        Plan memory plan = _plan();
        plan.nonce = 0;
        vm.expectRevert(bytes(""));
        _create(plan);
        _assertBooks(0, COST);
    }

    function test_aFeeOnTheWayInIsRefused() public {
        _release(RELAY, 5);
        _mint(user, 5);
        quirky.setTransferFee(1);
        _expect(IVault.WrongAmountReceived.selector, abi.encode(5, 4));
        _deposit(user, 5);
        _expect(IVault.WrongAmountReceived.selector, abi.encode(5, 4));
        _return(RELAY, 5);
        _expect(IVault.WrongAmountReceived.selector, abi.encode(SESSION_PRICE, SESSION_PRICE - 1));
        _openChannel(SESSION);
    }

    function test_aTokenThatReturnsNothingWorks() public {
        quirky.setStyle(QuirkyToken.Style.ReturnsNothing);
        _withdraw(user, 5);
        _deposit(user, 5);
        _release(RELAY, 30);
        _return(RELAY, 10);
        _openChannel(SESSION);
        _close(SESSION, 7);
        _complete();
        _assertUsersCanLeave(27);
    }

    function test_falseIsARefusal() public {
        quirky.setStyle(QuirkyToken.Style.RefusesWithFalse);
        _openChannel(SESSION);
        quirky.setBlocked(address(vault), true);
        for (uint256 call = 0; call < 3; ++call) {
            _expect(SafeERC20.SafeERC20FailedOperation.selector, abi.encode(token));
            if (call == 0) _deposit(user, 1);
            else if (call == 1) _withdraw(user, 1);
            else _release(DIRECT, 1);
        }
        _close(SESSION, 0);
        _complete();
        _assertBooks(0, SESSION_PRICE);
    }

    function test_aTokenCannotCallBackIn() public {
        bytes[11] memory calls = [
            abi.encodeCall(IVault.deposit, (1)),
            abi.encodeCall(IVault.withdraw, (1)),
            abi.encodeCall(IVault.registerOrchestrator, (stranger)),
            abi.encodeCall(IVault.revokePlan, (NONCE)),
            abi.encodeCall(IVault.createTask, (_plan(), "")),
            abi.encodeCall(IVault.releasePayment, (id, DIRECT, 1)),
            abi.encodeCall(IVault.returnPayment, (id, RELAY, 1)),
            abi.encodeCall(IVault.openChannel, (id, SESSION)),
            abi.encodeCall(IVault.reclaimChannel, (id, SESSION)),
            abi.encodeCall(IVault.completeTask, (id)),
            abi.encodeCall(IVault.cancelTask, (id))
        ];
        for (uint256 i = 0; i < calls.length; ++i) {
            _assertNoReentry(calls[i]);
        }
        _assertNoReentry(abi.encodeCall(IVault.forceCompleteStaleTask, (id)));
    }

    function _assertNoReentry(bytes memory data) private {
        quirky.plant(address(vault), data);
        _withdraw(user, 1);
        bytes4 refusal = ReentrancyGuardTransient.ReentrancyGuardReentrantCall.selector;
        vm.assertEq(quirky.answer(), abi.encodePacked(refusal), "the answer");
    }
}
