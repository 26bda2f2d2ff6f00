// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {TestDollar} from "../../src/TestDollar.sol";
import {Account, IVault, Kind, Line, LineInfo, LineStatus, Plan, TaskInfo} from "../../src/interfaces/IVault.sol";
import {IDeployedChannel} from "./Session.sol";
import {Usdc} from "./Usdc.sol";
import {vm} from "./Vm.sol";

// The lines of the usual plan. Each has the index of its kind.
uint256 constant DIRECT = 0;
uint256 constant X402 = 1;
uint256 constant SESSION = 2;
uint256 constant RELAY = 3;

/// @notice An EIP-3009 transfer from the vault, and the line that its envelope names.
struct Authorization {
    bytes32 taskId;
    uint256 line;
    address signer;
    address to;
    uint256 value;
    uint256 validAfter;
    uint256 validBefore;
    bytes32 nonce;
}

/// @notice A vault with two funded users, and one task in hand: `id`. The second user's money is there to be stolen.
/// @dev A helper named for a call makes just that call, so it can follow `expectRevert`. Ids and digests are worked
/// out here, and never asked of the contract under test.
abstract contract Budget is Usdc {
    uint128 internal constant FUNDS = 10_000;
    uint128 internal constant DIRECT_PRICE = 100;
    uint128 internal constant X402_PRICE = 200;
    uint128 internal constant SESSION_PRICE = 400;
    uint128 internal constant RELAY_PRICE = 800;
    uint128 internal constant COST = 1500;
    uint64 internal constant START = 1_800_000_000;
    uint256 internal constant GRACE = 15 minutes;
    bytes32 internal constant NONCE = keccak256("nonce");
    bytes32 internal constant TRANSFER_TYPEHASH = keccak256(
        "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
    );
    bytes32 internal constant RECEIVE_TYPEHASH = keccak256(
        "ReceiveWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
    );

    IVault internal vault;
    IDeployedChannel internal channel;
    address internal user;
    address internal neighbour;
    address internal orchestrator;
    address internal seller;
    address internal stranger;
    bytes32 internal id;

    function _openVault(address token_) internal {
        vm.warp(START);
        token = TestDollar(token_);
        channel = IDeployedChannel(vm.deployCode("Channel.sol:Channel", abi.encode(token_)));
        vault = _deployVault();
        (orchestrator, seller, stranger) = (_account("orchestrator"), _account("seller"), _account("stranger"));
        (user, neighbour) = (_account("user"), _account("neighbour"));
        _join(user);
        _join(neighbour);
    }

    function _deployVault() internal returns (IVault) {
        return IVault(vm.deployCode("Vault.sol:Vault", abi.encode(token, channel)));
    }

    function _join(address account) internal {
        _mint(account, FUNDS);
        _deposit(account, FUNDS);
        _register(account, orchestrator);
    }

    function _mint(address account, uint256 amount) internal {
        _govern(abi.encodeCall(token.mint, (account, amount)));
        _approveVault(account);
    }

    function _approveVault(address account) internal {
        _sendToToken(account, abi.encodeCall(token.approve, (address(vault), type(uint256).max)));
    }

    function _deposit(address account, uint256 amount) internal {
        vm.prank(account);
        vault.deposit(amount);
    }

    function _withdraw(address account, uint256 amount) internal {
        vm.prank(account);
        vault.withdraw(amount);
    }

    function _register(address account, address chosen) internal {
        vm.prank(account);
        vault.registerOrchestrator(chosen);
    }

    function _create(Plan memory plan) internal returns (bytes32) {
        return _createWith(plan, _approval(plan));
    }

    function _createWith(Plan memory plan, bytes memory signature) internal returns (bytes32) {
        id = _idOf(plan);
        vm.prank(plan.orchestrator);
        return vault.createTask(plan, signature);
    }

    function _release(uint256 line, uint256 amount) internal {
        vm.prank(orchestrator);
        vault.releasePayment(id, line, amount);
    }

    function _return(uint256 line, uint256 amount) internal {
        vm.prank(orchestrator);
        vault.returnPayment(id, line, amount);
    }

    function _redeem(Authorization memory terms) internal {
        _redeemWith(terms, _envelope(terms, _transferDigest(TRANSFER_TYPEHASH, terms)));
    }

    function _redeemWith(Authorization memory terms, bytes memory signature) internal {
        token.transferWithAuthorization(
            address(vault), terms.to, terms.value, terms.validAfter, terms.validBefore, terms.nonce, signature
        );
    }

    function _openChannel(uint256 line) internal returns (bytes32) {
        vm.prank(orchestrator);
        return vault.openChannel(id, line);
    }

    function _settle(uint256 line, uint128 amount) internal {
        bytes memory voucher = _sign(orchestrator, _voucherDigest(_channelId(line), amount));
        vm.prank(seller);
        channel.settle(_channelId(line), amount, voucher);
    }

    function _close(uint256 line, uint128 amount) internal {
        bytes memory voucher = _sign(orchestrator, _voucherDigest(_channelId(line), amount));
        vm.prank(seller);
        channel.close(_channelId(line), amount, voucher);
    }

    /// @dev From the stranger's own money.
    function _topUp(uint256 line, uint128 amount) internal {
        _mint(stranger, amount);
        bytes32 salt = bytes32(uint256(channel.getChannel(_channelId(line)).deposit));
        bytes32 nonce = keccak256(abi.encode(_channelId(line), amount, stranger, salt));
        bytes32 message = keccak256(abi.encode(RECEIVE_TYPEHASH, stranger, channel, amount, 0, 2 * START, nonce));
        bytes memory signature = _sign(stranger, _tokenDigest(message));
        channel.topUpWithAuthorization(_channelId(line), amount, stranger, salt, 0, 2 * START, nonce, signature);
    }

    function _reclaim(uint256 line) internal {
        vm.prank(stranger);
        vault.reclaimChannel(id, line);
    }

    function _complete() internal {
        vm.prank(orchestrator);
        vault.completeTask(id);
    }

    function _cancel() internal {
        vm.prank(user);
        vault.cancelTask(id);
    }

    function _forceComplete() internal {
        vm.prank(stranger);
        vault.forceCompleteStaleTask(id);
    }

    function _wait(uint256 seconds_) internal {
        vm.warp(block.timestamp + seconds_);
    }

    /// @dev For an error whose arguments are given as `abi.encode(...)`.
    function _expect(bytes4 selector, bytes memory arguments) internal {
        vm.expectRevert(bytes.concat(selector, arguments));
    }

    function _plan() internal view returns (Plan memory) {
        Line[] memory lines = new Line[](4);
        lines[DIRECT] = Line(seller, DIRECT_PRICE, Kind.Direct);
        lines[X402] = Line(seller, X402_PRICE, Kind.X402);
        lines[SESSION] = Line(seller, SESSION_PRICE, Kind.Session);
        lines[RELAY] = Line(orchestrator, RELAY_PRICE, Kind.Relay);
        return _planOf(lines);
    }

    function _planOf(uint256 count, uint128 price, Kind kind) internal view returns (Plan memory) {
        Line[] memory lines = new Line[](count);
        for (uint256 i = 0; i < count; ++i) {
            lines[i] = Line(seller, price, kind);
        }
        return _planOf(lines);
    }

    function _planOf(Line[] memory lines) internal view returns (Plan memory) {
        return Plan(keccak256("plan"), user, orchestrator, NONCE, uint64(block.timestamp + 1 hours), 0, lines);
    }

    function _approval(Plan memory plan) internal view returns (bytes memory) {
        return _sign(plan.user, _planDigest(plan));
    }

    function _planDigest(Plan memory plan) internal view returns (bytes32) {
        string memory lineType = "Line(address payee,uint128 price,uint8 kind)";
        bytes memory lines;
        for (uint256 i = 0; i < plan.lines.length; ++i) {
            Line memory line = plan.lines[i];
            lines = bytes.concat(
                lines, keccak256(abi.encode(keccak256(bytes(lineType)), line.payee, line.price, line.kind))
            );
        }
        bytes32 typeHash = keccak256(
            abi.encodePacked(
                "Plan(bytes32 planHash,address user,address orchestrator,bytes32 nonce,uint64 deadline,uint32 staleAfter,Line[] lines)",
                lineType
            )
        );
        bytes memory head = abi.encode(typeHash, plan.planHash, plan.user, plan.orchestrator, plan.nonce);
        bytes memory tail = abi.encode(plan.deadline, plan.staleAfter, keccak256(lines));
        return _digest("Tallyrod Vault", "1", address(vault), keccak256(bytes.concat(head, tail)));
    }

    function _authorization(uint256 line, uint256 value) internal view returns (Authorization memory) {
        return Authorization(id, line, orchestrator, seller, value, START - 1, 2 * START, _lineNonce(line));
    }

    function _transferDigest(bytes32 typeHash, Authorization memory terms) internal view returns (bytes32) {
        return _tokenDigest(
            keccak256(
                abi.encode(typeHash, vault, terms.to, terms.value, terms.validAfter, terms.validBefore, terms.nonce)
            )
        );
    }

    function _permitDigest(address spender, uint256 value) internal view returns (bytes32) {
        bytes32 typeHash =
            keccak256("Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)");
        return _tokenDigest(keccak256(abi.encode(typeHash, vault, spender, value, 0, 2 * START)));
    }

    function _cancellationDigest(bytes32 nonce) internal view returns (bytes32) {
        bytes32 typeHash = keccak256("CancelAuthorization(address authorizer,bytes32 nonce)");
        return _tokenDigest(keccak256(abi.encode(typeHash, vault, nonce)));
    }

    function _tokenDigest(bytes32 message) internal view returns (bytes32) {
        return _digest("USD Coin", "2", address(token), message);
    }

    function _voucherDigest(bytes32 channelId, uint128 amount) internal view returns (bytes32) {
        bytes32 typeHash = keccak256("Voucher(bytes32 channelId,uint128 cumulativeAmount)");
        return _digest("EVM Payment Channel", "1", address(channel), keccak256(abi.encode(typeHash, channelId, amount)));
    }

    function _envelope(Authorization memory terms, bytes32 digest) internal view returns (bytes memory) {
        return abi.encode(terms.taskId, terms.line, terms.validAfter, terms.validBefore, _sign(terms.signer, digest));
    }

    function _lineNonce(uint256 line) internal view returns (bytes32) {
        return keccak256(abi.encode(id, line));
    }

    function _channelId(uint256 line) internal view returns (bytes32) {
        return keccak256(abi.encode(vault, seller, token, _lineNonce(line), orchestrator, channel, block.chainid));
    }

    function _task() internal view returns (TaskInfo memory task) {
        (task,) = vault.getTask(id);
    }

    /// @dev The user's stored totals, if it has withdrawn nothing.
    function _assertBooks(uint256 spent, uint256 locked) internal view {
        Account memory account = vault.getAccount(user);
        vm.assertEq(account.totalSpent, spent, "the total spent");
        vm.assertEq(account.locked, locked, "what is locked");
        vm.assertEq(account.balance, FUNDS - spent, "the account's balance");
    }

    function _assertTask(uint256 spent, uint256 held) internal view {
        TaskInfo memory task = _task();
        vm.assertEq(task.spent, spent, "what the task has spent");
        vm.assertEq(task.held, held, "what the task holds");
    }

    function _assertLine(uint256 line, LineStatus status, uint256 spent) internal view {
        (, LineInfo[] memory lines) = vault.getTask(id);
        vm.assertEq(uint256(lines[line].status), uint256(status), "the line's status");
        vm.assertEq(lines[line].spent, spent, "what the line has spent");
    }

    /// @dev Both users take out all that should be theirs, which must empty the vault.
    function _assertUsersCanLeave(uint256 spent) internal {
        _assertBooks(spent, 0);
        vm.assertEq(vault.unsettledTasks(user).length, 0, "the count of unsettled tasks");
        _withdraw(user, FUNDS - spent);
        _withdraw(neighbour, FUNDS);
        _assertHolds(address(vault), 0);
    }

    function _idOf(Plan memory plan) internal pure returns (bytes32) {
        return keccak256(abi.encode(plan.user, plan.nonce));
    }
}
