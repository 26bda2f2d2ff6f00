// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";

import {Custody} from "./Custody.sol";
import {Envelope, EnvelopeLib} from "./EnvelopeLib.sol";
import {ChannelState, IChannel} from "./interfaces/IChannel.sol";
import {IERC3009State} from "./interfaces/IERC3009.sol";
import {Account, IVault, Kind, Line, LineInfo, LineStatus, Plan, TaskInfo, TaskStatus} from "./interfaces/IVault.sol";
import {PlanLib} from "./PlanLib.sol";
import {SignatureLib} from "./SignatureLib.sol";

/// @title Tallyrod's vault
/// @notice `IVault` documents each call. The token may block addresses, pause, or return nothing from `transfer`. One
/// that takes a fee on the way in is refused. One that rebases, or starts to take a fee later, is not supported.
/// @dev All users' money is one token balance, and x402 payments leave it without a call that can write. So a line has
/// one route, and its price stays locked for as long as that route is open.
contract Vault is IVault, EIP712, ReentrancyGuardTransient {
    using SafeERC20 for IERC20;

    /// @dev Kept for ever, which is what makes a plan's nonce single-use.
    struct Task {
        address user;
        uint64 createdAt;
        TaskStatus status;
        uint8 lineCount;
        uint8 linesInChannel;
        address orchestrator;
        uint64 staleAt;
        uint32 unsettledIndex;
        bytes32 planHash;
        uint128 planCost;
        uint128 locked; // this task's part of its user's `locked`
        mapping(uint256 line => LineRecord) lines;
    }

    /// @dev A `LineInfo` in two slots.
    struct LineRecord {
        address payee;
        Kind kind;
        LineStatus status;
        uint128 price;
        uint128 spent;
    }

    /// @notice Bounds the gas that it takes to end a task.
    uint256 public constant LINES_MAX = 64;
    uint256 public constant STALE_AFTER_MIN = 30 minutes;
    bytes4 private constant SIGNATURE_REFUSED = 0xffffffff;

    IERC20 public immutable token;
    IChannel public immutable channel;

    mapping(address user => Account) private _accounts;
    mapping(bytes32 taskId => Task) private _tasks;
    mapping(address user => bytes32[] taskIds) private _unsettled;

    constructor(IERC20 token_, IChannel channel_) EIP712("Tallyrod Vault", "1") {
        address channelToken = address(Custody(address(channel_)).token());
        require(channelToken == address(token_), ChannelHasOtherToken(channelToken));
        token = token_;
        channel = channel_;
    }

    /// @inheritdoc IVault
    function deposit(uint256 amount) external nonReentrant {
        Account storage account = _accounts[msg.sender];
        // No other total can pass this one, so none can overflow when a task ends.
        uint256 most = type(uint128).max - account.totalDeposited;
        require(amount <= most, DepositOverflow(amount, most));
        account.totalDeposited += uint128(amount);
        account.balance += uint128(amount);
        emit Deposited(msg.sender, amount);
        _pullFromCaller(amount);
    }

    /// @inheritdoc IVault
    function withdraw(uint256 amount) external nonReentrant {
        require(amount != 0, ZeroAmount());
        Account storage account = _accounts[msg.sender];
        account.balance -= _requireFree(account, amount);
        emit Withdrawn(msg.sender, amount);
        token.safeTransfer(msg.sender, amount);
    }

    /// @inheritdoc IVault
    function registerOrchestrator(address orchestrator) external nonReentrant {
        _accounts[msg.sender].orchestrator = orchestrator;
        emit OrchestratorRegistered(msg.sender, orchestrator);
    }

    /// @inheritdoc IVault
    function revokePlan(bytes32 nonce) external nonReentrant {
        (bytes32 taskId,) = _useNonce(msg.sender, nonce, TaskStatus.Cancelled);
        emit TaskEnded(taskId, msg.sender, TaskStatus.Cancelled);
    }

    /// @inheritdoc IVault
    function createTask(Plan calldata plan, bytes calldata signature) external nonReentrant returns (bytes32 taskId) {
        Task storage task;
        (taskId, task) = _useNonce(plan.user, plan.nonce, TaskStatus.Open);
        _requireApproved(plan, signature);

        Account storage account = _accounts[plan.user];
        uint128 cost = _requireFree(account, _storeLines(taskId, plan.lines));
        account.locked += cost;
        ++account.activeTasks;
        task.createdAt = uint64(block.timestamp);
        task.orchestrator = msg.sender;
        task.staleAt = uint64(block.timestamp + Math.max(plan.staleAfter, STALE_AFTER_MIN));
        task.planHash = plan.planHash;
        (task.planCost, task.locked) = (cost, cost);
        task.unsettledIndex = uint32(_unsettled[plan.user].length);
        _unsettled[plan.user].push(taskId);
        emit TaskCreated(taskId, plan.user, msg.sender, plan.planHash, cost);
    }

    /// @inheritdoc IVault
    function releasePayment(bytes32 taskId, uint256 line, uint256 amount) external nonReentrant {
        LineRecord storage record = _loadLine(_loadForOrchestrator(taskId), line);
        require(record.kind == Kind.Direct || record.kind == Kind.Relay, WrongKind(line, record.kind));
        require(record.status == LineStatus.Unused, LineUsed(taskId, line));
        require(amount != 0, ZeroAmount());
        require(amount <= record.price, AmountOverPrice(amount, record.price));
        _charge(taskId, line, uint128(amount));
        token.safeTransfer(record.payee, amount);
    }

    /// @inheritdoc IVault
    function returnPayment(bytes32 taskId, uint256 line, uint256 amount) external nonReentrant {
        Task storage task = _tasks[taskId];
        require(msg.sender == task.orchestrator, NotOrchestrator(msg.sender, task.orchestrator));
        LineRecord storage record = _loadLine(task, line);
        require(record.kind == Kind.Relay, WrongKind(line, record.kind));
        require(amount <= record.spent, ReturnOverPaid(amount, record.spent));
        Account storage account = _accounts[task.user];
        record.spent -= uint128(amount);
        account.totalSpent -= uint128(amount);
        account.balance += uint128(amount);
        emit PaymentReturned(taskId, task.user, line, amount);
        _pullFromCaller(amount);
    }

    /// @inheritdoc IVault
    function openChannel(bytes32 taskId, uint256 line) external nonReentrant returns (bytes32 channelId) {
        Task storage task = _loadForOrchestrator(taskId);
        LineRecord storage record = _loadLine(task, line);
        require(record.kind == Kind.Session, WrongKind(line, record.kind));
        require(record.status == LineStatus.Unused, LineUsed(taskId, line));
        record.status = LineStatus.InChannel;
        ++task.linesInChannel;
        token.forceApprove(address(channel), record.price);
        channelId = channel.open(record.payee, address(token), record.price, lineNonce(taskId, line), msg.sender);
        emit ChannelFunded(taskId, task.user, record.payee, line, channelId);
    }

    /// @inheritdoc IVault
    function reclaimChannel(bytes32 taskId, uint256 line) external nonReentrant {
        Task storage task = _tasks[taskId];
        require(task.status != TaskStatus.Open, TaskStillOpen(taskId));
        LineRecord storage record = _loadLine(task, line);
        require(record.status == LineStatus.InChannel, LineNotInChannel(line, record.status));

        bytes32 channelId = _channelId(taskId, line);
        ChannelState memory state = channel.getChannel(channelId);
        if (state.finalized) {
            require(_collectCredit(), RefundHeldByChannel(channelId));
        } else if (state.closeRequestedAt == 0) {
            return channel.requestClose(channelId);
        } else {
            channel.withdraw(channelId);
            if (!_collectCredit()) return;
        }
        _chargeSession(taskId, line, state);
        _refund(taskId, record.price - record.spent);
    }

    /// @inheritdoc IVault
    function completeTask(bytes32 taskId) external nonReentrant {
        _end(taskId, _loadForOrchestrator(taskId), TaskStatus.Completed);
    }

    /// @inheritdoc IVault
    function cancelTask(bytes32 taskId) external nonReentrant {
        Task storage task = _loadOpen(taskId);
        require(msg.sender == task.user, NotUser(msg.sender, task.user));
        _end(taskId, task, TaskStatus.Cancelled);
    }

    /// @inheritdoc IVault
    function forceCompleteStaleTask(bytes32 taskId) external nonReentrant {
        Task storage task = _loadOpen(taskId);
        require(block.timestamp >= task.staleAt, TaskNotStale(task.staleAt));
        _end(taskId, task, TaskStatus.Stale);
    }

    /// @inheritdoc IVault
    /// @dev The digest is matched before the orchestrator is asked, so one that is a contract, even one that asks this
    /// vault in turn, has a say only over its own lines. For the same reason the vault can sign no plan or voucher.
    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4) {
        (bool wellFormed, Envelope memory envelope, bytes calldata inner) = EnvelopeLib.tryDecode(signature);
        bool valid = wellFormed && _paysOpenLine(envelope, digest)
            && SignatureLib.isSigned(_tasks[envelope.taskId].orchestrator, digest, inner);
        return valid ? this.isValidSignature.selector : SIGNATURE_REFUSED;
    }

    /// @inheritdoc IVault
    function getAccount(address user) external view returns (Account memory) {
        return _accounts[user];
    }

    /// @inheritdoc IVault
    function getTask(bytes32 taskId) external view returns (TaskInfo memory task, LineInfo[] memory lines) {
        Task storage stored = _tasks[taskId];
        task = TaskInfo({
            user: stored.user,
            orchestrator: stored.orchestrator,
            planHash: stored.planHash,
            planCost: stored.planCost,
            spent: 0,
            held: stored.locked,
            createdAt: stored.createdAt,
            staleAt: stored.staleAt,
            status: stored.status
        });
        lines = new LineInfo[](stored.lineCount);
        for (uint256 i = 0; i < lines.length; ++i) {
            lines[i] = _liveLine(taskId, i);
            task.spent += lines[i].spent;
            task.held -= lines[i].spent - stored.lines[i].spent;
        }
    }

    /// @inheritdoc IVault
    function unsettledTasks(address user) external view returns (bytes32[] memory taskIds) {
        return _unsettled[user];
    }

    /// @inheritdoc IVault
    function computeTaskId(address user, bytes32 nonce) public pure returns (bytes32) {
        return keccak256(abi.encode(user, nonce));
    }

    /// @inheritdoc IVault
    function lineNonce(bytes32 taskId, uint256 line) public pure returns (bytes32) {
        return keccak256(abi.encode(taskId, line));
    }

    function _pullFromCaller(uint256 amount) private {
        require(amount != 0, ZeroAmount());
        uint256 before = token.balanceOf(address(this));
        token.safeTransferFrom(msg.sender, address(this), amount);
        uint256 received = token.balanceOf(address(this)) - before;
        require(received == amount, WrongAmountReceived(amount, received));
    }

    function _useNonce(address user, bytes32 nonce, TaskStatus status)
        private
        returns (bytes32 taskId, Task storage task)
    {
        taskId = computeTaskId(user, nonce);
        task = _tasks[taskId];
        require(task.status == TaskStatus.None, NonceUsed(user, nonce));
        (task.user, task.status) = (user, status);
    }

    /// @dev The caller must be the plan's orchestrator. A token without EIP-3009 reverts here on an x402 line, before
    /// anything is locked. Otherwise it would revert in `_end`, and the task could never be ended.
    function _storeLines(bytes32 taskId, Line[] calldata lines) private returns (uint256 cost) {
        Task storage task = _tasks[taskId];
        uint256 count = lines.length;
        require(count != 0 && count <= LINES_MAX, WrongLineCount(count, LINES_MAX));
        task.lineCount = uint8(count);
        for (uint256 i = 0; i < count; ++i) {
            (address payee, uint128 price, Kind kind) = (lines[i].payee, lines[i].price, lines[i].kind);
            require(price != 0, ZeroPrice(i));
            require(_canBePaid(payee), InvalidPayee(i, payee));
            require((kind == Kind.Relay) == (payee == msg.sender), RelayMismatch(i, kind, payee));
            require(kind != Kind.X402 || !_isRedeemed(taskId, i), LineUsed(taskId, i));
            task.lines[i] = LineRecord({payee: payee, kind: kind, status: LineStatus.Unused, price: price, spent: 0});
            cost += price;
        }
    }

    /// @dev The status changes first: from then on no x402 line can be paid, so what the token shows is final.
    function _end(bytes32 taskId, Task storage task, TaskStatus status) private {
        task.status = status;
        --_accounts[task.user].activeTasks;
        bool refundsAreHere = task.linesInChannel == 0 || _collectCredit();
        uint128 inChannels = 0;
        uint256 count = task.lineCount;
        for (uint256 i = 0; i < count; ++i) {
            LineRecord storage record = task.lines[i];
            if (record.status == LineStatus.InChannel) {
                ChannelState memory state = channel.getChannel(_channelId(taskId, i));
                if (state.finalized && refundsAreHere) _chargeSession(taskId, i, state);
                else inChannels += record.price;
            } else if (record.kind == Kind.X402 && _isRedeemed(taskId, i)) {
                _charge(taskId, i, record.price);
            }
        }
        _refund(taskId, task.locked - inChannels);
        emit TaskEnded(taskId, task.user, status);
    }

    /// @dev A refund that the token refused waits in the channel contract, in one credit for all the vault's channels.
    /// A user who was credited before it came in could withdraw other users' money.
    /// @return Whether every final channel's refund is now in the vault.
    function _collectCredit() private returns (bool) {
        Custody custody = Custody(address(channel));
        if (custody.credit(address(this)) == 0) return true;
        try custody.withdraw() {
            return true;
        } catch {
            return false;
        }
    }

    function _chargeSession(bytes32 taskId, uint256 line, ChannelState memory state) private {
        Task storage task = _tasks[taskId];
        --task.linesInChannel;
        _charge(taskId, line, _sessionCost(task.lines[line], state));
    }

    /// @dev Uses the line up, and takes `amount` out of what the task has locked.
    function _charge(bytes32 taskId, uint256 line, uint128 amount) private {
        Task storage task = _tasks[taskId];
        LineRecord storage record = task.lines[line];
        record.status = LineStatus.Used;
        if (amount == 0) return;
        Account storage account = _accounts[task.user];
        record.spent = amount;
        task.locked -= amount;
        account.locked -= amount;
        account.balance -= amount;
        account.totalSpent += amount;
        emit Paid(taskId, task.user, record.payee, line, amount);
    }

    /// @dev For a task that has ended, which is settled once it has no line in a channel.
    function _refund(bytes32 taskId, uint128 amount) private {
        Task storage task = _tasks[taskId];
        if (task.linesInChannel == 0) _dropFromUnsettled(task);
        if (amount == 0) return;
        task.locked -= amount;
        _accounts[task.user].locked -= amount;
        emit Refunded(taskId, task.user, amount);
    }

    function _dropFromUnsettled(Task storage task) private {
        bytes32[] storage taskIds = _unsettled[task.user];
        bytes32 last = taskIds[taskIds.length - 1];
        taskIds[task.unsettledIndex] = last;
        _tasks[last].unsettledIndex = task.unsettledIndex;
        taskIds.pop();
    }

    /// @dev The zero address can register no orchestrator, so it never reaches `isSigned`.
    function _requireApproved(Plan calldata plan, bytes calldata signature) private view {
        require(msg.sender == plan.orchestrator, NotOrchestrator(msg.sender, plan.orchestrator));
        address registered = _accounts[plan.user].orchestrator;
        require(msg.sender == registered, OrchestratorNotRegistered(msg.sender, registered));
        require(block.timestamp <= plan.deadline, PlanExpired(plan.deadline));
        bytes32 digest = _hashTypedDataV4(PlanLib.hash(plan));
        require(SignatureLib.isSigned(plan.user, digest, signature), InvalidPlanSignature(plan.user));
    }

    /// @return `amount`, which then fits the narrower type.
    function _requireFree(Account storage account, uint256 amount) private view returns (uint128) {
        uint256 free = account.balance - account.locked;
        require(amount <= free, InsufficientFreeBalance(amount, free));
        return uint128(amount);
    }

    function _canBePaid(address payee) private view returns (bool) {
        return payee != address(0) && payee != address(this) && payee != address(channel) && payee != address(token);
    }

    /// @dev A line that does not exist reads as `Direct`.
    function _paysOpenLine(Envelope memory envelope, bytes32 digest) private view returns (bool) {
        Task storage task = _tasks[envelope.taskId];
        LineRecord storage record = task.lines[envelope.line];
        if (task.status != TaskStatus.Open || record.kind != Kind.X402) return false;
        bytes32 nonce = lineNonce(envelope.taskId, envelope.line);
        return digest == EnvelopeLib.transferDigest(envelope, address(token), record.payee, record.price, nonce);
    }

    function _liveLine(bytes32 taskId, uint256 line) private view returns (LineInfo memory info) {
        LineRecord storage record = _tasks[taskId].lines[line];
        info = LineInfo(record.payee, record.price, record.kind, record.status, record.spent);
        if (info.status == LineStatus.InChannel) {
            info.spent = _sessionCost(record, channel.getChannel(_channelId(taskId, line)));
        } else if (info.kind == Kind.X402 && _isRedeemed(taskId, line)) {
            (info.status, info.spent) = (LineStatus.Used, info.price);
        }
    }

    /// @dev The token also says true of a cancelled authorization, but the vault signs no cancellation.
    function _isRedeemed(bytes32 taskId, uint256 line) private view returns (bool) {
        return IERC3009State(address(token)).authorizationState(address(this), lineNonce(taskId, line));
    }

    /// @dev Anyone can top a channel up with their own money, so more than the price may have been settled.
    function _sessionCost(LineRecord storage record, ChannelState memory state) private view returns (uint128) {
        return uint128(Math.min(state.settled, record.price));
    }

    function _channelId(bytes32 taskId, uint256 line) private view returns (bytes32) {
        Task storage task = _tasks[taskId];
        bytes32 salt = lineNonce(taskId, line);
        return channel.computeChannelId(address(this), task.lines[line].payee, address(token), salt, task.orchestrator);
    }

    function _loadForOrchestrator(bytes32 taskId) private view returns (Task storage task) {
        task = _loadOpen(taskId);
        require(msg.sender == task.orchestrator, NotOrchestrator(msg.sender, task.orchestrator));
    }

    function _loadOpen(bytes32 taskId) private view returns (Task storage task) {
        task = _tasks[taskId];
        require(task.status == TaskStatus.Open, TaskNotOpen(taskId, task.status));
    }

    function _loadLine(Task storage task, uint256 line) private view returns (LineRecord storage) {
        require(line < task.lineCount, NoSuchLine(line, task.lineCount));
        return task.lines[line];
    }
}
