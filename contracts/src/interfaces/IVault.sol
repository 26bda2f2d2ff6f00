// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

// The order of these fields is part of the ABI, and of what users sign.
// solhint-disable gas-struct-packing

/// @notice The one route by which a line can be paid.
enum Kind {
    Direct, // `releasePayment`, to the seller
    X402, // the token's `transferWithAuthorization`, which `isValidSignature` allows
    Session, // `openChannel`
    Relay // `releasePayment`, to the orchestrator, who is trusted to pass it on
}

struct Line {
    address payee;
    uint128 price;
    Kind kind;
}

/// @notice What a user signs, as EIP-712 data in the domain "Tallyrod Vault", version "1".
struct Plan {
    bytes32 planHash;
    address user;
    address orchestrator;
    bytes32 nonce;
    uint64 deadline; // the last second at which `createTask` takes it
    uint32 staleAfter; // seconds; less than `STALE_AFTER_MIN` counts as that
    Line[] lines;
}

enum TaskStatus {
    None,
    Open,
    Completed,
    Cancelled,
    Stale
}

enum LineStatus {
    Unused,
    InChannel, // until the vault has accounted for the channel's end
    Used
}

struct Account {
    uint128 balance; // with what is locked
    uint128 locked;
    uint128 totalDeposited;
    uint128 totalSpent;
    uint64 activeTasks;
    address orchestrator;
}

/// @dev What has been refunded is `planCost - spent - held`.
struct TaskInfo {
    address user;
    address orchestrator;
    bytes32 planHash;
    uint128 planCost;
    uint128 spent;
    uint128 held;
    uint64 createdAt;
    uint64 staleAt;
    TaskStatus status;
}

struct LineInfo {
    address payee;
    uint128 price;
    Kind kind;
    LineStatus status;
    uint128 spent;
}

/// @title Budgets that an orchestrator can spend only as their owners have signed
interface IVault {
    event Deposited(address indexed user, uint256 amount);
    event Withdrawn(address indexed user, uint256 amount);
    event OrchestratorRegistered(address indexed user, address indexed orchestrator);
    event TaskCreated(
        bytes32 indexed taskId, address indexed user, address indexed orchestrator, bytes32 planHash, uint256 planCost
    );
    /// @dev For an x402 line it comes when the task ends, and for a session when its channel is accounted for.
    /// Never for zero.
    event Paid(bytes32 indexed taskId, address indexed user, address indexed payee, uint256 line, uint256 amount);
    event ChannelFunded(
        bytes32 indexed taskId, address indexed user, address indexed payee, uint256 line, bytes32 channelId
    );
    event PaymentReturned(bytes32 indexed taskId, address indexed user, uint256 line, uint256 amount);
    /// @dev Unlocked and unspent. Never for zero.
    event Refunded(bytes32 indexed taskId, address indexed user, uint256 amount);
    event TaskEnded(bytes32 indexed taskId, address indexed user, TaskStatus status);

    error AmountOverPrice(uint256 amount, uint256 price);
    error ChannelHasOtherToken(address channelToken);
    error DepositOverflow(uint256 amount, uint256 most);
    error InsufficientFreeBalance(uint256 needed, uint256 free);
    error InvalidPayee(uint256 line, address payee);
    error InvalidPlanSignature(address user);
    error LineNotInChannel(uint256 line, LineStatus status);
    error LineUsed(bytes32 taskId, uint256 line);
    error NonceUsed(address user, bytes32 nonce);
    error NoSuchLine(uint256 line, uint256 lineCount);
    error NotOrchestrator(address caller, address orchestrator);
    error NotUser(address caller, address user);
    error OrchestratorNotRegistered(address orchestrator, address registered);
    error PlanExpired(uint64 deadline);
    /// @dev The channel is final, but the token will not yet let it pay the vault.
    error RefundHeldByChannel(bytes32 channelId);
    /// @dev A line is a relay if, and only if, its payee is the orchestrator.
    error RelayMismatch(uint256 line, Kind kind, address payee);
    error ReturnOverPaid(uint256 amount, uint256 paid);
    error TaskNotOpen(bytes32 taskId, TaskStatus status);
    error TaskNotStale(uint64 staleAt);
    error TaskStillOpen(bytes32 taskId);
    error WrongAmountReceived(uint256 expected, uint256 received);
    error WrongKind(uint256 line, Kind kind);
    error WrongLineCount(uint256 count, uint256 most);
    error ZeroAmount();
    error ZeroPrice(uint256 line);

    /// @notice Adds to the caller's balance from the caller's allowance. The vault never pulls from anyone else.
    function deposit(uint256 amount) external;

    /// @notice Pays the caller from what it has that is not locked.
    function withdraw(uint256 amount) external;

    /// @notice Names who may start the caller's plans, or nobody with zero. Running tasks keep their orchestrator.
    function registerOrchestrator(address orchestrator) external;

    /// @notice Burns one of the caller's unused nonces. Its task then reads as cancelled, with no lines and no cost.
    function revokePlan(bytes32 nonce) external;

    /// @notice The plan's orchestrator, who must be the user's registered one, locks the sum of the plan's prices.
    /// @param signature The user's, by its key or by ERC-1271.
    function createTask(Plan calldata plan, bytes calldata signature) external returns (bytes32 taskId);

    /// @notice The orchestrator pays a direct or relay line of an open task, once, for at most its price. The rest of
    /// the price stays locked until the task ends.
    function releasePayment(bytes32 taskId, uint256 line, uint256 amount) external;

    /// @notice The task's orchestrator gives back, from its allowance, up to what a relay line paid it, even after the
    /// task has ended. That goes to the user's free balance, and the line stays used.
    function returnPayment(bytes32 taskId, uint256 line, uint256 amount) external;

    /// @notice The orchestrator opens the channel of a session line of an open task, once. The deposit is the price,
    /// the salt is `lineNonce`, and the orchestrator signs the vouchers.
    function openChannel(bytes32 taskId, uint256 line) external returns (bytes32 channelId);

    /// @notice Anyone may take the next step to get back the deposit of an ended task's channel. The first call asks
    /// to close. One after the grace period, or once the channel is final, gives the user what was not settled.
    /// @dev Reverts with the channel's `CloseNotReady` in the grace period. If the token refuses the refund, the call
    /// that ends the channel leaves the line `InChannel`, and later ones revert with `RefundHeldByChannel`.
    function reclaimChannel(bytes32 taskId, uint256 line) external;

    /// @notice The orchestrator ends an open task. As at every ending, what is unspent is unlocked, except the deposit
    /// of a channel that is not final or whose refund the token refuses.
    function completeTask(bytes32 taskId) external;

    /// @notice The user ends an open task, at any time.
    function cancelTask(bytes32 taskId) external;

    /// @notice Anyone may end an open task from its `staleAt`.
    function forceCompleteStaleTask(bytes32 taskId) external;

    /// @notice ERC-1271. Accepts only the token's `TransferWithAuthorization` that pays an open task's x402 line its
    /// exact price under `lineNonce`, signed by the task's orchestrator. Anything else gives `0xffffffff`.
    /// @dev It is the token that refuses a repeat, and that checks the two times.
    /// @param signature `abi.encode(taskId, line, validAfter, validBefore, orchestratorSignature)`.
    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4);

    /// @notice The stored totals. An x402 payment enters them when its task ends, and a session when its channel is
    /// accounted for. Until then they count as locked, so `balance - locked` is always what can be withdrawn.
    function getAccount(address user) external view returns (Account memory);

    /// @notice A live view: `spent` includes x402 lines that the token shows used, and what channels have settled so
    /// far. `held` is what is locked and not spent. An unknown id gives zeros.
    function getTask(bytes32 taskId) external view returns (TaskInfo memory task, LineInfo[] memory lines);

    /// @notice The user's tasks that are open or have a line `InChannel`, in no order.
    function unsettledTasks(address user) external view returns (bytes32[] memory taskIds);

    /// @return `keccak256(abi.encode(user, nonce))`
    function computeTaskId(address user, bytes32 nonce) external pure returns (bytes32);

    /// @notice An x402 line's EIP-3009 nonce, and a session line's channel salt.
    /// @return `keccak256(abi.encode(taskId, line))`
    function lineNonce(bytes32 taskId, uint256 line) external pure returns (bytes32);
}
