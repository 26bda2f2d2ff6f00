// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Account, IVault, Kind, Plan} from "../../src/interfaces/IVault.sol";
import {Budget, DIRECT, RELAY, SESSION, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice Deposits, withdrawals and an account's totals.
contract VaultBalancesTest is Budget {
    function setUp() public {
        _openVault(_deployUsdc());
    }

    function test_aVaultNeedsAChannelContractOfItsOwnToken() public {
        bytes memory code = bytes.concat(vm.getCode("Vault.sol:Vault"), abi.encode(_deployTestDollar(), channel));
        bytes memory refusal = new bytes(36);
        assembly ("memory-safe") {
            pop(create(0, add(code, 0x20), mload(code)))
            returndatacopy(add(refusal, 0x20), 0, 36)
        }
        vm.assertEq(refusal, abi.encodeWithSelector(IVault.ChannelHasOtherToken.selector, token), "the refusal");
    }

    function test_theVaultFitsTheLimitOnCodeSize() public view {
        vm.assertTrue(address(vault).code.length <= 24_576, "it fits EIP-170");
    }

    function test_moneyGoesInAndComesOut() public {
        _mint(user, 70);
        vm.expectEmit(address(vault));
        emit IVault.Deposited(user, 70);
        _deposit(user, 70);
        vm.expectEmit(address(vault));
        emit IVault.Withdrawn(user, 30);
        _withdraw(user, 30);
        _assertHolds(user, 30);
        _assertHolds(address(vault), 20_040);
        _assertAccount(user, Account(FUNDS + 40, 0, FUNDS + 70, 0, 0, orchestrator));
    }

    function test_zeroIsNoAmount() public {
        vm.expectRevert(IVault.ZeroAmount.selector);
        _deposit(user, 0);
        vm.expectRevert(IVault.ZeroAmount.selector);
        _withdraw(user, 0);
    }

    function test_aDepositComesOnlyFromTheCaller() public {
        _mint(user, 70);
        vm.expectRevert(bytes("ERC20: transfer amount exceeds allowance"));
        _deposit(stranger, 70);
    }

    function test_depositsStopBeforeATotalCouldOverflow() public {
        uint256 most = type(uint128).max - FUNDS;
        _mint(user, most + 1);
        _withdraw(user, FUNDS);
        _expect(IVault.DepositOverflow.selector, abi.encode(most + 1, most));
        _deposit(user, most + 1);
        _deposit(user, most);
        _create(_planOf(1, uint128(most), Kind.Direct));
        _release(0, most);
        _complete();
        _assertAccount(user, Account(0, 0, type(uint128).max, uint128(most), 0, orchestrator));
    }

    function test_nobodyWithdrawsAnothersMoney() public {
        _expect(IVault.InsufficientFreeBalance.selector, abi.encode(1, 0));
        _withdraw(orchestrator, 1);
        _expect(IVault.InsufficientFreeBalance.selector, abi.encode(2 ** 128 + 1, FUNDS));
        _withdraw(user, 2 ** 128 + 1);
    }

    function test_lockedMoneyCannotBeWithdrawn() public {
        _create(_plan());
        _expect(IVault.InsufficientFreeBalance.selector, abi.encode(FUNDS - COST + 1, FUNDS - COST));
        _withdraw(user, FUNDS - COST + 1);
        _withdraw(user, FUNDS - COST);
        _cancel();
        _withdraw(user, COST);
        _assertHolds(user, 10_000);
    }

    function test_theTotalsFollowATaskThatUsesEveryRoute() public {
        _create(_plan());
        _assertAccount(user, Account(FUNDS, COST, FUNDS, 0, 1, orchestrator));
        _release(DIRECT, 90);
        _release(RELAY, 700);
        _redeem(_authorization(X402, X402_PRICE));
        _openChannel(SESSION);
        _close(SESSION, 5);
        _assertAccount(user, Account(FUNDS - 790, COST - 790, FUNDS, 790, 1, orchestrator));
        _assertTask(995, COST - 995);
        _complete();
        _assertAccount(user, Account(FUNDS - 995, 0, FUNDS, 995, 0, orchestrator));
        _assertAccount(neighbour, Account(FUNDS, 0, FUNDS, 0, 0, orchestrator));
        _assertTask(995, 0);
        _assertHolds(seller, 295);
        _assertHolds(orchestrator, 700);
        _assertUsersCanLeave(995);
    }

    function test_severalTasksRunAtOnceAndEndInAnyOrder() public {
        bytes32[] memory ids = new bytes32[](3);
        Plan memory plan = _plan();
        for (uint256 i = 0; i < ids.length; ++i) {
            plan.nonce = bytes32(i);
            ids[i] = _create(plan);
            _release(DIRECT, 10 ** i);
        }
        _assertAccount(user, Account(FUNDS - 111, 3 * COST - 111, FUNDS, 111, 3, orchestrator));
        vm.assertEq(abi.encode(vault.unsettledTasks(user)), abi.encode(ids), "the unsettled tasks");

        id = ids[0];
        _cancel();
        _assertAccount(user, Account(FUNDS - 111, 2 * COST - 110, FUNDS, 111, 2, orchestrator));
        id = ids[2];
        _complete();
        vm.assertEq(abi.encodePacked(vault.unsettledTasks(user)), abi.encode(ids[1]), "the unsettled tasks");
        id = ids[1];
        _assertTask(10, COST - 10);
        _complete();
        _assertUsersCanLeave(111);
    }

    function test_moneyIsLockedForOneTaskOnly() public {
        _create(_plan());
        Plan memory plan = _planOf(1, FUNDS - COST + 1, Kind.Direct);
        plan.nonce = 0;
        _expect(IVault.InsufficientFreeBalance.selector, abi.encode(FUNDS - COST + 1, FUNDS - COST));
        _create(plan);
        --plan.lines[0].price;
        _create(plan);
        _assertBooks(0, FUNDS);
    }

    function _assertAccount(address owner, Account memory expected) private view {
        vm.assertEq(abi.encode(vault.getAccount(owner)), abi.encode(expected), "the account");
    }
}
