// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IVault, Kind, LineStatus, Plan} from "../../src/interfaces/IVault.sol";
import {SmartAccount} from "../mocks/SmartAccount.sol";
import {Authorization, Budget, X402} from "../support/Budget.sol";
import {vm} from "../support/Vm.sol";

/// @notice The vault as an ERC-1271 payer, on USDC's real bytecode.
/// @dev The orchestrator really signs each thing that is refused here, and the envelope names an open x402 line.
contract VaultX402Test is Budget {
    bytes private constant INVALID = "FiatTokenV2: invalid signature";
    bytes4 private constant ACCEPTED = 0x1626ba7e;
    bytes4 private constant REFUSED = 0xffffffff;

    function setUp() public {
        _openVault(_deployUsdc());
        _create(_plan());
    }

    function test_theSellerIsPaidFromTheVaultAndTheBooksFollowAtTheEnd() public {
        _redeem(_good());
        _assertHolds(seller, 200);
        _assertHolds(orchestrator, 0);
        _assertLine(X402, LineStatus.Used, X402_PRICE);
        _assertTask(X402_PRICE, COST - X402_PRICE);
        _assertBooks(0, COST);
        _complete();
        _assertLine(X402, LineStatus.Used, X402_PRICE);
        _assertUsersCanLeave(X402_PRICE);
    }

    function test_itPaysOnTheLocalChainsTokenToo() public {
        _openVault(_deployTestDollar());
        _create(_plan());
        bytes32 message =
            keccak256(abi.encode(TRANSFER_TYPEHASH, vault, seller, X402_PRICE, START - 1, 2 * START, _lineNonce(X402)));
        _redeemWith(_good(), _envelope(_good(), _digest("Tallyrod Test Dollar", "2", address(token), message)));
        _complete();
        _assertUsersCanLeave(X402_PRICE);
    }

    function test_anotherPayeeIsRefused() public {
        Authorization memory terms = _good();
        terms.to = orchestrator;
        _assertRefused(terms);
    }

    function test_aHigherOrLowerPriceIsRefused() public {
        _assertRefused(_authorization(X402, X402_PRICE + 1));
        _assertRefused(_authorization(X402, X402_PRICE - 1));
        _assertRefused(_authorization(X402, 0));
    }

    function test_aRepeatIsRefusedUnderAnyTimesOrNonce() public {
        Authorization memory terms = _good();
        _redeem(terms);
        ++terms.validBefore;
        vm.expectRevert(bytes("FiatTokenV2: authorization is used or canceled"));
        _redeem(terms);
        terms.nonce = _lineNonce(4);
        _assertRefused(terms);
        terms.line = 4;
        _assertRefused(terms);
    }

    function test_anAuthorizationDiesWithItsTask() public {
        _wait(30 minutes);
        function() internal[3] memory endings = [_complete, _cancel, _forceComplete];
        for (uint256 i = 0; i < endings.length; ++i) {
            uint256 snapshot = vm.snapshotState();
            endings[i]();
            _assertRefused(_good());
            _assertUsersCanLeave(0);
            vm.revertToState(snapshot);
        }
    }

    function test_anOpenTaskCannotVouchForAnEndedOnesLine() public {
        Authorization memory terms = _good();
        _cancel();
        Plan memory plan = _plan();
        plan.nonce = 0;
        terms.taskId = _create(plan);
        _assertRefused(terms);
    }

    function test_likeLinesArePaidOnceEach() public {
        Plan memory plan = _planOf(3, 10, Kind.X402);
        plan.nonce = 0;
        _create(plan);
        _redeem(_authorization(0, 10));
        _redeem(_authorization(2, 10));
        _complete();
        _assertLine(1, LineStatus.Unused, 0);
        _assertBooks(20, COST);
    }

    function test_onlyTheTasksOrchestratorSigns() public {
        _register(user, stranger);
        address[3] memory signers = [user, seller, stranger];
        Authorization memory terms = _good();
        for (uint256 i = 0; i < signers.length; ++i) {
            terms.signer = signers[i];
            _assertRefused(terms);
        }
    }

    function test_anOrchestratorThatIsAContractSignsByErc1271() public {
        SmartAccount account = new SmartAccount();
        orchestrator = address(account);
        _register(user, orchestrator);
        Plan memory plan = _plan();
        plan.nonce = 0;
        _create(plan);
        bytes memory envelope = abi.encode(id, X402, START - 1, 2 * START, bytes("yes"));
        vm.expectRevert(INVALID);
        _redeemWith(_good(), envelope);
        account.endorse(_transferDigest(TRANSFER_TYPEHASH, _good()), "yes");
        _redeemWith(_good(), envelope);
        _assertHolds(seller, 200);
    }

    function test_theTimesAreThoseThatWereSigned() public {
        Authorization memory terms = _good();
        terms.validBefore = START;
        vm.expectRevert(bytes("FiatTokenV2: authorization is expired"));
        _redeem(terms);
        bytes32 expired = _transferDigest(TRANSFER_TYPEHASH, terms);
        vm.expectRevert(INVALID);
        _redeemWith(_good(), _envelope(_good(), expired));
    }

    function test_aPermitIsRefused() public {
        bytes memory envelope = _envelope(_good(), _permitDigest(seller, X402_PRICE));
        vm.expectRevert(bytes("EIP2612: invalid signature"));
        token.permit(address(vault), seller, X402_PRICE, 2 * START, envelope);
    }

    function test_receiveWithAuthorizationIsRefused() public {
        bytes memory envelope = _envelope(_good(), _transferDigest(RECEIVE_TYPEHASH, _good()));
        vm.expectRevert(INVALID);
        vm.prank(seller);
        token.receiveWithAuthorization(
            address(vault), seller, X402_PRICE, START - 1, 2 * START, _lineNonce(X402), envelope
        );
    }

    /// @dev The token would then show the line used, and the user would be charged for nothing.
    function test_cancelAuthorizationIsRefused() public {
        bytes memory envelope = _envelope(_good(), _cancellationDigest(_lineNonce(X402)));
        vm.expectRevert(INVALID);
        token.cancelAuthorization(address(vault), _lineNonce(X402), envelope);
    }

    function test_aVoucherOrAPlanIsRefused() public view {
        _assertRefused(_voucherDigest(_channelId(X402), X402_PRICE));
        _assertRefused(_planDigest(_plan()));
    }

    function test_theSameTransferIsRefusedOnAnotherTokenOrVault() public {
        bytes32 message =
            keccak256(abi.encode(TRANSFER_TYPEHASH, vault, seller, X402_PRICE, START - 1, 2 * START, _lineNonce(X402)));
        _assertRefused(_digest("USD Coin", "2", stranger, message));

        IVault first = vault;
        vault = _deployVault();
        _join(user);
        _create(_plan());
        bytes memory envelope = _envelope(_good(), _transferDigest(TRANSFER_TYPEHASH, _good()));
        vault = first;
        vm.expectRevert(INVALID);
        _redeemWith(_good(), envelope);
    }

    function testFuzz_noOtherDigestIsValid(bytes32 seed) public view {
        _assertRefused(keccak256(abi.encode(seed)));
    }

    function test_aMalformedEnvelopeIsRefusedWithoutReverting() public view {
        bytes32 digest = _transferDigest(TRANSFER_TYPEHASH, _good());
        bytes memory inner = _sign(orchestrator, digest);
        bytes memory head = abi.encode(id, X402, START - 1, 2 * START);
        _assertAnswer(digest, abi.encodePacked(head, abi.encode(160, 65), inner), ACCEPTED);

        _assertAnswer(digest, inner, REFUSED);
        uint256[5] memory wrong = [0, 64, 66, 192, type(uint256).max];
        for (uint256 i = 0; i < wrong.length; ++i) {
            _assertAnswer(digest, abi.encodePacked(head, abi.encode(wrong[i], 65), inner), REFUSED);
            _assertAnswer(digest, abi.encodePacked(head, abi.encode(160, wrong[i]), inner), REFUSED);
        }
        bytes memory cut = abi.encodePacked(head, abi.encode(160, 65), inner);
        while (cut.length != 0) {
            assembly ("memory-safe") {
                mstore(cut, sub(mload(cut), 1))
            }
            _assertAnswer(digest, cut, REFUSED);
        }
    }

    function _good() private view returns (Authorization memory) {
        return _authorization(X402, X402_PRICE);
    }

    function _assertRefused(Authorization memory terms) private {
        vm.expectRevert(INVALID);
        _redeem(terms);
    }

    function _assertRefused(bytes32 digest) private view {
        _assertAnswer(digest, _envelope(_good(), digest), REFUSED);
    }

    function _assertAnswer(bytes32 digest, bytes memory signature, bytes4 expected) private view {
        vm.assertEq(bytes32(vault.isValidSignature(digest, signature)), bytes32(expected), "the vault's answer");
    }
}
