// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Account, Kind, Line, LineInfo, LineStatus, Plan, TaskStatus} from "../../src/interfaces/IVault.sol";
import {Authorization, Budget} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice Three users who sign plans, and an orchestrator that is in league with every seller. It makes any call on any
/// line, whatever the line's kind, amount or state, and replays and alters plans. What the vault refuses is ignored.
/// @dev Each line has a payee of its own, so that a token balance says what that line has paid.
contract HostileOrchestrator is Budget {
    enum Move {
        Create,
        Replay,
        Alter,
        Release,
        Return,
        Redeem,
        Forge,
        Open,
        Settle,
        Close,
        Reclaim,
        Complete,
        Cancel,
        Force,
        Withdraw
    }

    struct Approved {
        bytes plan;
        bytes signature;
        uint256[4] relayed;
    }

    address[3] private users;
    Approved[] private approved;
    uint256 private entropy;

    /// @notice A bit for each move that has gone through.
    uint256 public made;

    function open() external {
        _openVault(_deployUsdc());
        users = [user, neighbour, _account("third")];
        _join(users[2]);
        _approveVault(orchestrator);
    }

    function step(uint256 seed) external {
        entropy = uint256(keccak256(abi.encode(entropy, seed)));
        if (_roll(8) == 0) _wait(_roll(20 minutes));
        Move move = approved.length == 0 ? Move.Create : Move(_roll(uint256(type(Move).max) + 1));
        // An ending is rarer than a payment, or few tasks would live to pay.
        if (move >= Move.Complete && _roll(2) == 0) move = Move(uint256(Move.Release) + _roll(7));
        if (move == Move.Create) _signPlan();

        uint256 index = approved.length - 1 - (move == Move.Create ? 0 : _roll(_least(approved.length, 4)));
        Plan memory plan = _take(index);
        uint256 line = _roll(plan.lines.length);
        uint256 before = token.balanceOf(orchestrator);
        try this.make(move, plan, approved[index].signature, line) {
            made |= 2 ** uint256(move);
        } catch {
            return;
        }
        approved[index].relayed[line] = approved[index].relayed[line] + token.balanceOf(orchestrator) - before;
    }

    /// @dev External so that `step` can catch its revert.
    function make(Move move, Plan calldata plan, bytes calldata signature, uint256 line) external {
        seller = plan.lines[line].payee;
        uint128 price = plan.lines[line].price;
        uint128 amount = _roll(2) == 0 ? price : uint128(1 + _roll(2 * price));
        if (move == Move.Alter) _createWith(_alter(plan, line), signature);
        else if (move < Move.Alter) _createWith(plan, signature);
        else if (move <= Move.Forge) _pay(move, line, amount);
        else if (move <= Move.Reclaim) _useChannel(move, line, amount);
        else _leave(move, amount);
    }

    function assertNobodyGetsMoreThanItsLines() external view {
        uint256 paid = 0;
        for (uint256 i = 0; i < approved.length; ++i) {
            Plan memory plan = abi.decode(approved[i].plan, (Plan));
            for (uint256 line = 0; line < plan.lines.length; ++line) {
                uint256 got = _paidOn(i, plan, line);
                vm.assertTrue(got <= plan.lines[line].price, "a line has paid no more than its price");
                vm.assertTrue(plan.lines[line].kind == Kind.Relay || approved[i].relayed[line] == 0, "only a relay");
                paid += got;
            }
        }
        uint256 kept = token.balanceOf(address(vault)) + token.balanceOf(address(channel));
        for (uint256 i = 0; i < users.length; ++i) {
            kept += token.balanceOf(users[i]);
        }
        vm.assertEq(kept + paid, users.length * FUNDS, "what users and their approved payees have");
    }

    function assertCoversEveryFreeBalance() external view {
        uint256 free = 0;
        for (uint256 i = 0; i < users.length; ++i) {
            Account memory account = vault.getAccount(users[i]);
            free += account.balance - account.locked;
        }
        vm.assertTrue(token.balanceOf(address(vault)) >= free, "the vault holds every free balance");
    }

    /// @dev With no help from the orchestrator or a seller.
    function assertEveryUserCanLeaveWithTheRest() external {
        uint256 snapshot = vm.snapshotState();
        uint256[3] memory spent;
        _wait(1 hours);
        for (uint256 i = 0; i < approved.length; ++i) {
            Plan memory plan = _take(i);
            _recover();
            for (uint256 line = 0; line < plan.lines.length; ++line) {
                spent[uint256(plan.planHash)] += _paidOn(i, plan, line);
            }
        }
        for (uint256 i = 0; i < users.length; ++i) {
            Account memory account = vault.getAccount(users[i]);
            vm.assertEq(account.totalSpent, spent[i], "the total spent");
            vm.assertEq(account.activeTasks + vault.unsettledTasks(users[i]).length, 0, "the count of tasks");
            if (account.balance != 0) _withdraw(users[i], account.balance);
            vm.assertEq(token.balanceOf(users[i]), FUNDS - spent[i], "what a user leaves with");
        }
        _assertHolds(address(vault), 0);
        vm.revertToState(snapshot);
    }

    /// @dev A plan's hash is the index of its user.
    function _signPlan() private {
        Line[] memory lines = new Line[](1 + _roll(4));
        for (uint256 i = 0; i < lines.length; ++i) {
            Kind kind = Kind(_roll(4));
            address payee = address(uint160(uint256(keccak256(abi.encode(approved.length, i)))));
            lines[i] = Line(kind == Kind.Relay ? orchestrator : payee, uint128(1 + _roll(FUNDS / 8)), kind);
        }
        Plan memory plan = _planOf(lines);
        plan.planHash = bytes32(_roll(users.length));
        (plan.user, plan.nonce) = (users[uint256(plan.planHash)], bytes32(approved.length));
        Approved storage added = approved.push();
        (added.plan, added.signature) = (abi.encode(plan), _approval(plan));
    }

    function _take(uint256 index) private returns (Plan memory plan) {
        plan = abi.decode(approved[index].plan, (Plan));
        (id, user) = (_idOf(plan), plan.user);
    }

    function _alter(Plan memory plan, uint256 line) private returns (Plan memory) {
        plan.nonce = bytes32(entropy);
        if (_roll(2) == 0) plan.lines[line] = Line(orchestrator, plan.lines[line].price, Kind.Relay);
        if (_roll(2) == 0) plan.user = users[_roll(users.length)];
        return plan;
    }

    function _pay(Move move, uint256 line, uint128 amount) private {
        if (move == Move.Release) return _release(line, amount);
        if (move == Move.Return) return _return(line, amount / 2 + 1);
        Authorization memory terms = _authorization(line, amount);
        terms.validBefore += _roll(100);
        if (move == Move.Forge) {
            if (_roll(2) == 0) terms.to = stranger;
            else terms.nonce = bytes32(entropy);
        }
        _redeem(terms);
    }

    function _useChannel(Move move, uint256 line, uint128 amount) private {
        if (move == Move.Open) _openChannel(line);
        else if (move == Move.Settle) _settle(line, amount / 2 + 1);
        else if (move == Move.Close) _close(line, amount);
        else _reclaim(line);
    }

    function _leave(Move move, uint128 amount) private {
        if (move == Move.Complete) _complete();
        else if (move == Move.Cancel) _cancel();
        else if (move == Move.Force) _forceComplete();
        else _withdraw(user, _roll(2) == 0 ? amount : vault.getAccount(user).balance);
    }

    function _recover() private {
        if (_task().status == TaskStatus.Open) _forceComplete();
        for (uint256 round = 0; round < 2; ++round) {
            (, LineInfo[] memory lines) = vault.getTask(id);
            _wait(GRACE + 1);
            for (uint256 line = 0; line < lines.length; ++line) {
                if (lines[line].status == LineStatus.InChannel) _reclaim(line);
            }
        }
    }

    function _roll(uint256 sides) private returns (uint256) {
        entropy = uint256(keccak256(abi.encode(entropy)));
        return entropy % sides;
    }

    function _paidOn(uint256 index, Plan memory plan, uint256 line) private view returns (uint256) {
        Line memory terms = plan.lines[line];
        return terms.kind == Kind.Relay ? approved[index].relayed[line] : token.balanceOf(terms.payee);
    }

    function _least(uint256 left, uint256 right) private pure returns (uint256) {
        return left < right ? left : right;
    }
}
