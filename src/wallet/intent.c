#include "wallet/intent_parts.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "codec/times.h"
#include "crypto/keccak.h"

bool stake_is_with_arbiter(enum stake stake)
{
    return stake == STAKE_APPEAL || stake == STAKE_CHALLENGE;
}

bool intent_runs_out(const struct intent *intent)
{
    return intent->authority != AUTHORITY_NONE || intent->plan != NULL ||
           (!hash_is_zero(intent->digest) && intent->valid_before_s != 0);
}

struct address native_token_address(void)
{
    struct address address = {0};

    memset(address.key, 0xee, EVM_ADDRESS_BYTES);
    return address;
}

struct address permit2_address(void)
{
    return (struct address){.key = {0x00, 0x00, 0x00, 0x00, 0x00, 0x22, 0xd4, 0x73, 0x03, 0x0f,
                                    0x11, 0x6d, 0xde, 0xe9, 0xf6, 0xb4, 0x3a, 0xc7, 0x8b, 0xa3}};
}

struct asset purse_asset(const struct network *network, enum purse purse)
{
    return purse == PURSE_TOKEN ? network->token.asset : family_coin(network->family);
}

enum status intent_check_reachable(const struct network *network, struct address payee, struct error *error)
{
    if (!network_strands_funds(network, payee))
        return OK;
    return FAIL_HINT(error, ERR_DENIED, "FUNDS_WOULD_BE_STRANDED",
                     network_is_vault(network, payee) ? "the vault is paid through its own call, deposit"
                                                      : "the escrow is paid through its own calls, such as postJob",
                     "what is sent straight to %s could never be taken out", network_name(network, payee).text);
}

enum status intent_set_payment(const struct network *network, struct address payee, struct u256 value, bool is_plain,
                               struct intent *out, struct error *error)
{
    out->pays = true;
    out->payee = payee;
    if (!u256_to_amount(value, &out->amount))
        return FAIL_HINT(error, ERR_DENIED, "BUDGET_EXCEEDED", "ask for the amount that is needed",
                         "this %s is for an unlimited amount, which is over any budget", out->function);
    return is_plain ? intent_check_reachable(network, payee, error) : OK;
}

/* The vault draws on an allowance only in a call from the account itself, which is judged in its turn. */
void intent_grant_allowance(const struct network *network, struct intent *out)
{
    out->grants_credit = true;
    out->is_uncharged = network_is_vault(network, out->payee);
}

int64_t intent_time(struct u256 time_s)
{
    return u256_bit_length(time_s) > 62 ? INT64_MAX : (int64_t)time_s.limbs[0];
}

enum status intent_read_deadline(struct field deadline, struct intent *out, struct error *error)
{
    struct u256 last_s;

    TRY(field_u256(deadline, &last_s, error));
    out->valid_before_s = intent_time(last_s) == INT64_MAX ? INT64_MAX : intent_time(last_s) + 1;
    return OK;
}

void intent_set_key(struct arena *arena, struct hash nonce, struct u256 valid_before, struct intent *out)
{
    /* An agent chooses an EIP-3009 nonce freely, and must not be able to pass one off as a permit already charged. */
    bool is_permit = out->authority == AUTHORITY_EIP2612 || out->authority == AUTHORITY_PERMIT2;
    struct abi_value values =
        ABI_TUPLE(arena, abi_bool(is_permit), abi_hash(nonce), abi_address(out->payee), abi_amount(out->amount));

    out->nonce = nonce;
    out->key = keccak256(abi_encode(arena, "(bool,bytes32,address,uint256)", values));
    out->valid_before_s = intent_time(valid_before);
}

enum status intent_from_text(struct arena *arena, struct bytes message, struct intent *out, struct error *error)
{
    /* Many contracts take an EIP-191 signature over a hash as an order, and a hash could stand for anything. */
    if (message.length == sizeof(struct hash) || !text_is_valid(message))
        return FAIL_UNDECODABLE(error, "the message is binary, or has the 32 bytes of a hash");
    *out = (struct intent){
        .policy_types = POLICY_BIT(POLICY_MESSAGE), .function = PLAIN_TEXT, .text = text_from_bytes(arena, message)};
    return OK;
}

const char *const *intent_function_names(struct arena *arena, enum policy_type type)
{
    const char **names = ARENA_NEW(arena, const char *, FUNCTION_NAMES_MAX);
    size_t count = intent_list_calls(arena, type, names);

    count += intent_list_messages(type, names + count);
    if (type == POLICY_MESSAGE || type == POLICY_TRANSFER)
        names[count] = type == POLICY_MESSAGE ? PLAIN_TEXT : NATIVE_TRANSFER;
    return names;
}

static void describe_terms(struct buffer *words, const struct network *network, const struct intent *intent)
{
    const struct terms *terms = intent->terms;
    struct asset asset = network->token.asset;

    if (intent->job_id != 0)
        buffer_format(words, ", for job %" PRId64, intent->job_id);
    if (!intent->deals)
        return;
    buffer_format(words, "; reward %s, fee %s, bond %s; client %s; arbiter %s; quorum %" PRId64 " of",
                  amount_describe(terms->reward, asset).text, amount_describe(terms->fee, asset).text,
                  amount_describe(terms->bond, asset).text, address_format(terms->client).text,
                  address_format(terms->arbiter).text, terms->quorum);
    for (size_t i = 0; i < terms->committee.size; i++)
        buffer_format(words, " %s", address_format(terms->committee.members[i]).text);
    buffer_format(words, "; bids until %s, then %s to deliver, %s to vote and %s to dispute",
                  time_format(terms->deadline_s).text, duration_format(terms->delivery_window_s).text,
                  duration_format(terms->voting_window_s).text, duration_format(terms->dispute_window_s).text);
    if (intent->pays_provider)
        buffer_format(words, "; provider %s", address_format(intent->provider).text);
}

const char *intent_describe(struct arena *arena, const struct network *network, const struct intent *intent)
{
    struct amount_text amount = amount_describe(intent->amount, purse_asset(network, intent->purse));
    struct buffer words = {.arena = arena};

    buffer_format(&words, "%s", intent->function);
    if (!intent->pays && !address_is_zero(intent->target))
        buffer_format(&words, " on %s", network_name(network, intent->target).text);
    else if (intent->plan != NULL)
        buffer_format(&words, " for up to %s", amount.text);
    else if (intent->grants_credit)
        buffer_format(&words, ": let %s take %s", network_name(network, intent->payee).text, amount.text);
    else if (intent->pays)
        buffer_format(&words, ": pay %s to %s", amount.text, network_name(network, intent->payee).text);
    if (intent->text != NULL)
        buffer_format(&words, ": %s", intent->text);
    if (intent_runs_out(intent))
        buffer_format(&words, ", before %s", time_format(intent->valid_before_s).text);
    if (intent->terms != NULL)
        describe_terms(&words, network, intent);
    return buffer_text(&words);
}
