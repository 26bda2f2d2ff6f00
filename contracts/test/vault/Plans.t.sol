// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IVault, Kind, LineInfo, LineStatus, Plan, TaskInfo, TaskStatus} from "../../src/interfaces/IVault.sol";
import {SmartAccount} from "../mocks/SmartAccount.sol";
import {Budget, DIRECT, RELAY, SESSION, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice What it takes to start a task.
contract VaultPlansTest is Budget {
    function setUp() public {
        _openVault(_deployUsdc());
    }

    function test_aSignedPlanLocksItsCost() public {
        Plan memory plan = _plan();
        vm.expectEmit(address(vault));
        emit IVault.TaskCreated(_idOf(plan), user, orchestrator, plan.planHash, COST);
        vm.assertEq(_create(plan), _idOf(plan), "the id");
        vm.assertEq(vault.computeTaskId(user, NONCE), id, "the computed id");
        vm.assertEq(vault.lineNonce(id, 3), _lineNonce(3), "a line's nonce");

        (TaskInfo memory task, LineInfo[] memory lines) = vault.getTask(id);
        TaskInfo memory expected =
            TaskInfo(user, orchestrator, plan.planHash, COST, 0, COST, START, START + 30 minutes, TaskStatus.Open);
        vm.assertEq(abi.encode(task), abi.encode(expected), "the task");
        vm.assertEq(lines.length, 4, "the count of lines");
        for (uint256 i = 0; i < lines.length; ++i) {
            vm.assertEq(abi.encode(lines[i]), abi.encode(plan.lines[i], LineStatus.Unused, 0), "a line");
        }
        _assertBooks(0, COST);
    }

    function test_theSignatureCoversEveryField() public {
        bytes memory signature = _approval(_plan());
        for (uint256 field = 0; field < 10; ++field) {
            Plan memory plan = _changedPlan(field);
            _register(plan.user, plan.orchestrator);
            _expect(IVault.InvalidPlanSignature.selector, abi.encode(plan.user));
            _createWith(plan, signature);
        }
    }

    function test_onlyTheUsersSignatureCounts() public {
        Plan memory plan = _plan();
        bytes[3] memory signatures = [_sign(orchestrator, _planDigest(plan)), new bytes(65), bytes("")];
        for (uint256 i = 0; i < signatures.length; ++i) {
            _expect(IVault.InvalidPlanSignature.selector, abi.encode(user));
            _createWith(plan, signatures[i]);
        }
    }

    function test_aContractApprovesByErc1271() public {
        SmartAccount account = new SmartAccount();
        user = address(account);
        _join(user);
        _expect(IVault.InvalidPlanSignature.selector, abi.encode(user));
        _createWith(_plan(), "yes");
        account.endorse(_planDigest(_plan()), "yes");
        _createWith(_plan(), "yes");
        _assertBooks(0, COST);
    }

    function test_aPlanStartsOnceEvenAfterItsTaskHasEnded() public {
        _create(_plan());
        _expect(IVault.NonceUsed.selector, abi.encode(user, NONCE));
        _create(_plan());
        _complete();
        _expect(IVault.NonceUsed.selector, abi.encode(user, NONCE));
        _create(_plan());
        _expect(IVault.NonceUsed.selector, abi.encode(user, NONCE));
        _create(_planOf(1, 1, Kind.Direct));
    }

    function test_aPlanIsGoodUpToItsDeadline() public {
        Plan memory plan = _plan();
        vm.warp(plan.deadline + 1);
        _expect(IVault.PlanExpired.selector, abi.encode(plan.deadline));
        _create(plan);
        vm.warp(plan.deadline);
        _create(plan);
        _assertBooks(0, COST);
    }

    function test_aRevokedPlanNeverStarts() public {
        id = _idOf(_plan());
        vm.expectEmit(address(vault));
        emit IVault.TaskEnded(id, user, TaskStatus.Cancelled);
        _revoke(user);
        _expect(IVault.NonceUsed.selector, abi.encode(user, NONCE));
        _create(_plan());
        _expect(IVault.TaskNotOpen.selector, abi.encode(id, TaskStatus.Cancelled));
        _cancel();
        _assertUsersCanLeave(0);
    }

    function test_aNonceIsItsUsersAloneAndTooLateToRevokeOnceUsed() public {
        _revoke(neighbour);
        _create(_plan());
        _expect(IVault.NonceUsed.selector, abi.encode(user, NONCE));
        _revoke(user);
        _assertBooks(0, COST);
    }

    function test_aPlanIsForOneVaultOnOneChain() public {
        bytes memory signature = _approval(_plan());
        IVault first = vault;
        vault = _deployVault();
        _join(user);
        _expect(IVault.InvalidPlanSignature.selector, abi.encode(user));
        _createWith(_plan(), signature);

        vault = first;
        vm.chainId(8453);
        _expect(IVault.InvalidPlanSignature.selector, abi.encode(user));
        _createWith(_plan(), signature);
    }

    function test_onlyThePlansOrchestratorStartsIt() public {
        _register(user, stranger);
        bytes memory signature = _approval(_plan());
        _expect(IVault.NotOrchestrator.selector, abi.encode(stranger, orchestrator));
        vm.prank(stranger);
        vault.createTask(_plan(), signature);
    }

    function test_aReplacedOrchestratorStartsNothing() public {
        vm.expectEmit(address(vault));
        emit IVault.OrchestratorRegistered(user, stranger);
        _register(user, stranger);
        _expect(IVault.OrchestratorNotRegistered.selector, abi.encode(orchestrator, stranger));
        _create(_plan());
        _register(user, address(0));
        _expect(IVault.OrchestratorNotRegistered.selector, abi.encode(orchestrator, 0));
        _create(_plan());
    }

    function test_aRunningTaskKeepsItsOrchestrator() public {
        _create(_plan());
        _register(user, stranger);
        _expect(IVault.NotOrchestrator.selector, abi.encode(stranger, orchestrator));
        vm.prank(stranger);
        vault.releasePayment(id, DIRECT, 1);
        _release(DIRECT, 1);
        _redeem(_authorization(X402, X402_PRICE));
        _complete();
        _assertUsersCanLeave(1 + X402_PRICE);
    }

    function test_aPlanHasFrom1To64Lines() public {
        _expect(IVault.WrongLineCount.selector, abi.encode(0, 64));
        _create(_planOf(0, 1, Kind.Direct));
        _expect(IVault.WrongLineCount.selector, abi.encode(65, 64));
        _create(_planOf(65, 1, Kind.Direct));
        _create(_planOf(64, 1, Kind.Direct));
        _assertBooks(0, 64);
    }

    function test_aLineNeedsAPrice() public {
        Plan memory plan = _plan();
        plan.lines[SESSION].price = 0;
        _expect(IVault.ZeroPrice.selector, abi.encode(SESSION));
        _create(plan);
    }

    function test_pricesCannotWrapRoundToASmallCost() public {
        _expect(IVault.InsufficientFreeBalance.selector, abi.encode(2 ** 128 + 2, FUNDS));
        _create(_planOf(2, 2 ** 127 + 1, Kind.X402));
    }

    function test_noLinePaysWhereMoneyWouldBeStranded() public {
        address[4] memory payees = [address(0), address(vault), address(channel), address(token)];
        Plan memory plan = _plan();
        for (uint256 i = 0; i < payees.length; ++i) {
            plan.lines[X402].payee = payees[i];
            _expect(IVault.InvalidPayee.selector, abi.encode(X402, payees[i]));
            _create(plan);
        }
    }

    function test_aLinePaysTheOrchestratorIfAndOnlyIfItSaysRelay() public {
        for (uint256 line = DIRECT; line <= RELAY; ++line) {
            Plan memory plan = _plan();
            address payee = line == RELAY ? seller : orchestrator;
            plan.lines[line].payee = payee;
            _expect(IVault.RelayMismatch.selector, abi.encode(line, Kind(line), payee));
            _create(plan);
        }
    }

    function _revoke(address account) private {
        vm.prank(account);
        vault.revokePlan(NONCE);
    }

    function _changedPlan(uint256 field) private view returns (Plan memory plan) {
        plan = _plan();
        if (field == 0) plan.planHash = 0;
        if (field == 1) plan.user = neighbour;
        if (field == 2) plan.orchestrator = stranger;
        if (field == 3) plan.nonce = 0;
        if (field == 4) ++plan.deadline;
        if (field == 5) ++plan.staleAfter;
        if (field == 6) plan.lines[DIRECT].payee = stranger;
        if (field == 7) ++plan.lines[RELAY].price;
        if (field == 8) plan.lines[X402].kind = Kind.Direct;
        if (field == 9) plan.lines = _planOf(1, DIRECT_PRICE, Kind.Direct).lines;
    }
}
