// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IVault, Kind, LineStatus} from "../../src/interfaces/IVault.sol";
import {Authorization, Budget, DIRECT, RELAY, SESSION, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice Direct and relay lines, and that each kind has one route.
contract VaultPaymentsTest is Budget {
    function setUp() public {
        _openVault(_deployUsdc());
        _create(_plan());
    }

    function testFuzz_aLineIsPaidOnceAndTheRestOfItsPriceWaitsForTheEnd(uint256 seed) public {
        uint256 amount = 1 + seed % DIRECT_PRICE;
        vm.expectEmit(address(vault));
        emit IVault.Paid(id, user, seller, DIRECT, amount);
        _release(DIRECT, amount);
        _expect(IVault.LineUsed.selector, abi.encode(id, DIRECT));
        _release(DIRECT, 1);
        _assertHolds(seller, int256(amount));
        _assertLine(DIRECT, LineStatus.Used, amount);
        _assertBooks(amount, COST - amount);
        _complete();
        _assertUsersCanLeave(amount);
    }

    function test_aPaymentIsFromOneUnitToThePrice() public {
        vm.expectRevert(IVault.ZeroAmount.selector);
        _release(DIRECT, 0);
        _expect(IVault.AmountOverPrice.selector, abi.encode(DIRECT_PRICE + 1, DIRECT_PRICE));
        _release(DIRECT, DIRECT_PRICE + 1);
        _expect(IVault.AmountOverPrice.selector, abi.encode(2 ** 128 + 1, RELAY_PRICE));
        _release(RELAY, 2 ** 128 + 1);
    }

    function test_onlyTheOrchestratorMovesATasksMoney() public {
        _release(RELAY, 1);
        address[3] memory callers = [user, seller, stranger];
        for (uint256 i = 0; i < callers.length; ++i) {
            _expectRefusalOf(callers[i]);
            vault.releasePayment(id, DIRECT, 1);
            _expectRefusalOf(callers[i]);
            vault.openChannel(id, SESSION);
            _expectRefusalOf(callers[i]);
            vault.returnPayment(id, RELAY, 1);
            _expectRefusalOf(callers[i]);
            vault.completeTask(id);
        }
    }

    function test_thereIsNoLineAfterTheLast() public {
        _expect(IVault.NoSuchLine.selector, abi.encode(4, 4));
        _release(4, 1);
        _expect(IVault.NoSuchLine.selector, abi.encode(4, 4));
        _openChannel(4);
        _expect(IVault.NoSuchLine.selector, abi.encode(4, 4));
        _return(4, 1);
        _complete();
        _expect(IVault.NoSuchLine.selector, abi.encode(4, 4));
        _reclaim(4);
    }

    function test_eachKindHasOneRoute() public {
        for (uint256 line = DIRECT; line <= RELAY; ++line) {
            if (line == X402 || line == SESSION) {
                _expect(IVault.WrongKind.selector, abi.encode(line, Kind(line)));
                _release(line, 1);
            }
            if (line != SESSION) {
                _expect(IVault.WrongKind.selector, abi.encode(line, Kind(line)));
                _openChannel(line);
            }
            if (line != X402) {
                Authorization memory terms = _authorization(line, _plan().lines[line].price);
                terms.to = _plan().lines[line].payee;
                vm.expectRevert(bytes("FiatTokenV2: invalid signature"));
                _redeem(terms);
            }
        }
    }

    function test_aBlockedPayeeLeavesItsLineUnused() public {
        _block(seller);
        vm.expectRevert(bytes("Blacklistable: account is blacklisted"));
        _release(DIRECT, 1);
        _assertLine(DIRECT, LineStatus.Unused, 0);
        _complete();
        _assertUsersCanLeave(0);
    }

    function test_aRelayGivesBackWhatItDidNotPassOn() public {
        _release(RELAY, RELAY_PRICE);
        _assertHolds(orchestrator, 800);
        _approveVault(orchestrator);
        vm.expectEmit(address(vault));
        emit IVault.PaymentReturned(id, user, RELAY, 300);
        _return(RELAY, 300);
        _assertBooks(500, COST - RELAY_PRICE);
        _assertTask(500, COST - RELAY_PRICE);
        _cancel();
        _return(RELAY, 500);
        _assertTask(0, 0);
        _assertHolds(orchestrator, 0);
        _assertUsersCanLeave(0);
    }

    function test_aReturnDoesNotReopenTheLine() public {
        _release(RELAY, 5);
        _approveVault(orchestrator);
        _return(RELAY, 5);
        _assertLine(RELAY, LineStatus.Used, 0);
        _expect(IVault.LineUsed.selector, abi.encode(id, RELAY));
        _release(RELAY, 5);
    }

    function test_aReturnIsOfWhatARelayLinePaid() public {
        _mint(orchestrator, 100);
        _expect(IVault.ReturnOverPaid.selector, abi.encode(1, 0));
        _return(RELAY, 1);
        _release(RELAY, 5);
        _return(RELAY, 2);
        _expect(IVault.ReturnOverPaid.selector, abi.encode(4, 3));
        _return(RELAY, 4);
        vm.expectRevert(IVault.ZeroAmount.selector);
        _return(RELAY, 0);
        _release(DIRECT, 5);
        _expect(IVault.WrongKind.selector, abi.encode(DIRECT, Kind.Direct));
        _return(DIRECT, 5);
    }

    function test_aReturnMustBringTheMoney() public {
        _release(RELAY, 5);
        vm.expectRevert(bytes("ERC20: transfer amount exceeds allowance"));
        _return(RELAY, 5);
    }

    function _expectRefusalOf(address caller) private {
        _expect(IVault.NotOrchestrator.selector, abi.encode(caller, orchestrator));
        vm.prank(caller);
    }
}
