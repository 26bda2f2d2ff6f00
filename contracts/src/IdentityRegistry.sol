// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";
import {ERC721URIStorage} from "@openzeppelin/contracts/token/ERC721/extensions/ERC721URIStorage.sol";

/// @title ERC-8004 identities, for local chains
/// @notice An agent is an ERC-721 token whose URI leads to its registration file. Left out of the ERC: metadata, the
/// agent's wallet, and the two other forms of `register`.
contract IdentityRegistry is ERC721URIStorage {
    uint256 private _agentCount;

    event Registered(uint256 indexed agentId, string agentURI, address indexed owner);
    event URIUpdated(uint256 indexed agentId, string newURI, address indexed updatedBy);

    constructor() ERC721("Tallyrod Test Agents", "AGENT") {}

    /// @notice Makes a new agent that the caller owns. Ids count from 1.
    function register(string calldata agentURI) external returns (uint256 agentId) {
        agentId = ++_agentCount;
        _mint(msg.sender, agentId);
        _setTokenURI(agentId, agentURI);
        emit Registered(agentId, agentURI, msg.sender);
    }

    /// @notice For the agent's owner, or someone that the owner has approved.
    function setAgentURI(uint256 agentId, string calldata newURI) external {
        _checkAuthorized(_ownerOf(agentId), msg.sender, agentId);
        _setTokenURI(agentId, newURI);
        emit URIUpdated(agentId, newURI, msg.sender);
    }
}
