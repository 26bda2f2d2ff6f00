/* Reads a tree of Soroban invocations. Its root must be a call that is known, and under that it must have exactly the
 * calls that the root is known to make in the account's name. So the root's intent is that of the whole tree. */
#include "wallet/intent_parts.h"

#include <string.h>

#include "base/text.h"
#include "chain/vault_stellar.h"

static enum status read_transfer(const struct network *network, struct plain_transfer transfer, struct intent *out,
                                 struct error *error)
{
    *out = (struct intent){.policy_types = POLICY_BIT(POLICY_CONTRACT_CALL) | POLICY_BIT(POLICY_TRANSFER),
                           .target = network->token.address,
                           .function = "transfer"};
    if (transfer.is_native)
        *out = (struct intent){.policy_types = POLICY_BIT(POLICY_TRANSFER),
                               .target = transfer.to,
                               .function = NATIVE_TRANSFER,
                               .purse = PURSE_NATIVE};
    return intent_set_payment(network, transfer.to, u256_from_amount(transfer.amount), true, out, error);
}

static enum status check_own(struct address named, struct address account, struct error *error)
{
    if (address_equal(named, account))
        return OK;
    return FAIL(error, ERR_DENIED, "WRONG_ACCOUNT", "it is in the name of %s, but this Pact is for %s",
                address_format(named).text, address_format(account).text);
}

static const char *describe_request(struct arena *arena, const struct network *network,
                                    const struct vault_request *request)
{
    struct buffer words = {.arena = arena};

    if (request->plan != NULL)
        buffer_format(&words, "the plan %s of %s", hash_format(request->plan->plan_hash).text,
                      address_format(request->plan->user).text);
    else if (text_equal(request->signature, VAULT_REGISTER_ORCHESTRATOR))
        buffer_format(&words, "%s",
                      address_is_zero(request->orchestrator) ? "nobody" : address_format(request->orchestrator).text);
    else if (text_equal(request->signature, VAULT_DEPOSIT))
        buffer_format(&words, "it stays the account's own");
    else if (hash_is_zero(request->id))
        buffer_format(&words, "%s", amount_describe(request->amount, network->token.asset).text);
    else if (amount_is_zero(request->amount))
        buffer_format(&words, "%s", hash_format(request->id).text);
    else
        buffer_format(&words, "%s for line %zu of %s", amount_describe(request->amount, network->token.asset).text,
                      request->line, hash_format(request->id).text);
    return buffer_text(&words);
}

/* Whoever is a plan's user authorises its payments by authorising the call at all, even as its orchestrator too. */
static enum status read_vault_call(struct arena *arena, const struct network *network, struct address account,
                                   const struct vault_request *request, struct call_tree *tree, struct intent *out,
                                   struct error *error)
{
    bool is_deposit = text_equal(request->signature, VAULT_DEPOSIT);

    *out = (struct intent){.policy_types = POLICY_BIT(POLICY_CONTRACT_CALL),
                           .target = network->vault,
                           .function =
                               text_format(arena, "%.*s", (int)strcspn(request->signature, "("), request->signature),
                           .text = describe_request(arena, network, request),
                           .pays_line = text_equal(request->signature, VAULT_RELEASE_PAYMENT)};
    if (request->plan != NULL && address_equal(request->plan->user, account)) {
        *out =
            (struct intent){.policy_types = POLICY_BIT(POLICY_PAYMENT), .target = network->vault, .function = "Plan"};
        return intent_set_plan(arena, network, request->plan, out, error);
    }
    if (request->plan != NULL)
        return check_own(request->plan->orchestrator, account, error);
    if (!address_is_zero(request->user))
        TRY(check_own(request->user, account, error));
    if (!is_deposit && !text_equal(request->signature, VAULT_RETURN_PAYMENT))
        return OK;

    struct call_tree *pull = ARENA_NEW(arena, struct call_tree, 1);
    pull->call =
        soroban_transfer(arena, network, (struct plain_transfer){account, network->vault, request->amount, false});
    *tree = (struct call_tree){tree->call, pull, 1};
    out->is_uncharged = is_deposit;
    return intent_set_payment(network, network->vault, u256_from_amount(request->amount), false, out, error);
}

enum status intent_from_invocation(struct arena *arena, const struct network *network, struct address account,
                                   struct soroban_call call, struct call_tree *out_tree, struct intent *out,
                                   struct error *error)
{
    struct plain_transfer transfer;
    struct vault_request request;

    *out_tree = (struct call_tree){.call = call};
    if (soroban_read_transfer(arena, network, &call, &transfer)) {
        TRY(check_own(transfer.from, account, error));
        return read_transfer(network, transfer, out, error);
    }
    if (vault_stellar_read_call(arena, network, &call, &request))
        return read_vault_call(arena, network, account, &request, out_tree, out, error);
    return FAIL_UNDECODABLE(error, "the wallet does not know %s of %s, with those arguments", call.function,
                            network_name(network, address_from_stellar(call.contract)).text);
}

enum status intent_check_tree(struct arena *arena, const struct network *network, const struct call_tree *given,
                              const struct call_tree *known, struct error *error)
{
    for (size_t i = 0; i < given->inner_count; i++) {
        const struct call_tree *inner = &given->inner[i];

        if (i >= known->inner_count || !soroban_call_equal(arena, inner->call, known->inner[i].call))
            return FAIL_UNDECODABLE(error, "under %s it also authorises %s of %s, which that call does not make",
                                    given->call.function, inner->call.function,
                                    network_name(network, address_from_stellar(inner->call.contract)).text);
        TRY(intent_check_tree(arena, network, inner, &known->inner[i], error));
    }
    if (given->inner_count < known->inner_count)
        return FAIL_UNDECODABLE(error, "it lacks the transfer that %s makes", given->call.function);
    return OK;
}

/* The vault honours the orchestrator's signature only for an x402 line that a user signed. */
static enum status read_line_payment(struct arena *arena, const struct network *network,
                                     const struct authorization *entry, struct intent *out, struct error *error)
{
    struct plain_transfer transfer;

    if (!soroban_read_transfer(arena, network, &entry->root.call, &transfer) || transfer.is_native ||
        !network_is_vault(network, transfer.from))
        return FAIL_UNDECODABLE(error, "a line's signature is only for a transfer of the token from the vault");
    *out = (struct intent){.policy_types = POLICY_BIT(POLICY_PAYMENT),
                           .target = network->token.address,
                           .function = VAULT_PAYMENT,
                           .text = "from the vault",
                           .is_uncharged = true};
    TRY(intent_check_tree(arena, network, &entry->root, &(struct call_tree){0}, error));
    return intent_set_payment(network, transfer.to, u256_from_amount(transfer.amount), true, out, error);
}

enum status intent_from_entry(struct arena *arena, const struct network *network, struct address account,
                              const struct authorization *entry, bool is_for_line, struct hash digest,
                              struct intent *out, struct error *error)
{
    struct call_tree known;

    if (entry->credentials == BY_BOUND_ADDRESS)
        TRY(check_own(address_from_stellar(entry->address), is_for_line ? network->vault : account, error));
    if (is_for_line) {
        TRY(read_line_payment(arena, network, entry, out, error));
    } else {
        TRY(intent_from_invocation(arena, network, account, entry->root.call, &known, out, error));
        TRY(intent_check_tree(arena, network, &entry->root, &known, error));
    }
    if (out->purse == PURSE_NATIVE)
        return FAIL_UNDECODABLE(error, "lumens are only sent in the account's own transactions");
    /* Nothing would show that it went unused, so its charge could never be given back. */
    if (text_equal(entry->root.call.function, "return_payment"))
        return FAIL_UNDECODABLE(error, "a payment is only returned in the account's own transaction");
    out->digest = digest;
    out->last_ledger = entry->last_ledger;
    if (text_equal(out->function, "transfer")) {
        out->policy_types = POLICY_BIT(POLICY_PAYMENT);
        out->function = RELAYED_TRANSFER;
        out->authority = AUTHORITY_SOROBAN;
        out->key = digest;
        out->nonce =
            intent_pack_trace(&(struct traced_transfer){.nonce = entry->nonce, .last_ledger = entry->last_ledger});
    }
    return OK;
}

struct hash intent_pack_trace(const struct traced_transfer *traced)
{
    struct hash packed;

    u256_to_bytes((struct u256){{traced->nonce, (uint64_t)traced->first_ledger, (uint64_t)traced->last_ledger, 0}},
                  packed.bytes);
    return packed;
}

struct traced_transfer intent_unpack_trace(struct hash packed)
{
    struct u256 words = u256_from_bytes(BYTES_OF(packed.bytes));

    return (struct traced_transfer){
        .nonce = words.limbs[0], .first_ledger = (int64_t)words.limbs[1], .last_ledger = (int64_t)words.limbs[2]};
}

/* A plan ends at its own deadline. */
enum status intent_date(struct intent *intent, int64_t ledger, int64_t now_s, struct error *error)
{
    struct traced_transfer traced = intent_unpack_trace(intent->nonce);

    if (intent->last_ledger <= ledger)
        return FAIL_HINT(error, ERR_INPUT, "AUTHORIZATION_EXPIRED", "ask for one that ends later",
                         "the authorisation ends with ledger %d, and the network is at %d", (int)intent->last_ledger,
                         (int)ledger);
    if (intent->plan == NULL)
        intent->valid_before_s = now_s + (intent->last_ledger - ledger) * LEDGER_S_MAX;
    traced.first_ledger = ledger;
    if (intent->authority == AUTHORITY_SOROBAN)
        intent->nonce = intent_pack_trace(&traced);
    return OK;
}
