// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ChannelState, IChannel} from "../../src/interfaces/IChannel.sol";
import {IVault, LineStatus, Plan} from "../../src/interfaces/IVault.sol";
import {Authorization, Budget, DIRECT, SESSION, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice A session line whose channel is open.
contract VaultSessionsTest is Budget {
    function setUp() public {
        _openVault(_deployUsdc());
        _create(_plan());
        _openChannel(SESSION);
    }

    function test_theChannelHasTheLinesTermsAndOpensOnce() public {
        _startNeighboursTask();
        vm.expectEmit(address(vault));
        emit IVault.ChannelFunded(id, neighbour, seller, SESSION, _channelId(SESSION));
        vm.assertEq(_openChannel(SESSION), _channelId(SESSION), "the channel's id");
        ChannelState memory expected =
            ChannelState(address(vault), seller, address(token), orchestrator, SESSION_PRICE, 0, 0, false);
        vm.assertEq(abi.encode(channel.getChannel(_channelId(SESSION))), abi.encode(expected), "the channel");
        vm.assertEq(token.allowance(address(vault), address(channel)), 0, "the allowance left");

        _expect(IVault.LineUsed.selector, abi.encode(id, SESSION));
        _openChannel(SESSION);
        _close(SESSION, 0);
        _expect(IVault.LineUsed.selector, abi.encode(id, SESSION));
        _openChannel(SESSION);
    }

    function test_theOrchestratorCannotTopUpFromTheVault() public {
        vm.expectRevert(IChannel.NotPayer.selector);
        vm.prank(orchestrator);
        channel.topUp(_channelId(SESSION), 1);

        Authorization memory terms = _authorization(X402, X402_PRICE);
        terms.to = address(channel);
        terms.nonce = keccak256(abi.encode(_channelId(SESSION), X402_PRICE, vault, 0));
        bytes memory envelope = _envelope(terms, _transferDigest(RECEIVE_TYPEHASH, terms));
        vm.expectRevert(bytes("FiatTokenV2: invalid signature"));
        channel.topUpWithAuthorization(
            _channelId(SESSION), X402_PRICE, address(vault), 0, START - 1, 2 * START, terms.nonce, envelope
        );
        vm.expectRevert(IChannel.AmountExceedsDeposit.selector);
        _settle(SESSION, SESSION_PRICE + 1);
    }

    function test_aChannelThatClosedInTimeIsAccountedForAtTheEnd() public {
        _close(SESSION, 150);
        _assertLine(SESSION, LineStatus.InChannel, 150);
        _assertBooks(0, COST);
        vm.expectEmit(address(vault));
        emit IVault.Paid(id, user, seller, SESSION, 150);
        _complete();
        _assertCreditedOnce(150);
    }

    function test_theDepositStaysLockedUntilTheChannelIsFinal() public {
        _settle(SESSION, 100);
        _cancel();
        _assertBooks(0, SESSION_PRICE);
        _assertTask(100, 300);
        vm.assertEq(abi.encodePacked(vault.unsettledTasks(user)), abi.encode(id), "the unsettled tasks");
        _expect(IVault.InsufficientFreeBalance.selector, abi.encode(FUNDS - 399, FUNDS - 400));
        _withdraw(user, FUNDS - 399);

        _close(SESSION, 150);
        _reclaim(SESSION);
        _assertCreditedOnce(150);
    }

    function test_anyoneForcesTheCloseAndTheSellerHasTheGracePeriod() public {
        _complete();
        _reclaim(SESSION);
        _wait(GRACE - 1);
        vm.expectRevert(IChannel.CloseNotReady.selector);
        _reclaim(SESSION);
        _settle(SESSION, 150);
        _assertBooks(0, SESSION_PRICE);
        _wait(1);
        vm.expectEmit(address(vault));
        emit IVault.Paid(id, user, seller, SESSION, 150);
        vm.expectEmit(address(vault));
        emit IVault.Refunded(id, user, 250);
        _reclaim(SESSION);
        vm.expectRevert(IChannel.ChannelFinalized.selector);
        _settle(SESSION, 151);
        _assertCreditedOnce(150);
    }

    function test_anUnusedChannelCostsNothing() public {
        _cancel();
        _forceClose();
        _assertCreditedOnce(0);
    }

    function test_nothingIsReclaimedFromAnOpenTaskOrALineWithNoChannel() public {
        _expect(IVault.TaskStillOpen.selector, abi.encode(id));
        _reclaim(SESSION);
        _cancel();
        _expect(IVault.LineNotInChannel.selector, abi.encode(DIRECT, LineStatus.Unused));
        _reclaim(DIRECT);
    }

    function test_aTaskIsUnsettledUntilItsLastChannelIsBack() public {
        Plan memory plan = _plan();
        plan.nonce = 0;
        plan.lines[DIRECT] = plan.lines[SESSION];
        _close(SESSION, 0);
        _complete();
        _create(plan);
        _openChannel(DIRECT);
        _openChannel(SESSION);
        _complete();
        _close(DIRECT, 30);
        _reclaim(DIRECT);
        _assertBooks(30, SESSION_PRICE);
        vm.assertEq(vault.unsettledTasks(user).length, 1, "the count of unsettled tasks");
        _forceClose();
        _assertUsersCanLeave(30);
    }

    function test_aStrangersTopUpCannotRaiseTheUsersCost() public {
        _topUp(SESSION, 50);
        _close(SESSION, SESSION_PRICE + 50);
        _assertTask(SESSION_PRICE, COST - SESSION_PRICE);
        _complete();
        _assertCreditedOnce(SESSION_PRICE);
    }

    function test_aStrangersTopUpNeitherStopsTheCloseNorIsCredited() public {
        _settle(SESSION, 150);
        _complete();
        _reclaim(SESSION);
        _topUp(SESSION, 50);
        _wait(GRACE);
        _reclaim(SESSION);
        _assertBooks(150, 0);
        _assertHolds(address(vault), 20_000 - 150 + 50);
    }

    function test_aRefundThatTheTokenRefusesIsNotCreditedUntilItArrives() public {
        _block(address(vault));
        _close(SESSION, 150);
        _cancel();
        _assertRefundHeld();
        _unblock(address(vault));
        _reclaim(SESSION);
        _assertCreditedOnce(150);
    }

    function test_aForcedCloseInAPauseEndsTheChannelAndCreditsLater() public {
        _cancel();
        _govern(abi.encodeWithSignature("pause()"));
        _forceClose();
        vm.assertTrue(channel.getChannel(_channelId(SESSION)).finalized, "the channel is final");
        _assertRefundHeld();
        _govern(abi.encodeWithSignature("unpause()"));
        _reclaim(SESSION);
        _assertCreditedOnce(0);
    }

    function test_twoUsersHeldRefundsArriveTogetherAndEachGetsItsOwn() public {
        bytes32 first = id;
        _startNeighboursTask();
        _openChannel(SESSION);
        bytes32 second = id;
        _block(address(vault));
        _close(SESSION, 0);
        id = first;
        _close(SESSION, 150);
        _unblock(address(vault));
        _complete();
        vm.assertEq(channel.credit(address(vault)), 0, "the vault's credit");
        id = second;
        _complete();
        _assertUsersCanLeave(150);
    }

    function _startNeighboursTask() private {
        Plan memory plan = _plan();
        plan.user = neighbour;
        _create(plan);
    }

    function _forceClose() private {
        _reclaim(SESSION);
        _wait(GRACE);
        _reclaim(SESSION);
    }

    function _assertRefundHeld() private {
        _assertBooks(0, SESSION_PRICE);
        _expect(IVault.RefundHeldByChannel.selector, abi.encode(_channelId(SESSION)));
        _reclaim(SESSION);
    }

    function _assertCreditedOnce(uint256 spent) private {
        _expect(IVault.LineNotInChannel.selector, abi.encode(SESSION, LineStatus.Used));
        _reclaim(SESSION);
        _assertLine(SESSION, LineStatus.Used, spent);
        _assertTask(spent, 0);
        _assertUsersCanLeave(spent);
    }
}
