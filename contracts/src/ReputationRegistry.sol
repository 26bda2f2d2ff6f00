// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC721} from "@openzeppelin/contracts/token/ERC721/IERC721.sol";

/// @title ERC-8004 feedback, for local chains
/// @notice Feedback is no proof of a payment: readers choose whose to believe. Left out of the ERC: responses,
/// `getSummary` and `readAllFeedback`. There is no validation registry either.
contract ReputationRegistry {
    struct Feedback {
        int128 value;
        uint8 valueDecimals;
        bool isRevoked;
        string tag1;
        string tag2;
    }

    uint8 private constant DECIMALS_MAX = 18;

    IERC721 private immutable identities;

    mapping(uint256 agentId => mapping(address client => Feedback[])) private _given;
    mapping(uint256 agentId => address[]) private _clients;

    /// @param feedbackIndex Counts from 1, for each pair of agent and client.
    event NewFeedback(
        uint256 indexed agentId,
        address indexed clientAddress,
        uint64 feedbackIndex,
        int128 value,
        uint8 valueDecimals,
        string indexed indexedTag1,
        string tag1,
        string tag2,
        string endpoint,
        string feedbackURI,
        bytes32 feedbackHash
    );
    event FeedbackRevoked(uint256 indexed agentId, address indexed clientAddress, uint64 indexed feedbackIndex);

    error AlreadyRevoked(uint64 feedbackIndex);
    error FeedbackOnOwnAgent(uint256 agentId);
    error NoSuchFeedback(uint64 feedbackIndex, uint256 lastIndex);
    error RegistryHasNoCode(address identityRegistry);
    error TooManyDecimals(uint8 valueDecimals, uint8 most);

    constructor(address identityRegistry) {
        require(identityRegistry.code.length != 0, RegistryHasNoCode(identityRegistry));
        identities = IERC721(identityRegistry);
    }

    // With its strings in calldata, this function would not fit the stack.
    // solhint-disable gas-calldata-parameters

    /// @notice Anyone may rate a registered agent, except its owner and those that the owner has approved. The last
    /// three arguments go only into the event.
    function giveFeedback(
        uint256 agentId,
        int128 value,
        uint8 valueDecimals,
        string memory tag1,
        string memory tag2,
        string memory endpoint,
        string memory feedbackURI,
        bytes32 feedbackHash
    ) external {
        require(valueDecimals <= DECIMALS_MAX, TooManyDecimals(valueDecimals, DECIMALS_MAX));
        require(!_callerControls(agentId), FeedbackOnOwnAgent(agentId));
        uint64 index = _append(agentId, Feedback(value, valueDecimals, false, tag1, tag2));
        emit NewFeedback(
            agentId, msg.sender, index, value, valueDecimals, tag1, tag1, tag2, endpoint, feedbackURI, feedbackHash
        );
    }

    // solhint-enable gas-calldata-parameters

    /// @notice Marks feedback that the caller gave as revoked. It can still be read.
    function revokeFeedback(uint256 agentId, uint64 feedbackIndex) external {
        Feedback storage feedback = _load(agentId, msg.sender, feedbackIndex);
        require(!feedback.isRevoked, AlreadyRevoked(feedbackIndex));
        feedback.isRevoked = true;
        emit FeedbackRevoked(agentId, msg.sender, feedbackIndex);
    }

    function readFeedback(uint256 agentId, address clientAddress, uint64 feedbackIndex)
        external
        view
        returns (int128 value, uint8 valueDecimals, string memory tag1, string memory tag2, bool isRevoked)
    {
        Feedback storage feedback = _load(agentId, clientAddress, feedbackIndex);
        return (feedback.value, feedback.valueDecimals, feedback.tag1, feedback.tag2, feedback.isRevoked);
    }

    /// @notice Everyone who has rated the agent, once each.
    function getClients(uint256 agentId) external view returns (address[] memory) {
        return _clients[agentId];
    }

    /// @notice Zero if the client has not rated the agent.
    function getLastIndex(uint256 agentId, address clientAddress) external view returns (uint64) {
        return uint64(_given[agentId][clientAddress].length);
    }

    function getIdentityRegistry() external view returns (address) {
        return address(identities);
    }

    function _append(uint256 agentId, Feedback memory feedback) private returns (uint64 index) {
        Feedback[] storage given = _given[agentId][msg.sender];
        if (given.length == 0) _clients[agentId].push(msg.sender);
        given.push(feedback);
        return uint64(given.length);
    }

    /// @dev Reverts if there is no such agent.
    function _callerControls(uint256 agentId) private view returns (bool) {
        address owner = identities.ownerOf(agentId);
        return msg.sender == owner || msg.sender == identities.getApproved(agentId)
            || identities.isApprovedForAll(owner, msg.sender);
    }

    function _load(uint256 agentId, address client, uint64 index) private view returns (Feedback storage) {
        Feedback[] storage given = _given[agentId][client];
        require(index != 0 && index <= given.length, NoSuchFeedback(index, given.length));
        return given[index - 1];
    }
}
