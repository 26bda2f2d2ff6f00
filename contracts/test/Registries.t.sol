// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC721Errors} from "@openzeppelin/contracts/interfaces/draft-IERC6093.sol";

import {IdentityRegistry} from "../src/IdentityRegistry.sol";
import {ReputationRegistry} from "../src/ReputationRegistry.sol";
import {Accounts} from "./support/Accounts.sol";
import {vm} from "./support/Vm.sol";

contract RegistriesTest is Accounts {
    IdentityRegistry private identities;
    ReputationRegistry private reputation;
    address private owner;
    address private client;
    uint256 private agent;

    function setUp() public {
        identities = new IdentityRegistry();
        reputation = new ReputationRegistry(address(identities));
        (owner, client) = (_account("owner"), _account("client"));
        vm.prank(owner);
        agent = identities.register("first");
    }

    function test_anAgentIsATokenOfItsOwner() public view {
        vm.assertEq(agent, 1, "the first id");
        vm.assertEq(identities.ownerOf(agent), owner, "the owner");
        vm.assertEq(bytes(identities.tokenURI(agent)), "first", "the URI");
    }

    function test_onlyItsOwnerChangesAnAgent() public {
        vm.expectRevert(abi.encodeWithSelector(IERC721Errors.ERC721InsufficientApproval.selector, client, agent));
        vm.prank(client);
        identities.setAgentURI(agent, "stolen");

        vm.expectEmit(address(identities));
        emit IdentityRegistry.URIUpdated(agent, "second", owner);
        vm.prank(owner);
        identities.setAgentURI(agent, "second");
        vm.assertEq(bytes(identities.tokenURI(agent)), "second", "the URI");
    }

    function test_feedbackIsCountedForEachClientAndCanBeRevokedOnce() public {
        _rate(client, 20);
        _rate(client, 100);
        vm.assertEq(reputation.getLastIndex(agent, client), 2, "the last index");
        vm.assertEq(reputation.getClients(agent).length, 1, "the count of clients");

        vm.prank(client);
        reputation.revokeFeedback(agent, 2);
        (int128 value,,,, bool isRevoked) = reputation.readFeedback(agent, client, 2);
        vm.assertTrue(value == 100 && isRevoked, "it is kept, and marked");
        vm.expectRevert(abi.encodeWithSelector(ReputationRegistry.AlreadyRevoked.selector, 2));
        vm.prank(client);
        reputation.revokeFeedback(agent, 2);
    }

    function test_neitherOwnerNorOperatorRatesItsOwnAgent() public {
        vm.prank(owner);
        identities.setApprovalForAll(client, true);
        vm.expectRevert(abi.encodeWithSelector(ReputationRegistry.FeedbackOnOwnAgent.selector, agent));
        _rate(owner, 100);
        vm.expectRevert(abi.encodeWithSelector(ReputationRegistry.FeedbackOnOwnAgent.selector, agent));
        _rate(client, 100);
    }

    function test_anUnknownAgentCannotBeRated() public {
        agent = 2;
        vm.expectRevert(abi.encodeWithSelector(IERC721Errors.ERC721NonexistentToken.selector, agent));
        _rate(client, 100);
    }

    function _rate(address rater, int128 value) private {
        vm.prank(rater);
        reputation.giveFeedback(agent, value, 0, "starred", "", "", "", 0);
    }
}
