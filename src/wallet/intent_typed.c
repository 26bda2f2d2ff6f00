/* Reads EIP-712 data. Its type and its domain together say which contract would accept it, and as what. */
#include "wallet/intent_parts.h"

#include "base/text.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "crypto/keccak.h"

struct reading {
    const struct network *network;
    struct address account;
    struct field message;
    struct hash digest;
};

/* A contract that trusts this key, by ERC-1271, would honour a signature in its own name too. */
static enum status check_owner(const struct reading *reading, const char *key, struct error *error)
{
    struct address owner;

    TRY(field_address_on(reading->network->family, field_get(reading->message, key), &owner, error));
    if (!address_equal(owner, reading->account))
        return FAIL(error, ERR_DENIED, "WRONG_ACCOUNT", "its `%s` is %s, but this Pact is for %s", key,
                    address_format(owner).text, address_format(reading->account).text);
    return OK;
}

static enum status read_payment(const struct reading *reading, const char *payee_key, struct field amount,
                                bool is_plain, struct intent *out, struct error *error)
{
    struct address payee;
    struct u256 value;

    TRY(field_address(field_get(reading->message, payee_key), &payee, error));
    TRY(field_u256(amount, &value, error));
    return intent_set_payment(reading->network, payee, value, is_plain, out, error);
}

static enum status read_authorization(const struct reading *reading, struct intent *out, struct error *error)
{
    struct field message = reading->message;
    struct u256 valid_before;
    struct hash nonce;

    TRY(check_owner(reading, "from", error));
    TRY(read_payment(reading, "to", field_get(message, "value"), text_starts_with(out->function, "transfer"), out,
                     error));
    TRY(field_u256(field_get(message, "validBefore"), &valid_before, error));
    TRY(field_hash(field_get(message, "nonce"), &nonce, error));
    out->authority = AUTHORITY_EIP3009;
    intent_set_key(message.arena, nonce, valid_before, out);
    return OK;
}

/* The vault honours the orchestrator's signature only for an x402 line that a user signed. It gets no `authority`,
 * since there is no charge to give back. */
static enum status read_transfer_authorization(const struct reading *reading, struct intent *out, struct error *error)
{
    struct field message = reading->message;
    struct u256 valid_before;
    struct address from;

    TRY(field_address(field_get(message, "from"), &from, error));
    if (!network_is_vault(reading->network, from))
        return read_authorization(reading, out, error);
    out->function = VAULT_PAYMENT;
    out->is_uncharged = true;
    out->text = "from the vault";
    TRY(field_u256(field_get(message, "validBefore"), &valid_before, error));
    out->valid_before_s = intent_time(valid_before);
    return read_payment(reading, "to", field_get(message, "value"), true, out, error);
}

/* A permit's deadline is its last good second. No call carries one, so only the very same permit shares its key. */
static void set_permit(const struct reading *reading, enum authority authority, struct u256 deadline,
                       struct intent *out)
{
    struct u256 valid_before;

    out->authority = authority;
    intent_set_key(reading->message.arena, reading->digest,
                   u256_add(deadline, u256_from_u64(1), &valid_before) ? valid_before : deadline, out);
}

static enum status read_permit(const struct reading *reading, struct intent *out, struct error *error)
{
    struct field message = reading->message;
    struct u256 deadline;
    struct u256 nonce;

    TRY(check_owner(reading, "owner", error));
    TRY(read_payment(reading, "spender", field_get(message, "value"), false, out, error));
    TRY(field_u256(field_get(message, "deadline"), &deadline, error));
    TRY(field_u256(field_get(message, "nonce"), &nonce, error));
    set_permit(reading, AUTHORITY_EIP2612, deadline, out);
    intent_grant_allowance(reading->network, out);
    u256_to_bytes(nonce, out->nonce.bytes);
    return OK;
}

/* Permit2 can move only what the token has approved it for, so its permits use up that approval's credit. */
static enum status read_permit2(const struct reading *reading, struct field permitted, struct u256 deadline,
                                struct intent *out, struct error *error)
{
    struct address token;

    TRY(field_address(field_get(permitted, "token"), &token, error));
    if (!address_equal(token, reading->network->token.address))
        return FAIL(error, ERR_DENIED, "TOKEN_NOT_WHITELISTED", "no Pact has a budget in the token %s",
                    address_format(token).text);
    TRY(read_payment(reading, "spender", field_get(permitted, "amount"), false, out, error));
    /* That would make new credit out of the credit that it used. */
    if (address_equal(out->payee, permit2_address()))
        return FAIL_UNDECODABLE(error, "Permit2 cannot be its own spender");
    set_permit(reading, AUTHORITY_PERMIT2, deadline, out);
    out->grants_credit = true;
    out->draws_on = permit2_address();
    return OK;
}

static enum status read_permit2_transfer(const struct reading *reading, struct intent *out, struct error *error)
{
    struct u256 deadline;

    TRY(field_u256(field_get(reading->message, "deadline"), &deadline, error));
    return read_permit2(reading, field_get(reading->message, "permitted"), deadline, out, error);
}

/* The allowance that it sets can last longer than the signature. */
static enum status read_permit2_allowance(const struct reading *reading, struct intent *out, struct error *error)
{
    struct field details = field_get(reading->message, "details");
    struct u256 expiration;
    struct u256 deadline;

    TRY(field_u256(field_get(details, "expiration"), &expiration, error));
    TRY(field_u256(field_get(reading->message, "sigDeadline"), &deadline, error));
    return read_permit2(reading, details, u256_compare(expiration, deadline) > 0 ? expiration : deadline, out, error);
}

/* It pays nothing, since the deposit was charged. */
static enum status read_voucher(const struct reading *reading, struct intent *out, struct error *error)
{
    struct channel_intent *channel = &out->channel;
    struct u256 total;

    channel->step = CHANNEL_STEP_VOUCHER;
    TRY(field_hash(field_get(reading->message, "channelId"), &channel->id, error));
    TRY(field_u256(field_get(reading->message, "cumulativeAmount"), &total, error));
    INVARIANT(u256_to_amount(total, &channel->voucher));
    out->text = text_format(reading->message.arena, "%s in all from channel %s",
                            amount_describe(channel->voucher, reading->network->token.asset).text,
                            hash_format(channel->id).text);
    return OK;
}

static enum status read_plan(const struct reading *reading, struct intent *out, struct error *error)
{
    TRY(check_owner(reading, "user", error));
    return intent_read_plan(reading->network, reading->message, out, error);
}

static enum status read_statement(const struct reading *reading, struct intent *out, struct error *error)
{
    (void)error;
    out->text = json_compact(reading->message.arena, reading->message.value);
    return OK;
}

static enum status read_manifest(const struct reading *reading, struct intent *out, struct error *error)
{
    TRY(check_owner(reading, "agent", error));
    return read_statement(reading, out, error);
}

static enum status read_task_access(const struct reading *reading, struct intent *out, struct error *error)
{
    TRY(check_owner(reading, "user", error));
    TRY(intent_read_deadline(field_get(reading->message, "deadline"), out, error));
    return read_statement(reading, out, error);
}

enum verifier { TOKEN, ESCROW, PERMIT2, CHANNEL, VAULT };

static const struct known_message {
    enum verifier verifier;
    enum policy_type type;
    const char *function;
    const char *encoded_type;
    enum status (*read)(const struct reading *reading, struct intent *out, struct error *error);
} MESSAGES[] = {
    {TOKEN, POLICY_PAYMENT, "transferWithAuthorization", TYPED_TRANSFER_AUTHORIZATION, read_transfer_authorization},
    {TOKEN, POLICY_PAYMENT, "receiveWithAuthorization", TYPED_RECEIVE_AUTHORIZATION, read_authorization},
    {TOKEN, POLICY_PAYMENT, "permit",
     "Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)", read_permit},
    {PERMIT2, POLICY_PAYMENT, "PermitTransferFrom",
     "PermitTransferFrom(TokenPermissions permitted,address spender,uint256 nonce,uint256 deadline)"
     "TokenPermissions(address token,uint256 amount)",
     read_permit2_transfer},
    {PERMIT2, POLICY_PAYMENT, "PermitSingle",
     "PermitSingle(PermitDetails details,address spender,uint256 sigDeadline)"
     "PermitDetails(address token,uint160 amount,uint48 expiration,uint48 nonce)",
     read_permit2_allowance},
    {CHANNEL, POLICY_PAYMENT, "Voucher", TYPED_VOUCHER, read_voucher},
    {VAULT, POLICY_PAYMENT, "Plan", TYPED_PLAN, read_plan},
    {ESCROW, POLICY_MESSAGE, "Vote", TYPED_VOTE, read_statement},
    {ESCROW, POLICY_MESSAGE, "Decline", TYPED_DECLINE, read_statement},
    {ESCROW, POLICY_MESSAGE, "Attempt", TYPED_ATTEMPT, read_statement},
    {ESCROW, POLICY_MESSAGE, "Delivery", TYPED_DELIVERY, read_statement},
    {ESCROW, POLICY_MESSAGE, "Registration", TYPED_REGISTRATION, read_statement},
    {ESCROW, POLICY_MESSAGE, "Manifest", TYPED_MANIFEST, read_manifest},
    {ESCROW, POLICY_MESSAGE, "Feedback", TYPED_FEEDBACK, read_statement},
    {VAULT, POLICY_MESSAGE, "TaskAccess", TYPED_TASK_ACCESS, read_task_access},
};

size_t intent_list_messages(enum policy_type type, const char **out)
{
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++) {
        if (MESSAGES[i].type == type)
            out[count++] = MESSAGES[i].function;
    }
    if (type == POLICY_PAYMENT) {
        out[count++] = VAULT_PAYMENT;
        out[count++] = VAULT_VOUCHER;
    }
    return count;
}

static struct hash permit2_domain(struct arena *arena, const struct network *network)
{
    struct hash type =
        keccak256(bytes_from_text("EIP712Domain(string name,uint256 chainId,address verifyingContract)"));
    struct abi_value values = ABI_TUPLE(arena, abi_hash(type), abi_hash(keccak256(bytes_from_text("Permit2"))),
                                        abi_integer(network->chain_id), abi_address(permit2_address()));

    return keccak256(abi_encode(arena, "(bytes32,bytes32,uint256,address)", values));
}

static struct hash domain_of(struct arena *arena, const struct network *network, enum verifier verifier,
                             struct address *out_contract)
{
    switch (verifier) {
    case TOKEN: *out_contract = network->token.address; return typed_token_domain(arena, network);
    case ESCROW: *out_contract = network->escrow; return typed_escrow_domain(arena, network);
    case CHANNEL: *out_contract = network->channel; return typed_channel_domain(arena, network);
    case VAULT: *out_contract = network->vault; return typed_vault_domain(arena, network);
    case PERMIT2: *out_contract = permit2_address(); return permit2_domain(arena, network);
    }
    UNREACHABLE();
}

enum status intent_from_typed_data(const struct network *network, struct address account, struct field typed_data,
                                   struct intent *out, struct hash *out_digest, struct error *error)
{
    struct eip712 hashed;

    TRY(eip712_hash(typed_data, &hashed, error));
    *out_digest = hashed.digest;
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++) {
        const struct known_message *known = &MESSAGES[i];
        struct reading reading = {network, account, field_get(typed_data, "message"), hashed.digest};

        if (!text_equal(hashed.encoded_type, known->encoded_type))
            continue;
        *out = (struct intent){
            .policy_types = POLICY_BIT(known->type), .function = known->function, .digest = hashed.digest};

        struct hash domain = domain_of(typed_data.arena, network, known->verifier, &out->target);
        if (address_is_zero(out->target))
            return FAIL(error, ERR_DENIED, "UNKNOWN_DOMAIN",
                        "the wallet's network file has no contract that takes a %s", known->function);
        if (!hash_equal(hashed.domain_separator, domain))
            return FAIL_HINT(error, ERR_DENIED, "UNKNOWN_DOMAIN",
                             "its name, version, chainId and verifyingContract must all match",
                             "the domain of this %s is not that of %s on the wallet's chain", known->function,
                             network_name(network, out->target).text);
        return known->read(&reading, out, error);
    }
    return FAIL_UNDECODABLE(error, "the wallet does not know the typed data %s", hashed.encoded_type);
}

/* Stellar has no escrow, so all of these are under the vault. */
enum status intent_from_statement(const struct network *network, struct address account, struct field statement,
                                  struct hash digest, struct intent *out, struct error *error)
{
    static const char *const types[] = {TYPED_MANIFEST, TYPED_FEEDBACK, TYPED_TASK_ACCESS};
    struct reading reading = {network, account, field_get(statement, "message"), digest};

    for (const struct known_message *known = MESSAGES; known < MESSAGES + COUNT_OF(MESSAGES); known++) {
        bool is_offered = false;

        for (size_t i = 0; i < COUNT_OF(types); i++)
            is_offered |= text_equal(types[i], known->encoded_type);
        if (!is_offered || !json_is_object(reading.message.value) ||
            !json_equal(statement.value,
                        typed_for_vault(statement.arena, network, known->encoded_type, reading.message.value)))
            continue;
        *out = (struct intent){.policy_types = POLICY_BIT(known->type),
                               .target = network->vault,
                               .function = known->function,
                               .digest = digest};
        return known->read(&reading, out, error);
    }
    return FAIL_UNDECODABLE(error, "the text is no Manifest, Feedback or TaskAccess for this network's vault");
}
