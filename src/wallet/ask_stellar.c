/* Reads the requests of a wallet on Stellar. */
#include "wallet/ask_parts.h"

#include "base/text.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "wallet/intent_parts.h"

#define STATEMENT_START "{\"domain\":"

/* Others' authorisations ride along, and cost the account nothing. Its own is made anew, from the call alone. */
static enum status authorize(struct arena *arena, const struct network *network, const struct call_tree *tree,
                             struct stellar_operation *operation, struct error *error)
{
    struct authorization *entries = ARENA_NEW(arena, struct authorization, operation->entry_count + 1);
    size_t count = 0;

    for (const struct authorization *entry = operation->entries; entry < operation->entries + operation->entry_count;
         entry++) {
        if (entry->credentials != BY_SOURCE_ACCOUNT)
            entries[count++] = *entry;
        else if (tree == NULL || !soroban_call_equal(arena, entry->root.call, tree->call))
            return FAIL_UNDECODABLE(error, "it also authorises %s of %s, which is not the call that it makes",
                                    entry->root.call.function,
                                    network_name(network, address_from_stellar(entry->root.call.contract)).text);
        else
            TRY(intent_check_tree(arena, network, &entry->root, tree, error));
    }
    if (tree != NULL)
        entries[count++] = (struct authorization){.credentials = BY_SOURCE_ACCOUNT, .root = *tree};
    operation->entries = entries;
    operation->entry_count = count;
    return OK;
}

/* Anyone could send it. If the payer is this account, the signature was charged when it was made. */
static bool read_relay(struct arena *arena, const struct network *network, const struct stellar_operation *operation,
                       struct intent *out)
{
    struct plain_transfer transfer;

    if (!soroban_read_transfer(arena, network, &operation->call, &transfer) || transfer.is_native ||
        operation->entry_count != 1 || operation->entries[0].credentials == BY_SOURCE_ACCOUNT)
        return false;
    *out = (struct intent){.policy_types = POLICY_BIT(POLICY_CONTRACT_CALL),
                           .target = network->token.address,
                           .function = RELAYED_TRANSFER,
                           .text = text_format(arena, "relay %s that %s has signed over to %s",
                                               amount_describe(transfer.amount, network->token.asset).text,
                                               address_format(transfer.from).text, address_format(transfer.to).text)};
    return true;
}

static void conclude(struct arena *arena, struct ask *out)
{
    struct buffer contents = {.arena = arena};

    stellar_operation_put(&contents, &out->operation);
    out->is_transaction = true;
    out->key.contents = sha256(buffer_bytes(&contents));
}

/* The wallet chooses the source, the sequence number, the time and the fees, and ignores the envelope's. */
enum status ask_read_envelope(const struct network *network, const struct grant *grant, struct field parameters,
                              struct ask *out, struct error *error)
{
    struct arena *arena = parameters.arena;
    struct stellar_transaction transaction;
    struct call_tree tree;
    struct bytes envelope;

    TRY(field_base64(field_at(parameters, 0), &envelope, error));
    if (stellar_envelope_decode(arena, envelope, &transaction, error) != OK)
        return FAIL_UNDECODABLE(error, "%s", text_format(arena, "%s", error->detail));
    if (transaction.operation.type != OPERATION_INVOKE)
        return FAIL_UNDECODABLE(error, "the transaction is no call of a contract");
    out->operation = transaction.operation;

    bool is_relay = read_relay(arena, network, &out->operation, &out->intent);
    if (!is_relay)
        TRY(intent_from_invocation(arena, network, grant->account, out->operation.call, &tree, &out->intent, error));
    /* A call that fails is given back its charge, while a plan's stands until the vault shows what became of it. */
    if (out->intent.plan != NULL)
        return FAIL_UNDECODABLE(error,
                                "a plan's user signs it with stellar_signAuthEntry, and another account sends it");
    TRY(authorize(arena, network, is_relay ? NULL : &tree, &out->operation, error));
    conclude(arena, out);
    return OK;
}

/* It locks up half a lumen, for which no Pact has a budget. */
enum status ask_read_trust(const struct network *network, const struct grant *grant, struct field parameters,
                           struct ask *out, struct error *error)
{
    if (!grant->is_owner)
        return FAIL_HINT(error, ERR_DENIED, "METHOD_NOT_ALLOWED", "the owner can run `tallyrod wallet trust`",
                         "only the owner can add a trustline");
    out->operation.type = OPERATION_CHANGE_TRUST;
    out->intent = (struct intent){.target = network->token.address, .function = "trust"};
    TRY(stellar_asset_parse(network->token.name, &out->operation.trusted, error));
    conclude(parameters.arena, out);
    return OK;
}

enum status ask_read_entry(const struct network *network, const struct grant *grant, struct field parameters,
                           struct ask *out, struct error *error)
{
    struct field line = field_at(parameters, 2);
    struct arena *arena = parameters.arena;
    struct authorization entry;
    struct bytes preimage;
    struct hash network_id;
    struct hash task_id;
    int64_t index;

    TRY(ask_check_account(grant, field_at(parameters, 0), error));
    TRY(field_base64(field_at(parameters, 1), &preimage, error));
    if (authorization_read_preimage(arena, preimage, &network_id, &entry, error) != OK)
        return FAIL_UNDECODABLE(error, "%s", text_format(arena, "%s", error->detail));
    if (!hash_equal(network_id, stellar_network_id(network->passphrase)))
        return FAIL(error, ERR_DENIED, "WRONG_NETWORK",
                    "it was made under another passphrase than this wallet's, \"%s\"", network->passphrase);
    out->key.contents = sha256(preimage);
    if (field_present(line)) {
        TRY(field_object(line, KEYS("task_id", "line"), error));
        TRY(field_hash(field_get(line, "task_id"), &task_id, error));
        TRY(field_integer(field_get(line, "line"), 0, PLAN_LINES_MAX - 1, &index, error));
        out->key.contents = authorization_line_digest(arena, out->key.contents, task_id, (uint32_t)index);
    }
    return intent_from_entry(arena, network, grant->account, &entry, field_present(line), out->key.contents,
                             &out->intent, error);
}

/* Text that starts as a statement does is never plain text, so that a Pact for the one cannot sign the other. */
enum status ask_read_message(const struct network *network, const struct grant *grant, struct field parameters,
                             struct ask *out, struct error *error)
{
    struct arena *arena = parameters.arena;
    const char *text;
    json_t *statement;

    TRY(ask_check_account(grant, field_at(parameters, 0), error));
    TRY(field_text(field_at(parameters, 1), &text, error));
    out->key.contents = stellar_message_digest(arena, bytes_from_text(text));
    if (!text_starts_with(text, STATEMENT_START))
        return intent_from_text(arena, bytes_from_text(text), &out->intent, error);
    if (json_parse(arena, bytes_from_text(text), &statement, error) != OK)
        return FAIL_UNDECODABLE(error, "the text starts as a statement does, but is not JSON");
    return intent_from_statement(network, grant->account, field_root(arena, statement, "params[1]"), out->key.contents,
                                 &out->intent, error);
}
