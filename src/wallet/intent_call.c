/* Reads a transaction. */
#include "wallet/intent_parts.h"

#include <string.h>

#include "base/text.h"
#include "chain/channel.h"
#include "chain/erc8004.h"
#include "chain/token.h"
#include "chain/uma.h"

/* From the vault on, a call is described by listing its arguments. */
enum callee { TOKEN, ESCROW, PANEL, UMA, EITHER_ARBITER, CHANNEL, VAULT, IDENTITIES, REPUTATIONS };

enum effect {
    FREE,
    SENDS,  /* the last two arguments are the payee and the amount */
    ALLOWS, /* the same, but the payee may take it later */
    OPENS,  /* a channel, with a deposit */
    TOPS_UP,
    DEPOSITS,  /* the last argument, in the account's own balance at the vault */
    RETURNS,   /* the same, in another's */
    PAYS_LINE, /* from the vault, as its user signed */
    CREATES,   /* a job, on the terms in the first argument. The rest have a job's id and terms first. */
    POSTS,     /* the same, with the deposit */
    TOUCHES,   /* a job, at no cost */
    FUNDS,
    STAKES,     /* the bond */
    RELEASES,   /* the reward, which was charged when it was paid in */
    APPEALS,    /* staking the third argument with the arbiter of the terms */
    CHALLENGES, /* the same, in a call to that arbiter */
};

static const struct known_call {
    enum callee contract;
    const char *signature;
    enum effect effect;
} CALLS[] = {
    {TOKEN, "transfer(address,uint256)", SENDS},
    {TOKEN, "transferFrom(address,address,uint256)", SENDS},
    {TOKEN, "approve(address,uint256)", ALLOWS},
    {TOKEN, "increaseAllowance(address,uint256)", ALLOWS},
    /* Anyone could send these. If the payer is this account, the signature was charged when it was made. */
    {TOKEN, TOKEN_RELAY_VRS, FREE},
    {TOKEN, TOKEN_RELAY_BYTES, FREE},
    {ESCROW, ESCROW_CREATE_JOB, CREATES},
    {ESCROW, ESCROW_POST_JOB, POSTS},
    {ESCROW, ESCROW_FUND, FUNDS},
    {ESCROW, ESCROW_CANCEL, TOUCHES},
    {ESCROW, ESCROW_CLAIM_REFUND, TOUCHES},
    {ESCROW, ESCROW_COMMIT_ACCEPT, FREE},
    {ESCROW, ESCROW_REVEAL_ACCEPT, STAKES},
    {ESCROW, ESCROW_REOPEN, TOUCHES},
    {ESCROW, ESCROW_SUBMIT_WORK, TOUCHES},
    {ESCROW, ESCROW_CAST_VOTE, TOUCHES},
    {ESCROW, ESCROW_CAST_VOTES, TOUCHES},
    {ESCROW, ESCROW_FORCE_RESOLVE, TOUCHES},
    {ESCROW, ESCROW_RELEASE, RELEASES},
    {ESCROW, ESCROW_FINALIZE, TOUCHES},
    {ESCROW, ESCROW_DISPUTE, APPEALS},
    {ESCROW, ESCROW_RESOLVE_TIMEOUT, TOUCHES},
    {ESCROW, CUSTODY_WITHDRAW, FREE},
    {PANEL, PANEL_RULE, FREE},
    {UMA, UMA_CHALLENGE, CHALLENGES},
    {EITHER_ARBITER, ARBITER_CLOSE_CASE, FREE},
    {EITHER_ARBITER, CUSTODY_WITHDRAW, FREE},
    {CHANNEL, CHANNEL_OPEN, OPENS},
    {CHANNEL, CHANNEL_TOP_UP, TOPS_UP},
    {CHANNEL, CHANNEL_SETTLE, FREE},
    {CHANNEL, CHANNEL_CLOSE, FREE},
    {CHANNEL, CHANNEL_REQUEST_CLOSE, FREE},
    {CHANNEL, CHANNEL_WITHDRAW, FREE},
    {CHANNEL, CUSTODY_WITHDRAW, FREE},
    {VAULT, VAULT_DEPOSIT, DEPOSITS},
    {VAULT, VAULT_WITHDRAW, FREE},
    {VAULT, VAULT_REGISTER_ORCHESTRATOR, FREE},
    {VAULT, VAULT_REVOKE_PLAN, FREE},
    {VAULT, VAULT_CREATE_TASK, FREE},
    {VAULT, VAULT_RELEASE_PAYMENT, PAYS_LINE},
    {VAULT, VAULT_RETURN_PAYMENT, RETURNS},
    {VAULT, VAULT_OPEN_CHANNEL, PAYS_LINE},
    {VAULT, VAULT_RECLAIM_CHANNEL, FREE},
    {VAULT, VAULT_COMPLETE_TASK, FREE},
    {VAULT, VAULT_CANCEL_TASK, FREE},
    {VAULT, VAULT_FORCE_COMPLETE, FREE},
    {IDENTITIES, IDENTITY_REGISTER, FREE},
    {IDENTITIES, IDENTITY_SET_URI, FREE},
    {REPUTATIONS, REPUTATION_GIVE_FEEDBACK, FREE},
};

_Static_assert(COUNT_OF(CALLS) + 2 <= FUNCTION_NAMES_MAX, "the list of names must hold every call");

static bool is_at(const struct network *network, enum callee contract, struct address address)
{
    switch (contract) {
    case TOKEN: return address_equal(address, network->token.address);
    case ESCROW: return address_equal(address, network->escrow);
    case PANEL: return address_equal(address, network->arbiter);
    case UMA: return network_is_uma(network, address);
    case EITHER_ARBITER: return network_is_arbiter(network, address);
    case CHANNEL: return network_is_channel(network, address);
    case VAULT: return network_is_vault(network, address);
    case IDENTITIES: return !address_is_zero(address) && address_equal(address, network->identity_registry);
    case REPUTATIONS: return !address_is_zero(address) && address_equal(address, network->reputation_registry);
    }
    UNREACHABLE();
}

static const char *name_of(struct arena *arena, const struct known_call *call)
{
    return text_format(arena, "%.*s", (int)strcspn(call->signature, "("), call->signature);
}

static unsigned types_of(const struct known_call *call)
{
    return POLICY_BIT(POLICY_CONTRACT_CALL) | (call->effect == SENDS ? POLICY_BIT(POLICY_TRANSFER) : 0);
}

size_t intent_list_calls(struct arena *arena, enum policy_type type, const char **out)
{
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        const char *name = name_of(arena, &CALLS[i]);
        bool is_listed = false;

        for (size_t j = 0; j < count; j++)
            is_listed |= text_equal(out[j], name);
        if (!is_listed && (types_of(&CALLS[i]) & POLICY_BIT(type)))
            out[count++] = name;
    }
    return count;
}

/* The last argument is a Payment, which carries an authorization or else draws on an allowance. */
static enum status read_stake(struct arena *arena, const struct network *network, const struct known_call *call,
                              struct abi_value arguments, enum stake stake, struct intent *out, struct error *error)
{
    const struct abi_value *payment = arguments.items[arguments.count - 1].items;
    const struct terms *terms = out->terms;
    struct u256 value = stake_is_with_arbiter(stake)
                            ? arguments.items[2].word
                            : u256_from_amount(stake == STAKE_BOND ? terms->bond : terms_deposit(terms));

    out->stake = stake;
    TRY(intent_set_payment(network, stake_is_with_arbiter(stake) ? terms->arbiter : network->escrow, value, false, out,
                           error));
    if (payment[2].bytes.length > 0)
        intent_set_key(arena,
                       escrow_payment_nonce(arena, call->signature, u256_from_u64((uint64_t)out->job_id),
                                            terms_hash(arena, terms), abi_to_hash(payment[1])),
                       payment[0].word, out);
    /* A stranger's arbiter could take its allowance unseen, and the credit would then pay a second time. */
    else if (!stake_is_with_arbiter(stake) || network_is_arbiter(network, terms->arbiter))
        out->draws_on = out->payee;
    return OK;
}

/* The terms need no look at the chain: the escrow reverts unless they hash to the job's own. */
static enum status read_job(struct arena *arena, enum effect effect, struct abi_value arguments, struct intent *out,
                            struct error *error)
{
    struct terms *terms = ARENA_NEW(arena, struct terms, 1);
    bool is_new = effect == CREATES || effect == POSTS;

    out->terms = terms;
    out->deals = effect != TOUCHES && effect != APPEALS && effect != CHALLENGES;
    out->pays_provider = effect == RELEASES;
    if (!is_new)
        TRY(abi_to_integer(arguments.items[0], &out->job_id, error));
    return terms_from_abi(arguments.items[is_new ? 0 : 1], terms, error);
}

static enum status read_opening(struct arena *arena, const struct network *network, const struct abi_value *arguments,
                                struct intent *out, struct error *error)
{
    struct address signer = abi_to_address(arguments[4]);

    if (!address_equal(abi_to_address(arguments[1]), network->token.address))
        return FAIL(error, ERR_DENIED, "TOKEN_NOT_WHITELISTED", "no Pact has a budget in the token %s",
                    address_format(abi_to_address(arguments[1])).text);
    out->channel =
        (struct channel_intent){.step = CHANNEL_STEP_OPEN, .salt = abi_to_hash(arguments[3]), .signer = signer};
    out->draws_on = network->channel;
    out->text = address_is_zero(signer)
                    ? "a channel's deposit"
                    : text_format(arena, "a channel's deposit, which %s can sign away", address_format(signer).text);
    return intent_set_payment(network, abi_to_address(arguments[0]), arguments[2].word, false, out, error);
}

static enum status read_top_up(struct arena *arena, const struct network *network, const struct abi_value *arguments,
                               struct intent *out, struct error *error)
{
    out->channel = (struct channel_intent){.step = CHANNEL_STEP_TOP_UP, .id = abi_to_hash(arguments[0])};
    out->draws_on = network->channel;
    out->text = text_format(arena, "more for channel %s", hash_format(out->channel.id).text);
    return intent_set_payment(network, network->channel, arguments[1].word, false, out, error);
}

static const char *describe_votes(struct arena *arena, struct abi_value votes)
{
    struct buffer words = {.arena = arena};

    for (size_t i = 0; i < votes.count && i < COMMITTEE_MAX; i++)
        buffer_format(&words, "%s%s %s", i > 0 ? ", " : "",
                      address_format(abi_to_address(votes.items[i].items[0])).text,
                      abi_to_bool(votes.items[i].items[1]) ? "approves" : "rejects");
    buffer_format(&words, "%s", votes.count > COMMITTEE_MAX ? ", and more" : "");
    return buffer_text(&words);
}

/* What an owner must know of a call, besides what it pays and its job's terms; or NULL. */
static const char *describe_arguments(struct arena *arena, const char *function, const struct abi_value *arguments)
{
    if (text_equal(function, "transferFrom"))
        return text_format(arena, "from %s", address_format(abi_to_address(arguments[0])).text);
    if (text_equal(function, "transferWithAuthorization"))
        return text_format(arena, "relay %s base units that %s has signed over to %s",
                           u256_format(arguments[2].word).text, address_format(abi_to_address(arguments[0])).text,
                           address_format(abi_to_address(arguments[1])).text);
    if (text_equal(function, "settle") || text_equal(function, "close"))
        return text_format(arena, "collect up to %s base units from channel %s", u256_format(arguments[1].word).text,
                           hash_format(abi_to_hash(arguments[0])).text);
    if (text_equal(function, "submitWork"))
        return text_format(arena, "the deliverable %s", hash_format(abi_to_hash(arguments[2])).text);
    if (text_equal(function, "castVote"))
        return abi_to_bool(arguments[2]) ? "approve the work" : "reject the work";
    if (text_equal(function, "castVotes"))
        return describe_votes(arena, arguments[2]);
    if (text_equal(function, "rule"))
        return text_format(arena, "%s of job %s", abi_to_bool(arguments[1]) ? "pay the provider" : "refund the client",
                           u256_format(arguments[0].word).text);
    return NULL;
}

static enum status read_call(struct arena *arena, const struct network *network, const struct known_call *known,
                             struct contract_call call, struct intent *out, struct error *error)
{
    struct abi_value arguments;

    *out = (struct intent){.policy_types = types_of(known), .target = call.to, .function = name_of(arena, known)};
    if (abi_decode_call(arena, known->signature, call.data, &arguments, error) != OK ||
        (known->effect >= CREATES && read_job(arena, known->effect, arguments, out, error) != OK))
        return FAIL_UNDECODABLE(error, "the arguments of %s cannot be read: %s", out->function, error->detail);
    out->text = known->contract >= VAULT ? abi_describe(arena, strchr(known->signature, '('), arguments)
                                         : describe_arguments(arena, out->function, arguments.items);
    switch (known->effect) {
    case FREE:
    case CREATES:
    case TOUCHES:
    case RELEASES: return OK;
    case PAYS_LINE: out->pays_line = true; return OK;
    case SENDS:
    case ALLOWS:
        TRY(intent_set_payment(network, abi_to_address(arguments.items[arguments.count - 2]),
                               arguments.items[arguments.count - 1].word, known->effect == SENDS, out, error));
        if (known->effect == ALLOWS)
            intent_grant_allowance(network, out);
        return OK;
    case DEPOSITS:
    case RETURNS:
        out->draws_on = network->vault;
        out->is_uncharged = known->effect == DEPOSITS;
        if (out->is_uncharged)
            out->text = "it stays the account's own";
        return intent_set_payment(network, network->vault, arguments.items[arguments.count - 1].word, false, out,
                                  error);
    case OPENS: return read_opening(arena, network, arguments.items, out, error);
    case TOPS_UP: return read_top_up(arena, network, arguments.items, out, error);
    case POSTS:
    case FUNDS: return read_stake(arena, network, known, arguments, STAKE_DEPOSIT, out, error);
    case STAKES: return read_stake(arena, network, known, arguments, STAKE_BOND, out, error);
    case APPEALS: return read_stake(arena, network, known, arguments, STAKE_APPEAL, out, error);
    case CHALLENGES:
        if (!address_equal(out->terms->arbiter, call.to))
            return FAIL_UNDECODABLE(error, "the terms in this challenge name another arbiter");
        return read_stake(arena, network, known, arguments, STAKE_CHALLENGE, out, error);
    }
    UNREACHABLE();
}

enum status intent_from_call(struct arena *arena, const struct network *network, struct contract_call call,
                             struct u256 value, struct intent *out, struct error *error)
{
    if (call.data.length == 0) {
        *out = (struct intent){.policy_types = POLICY_BIT(POLICY_TRANSFER),
                               .target = call.to,
                               .function = NATIVE_TRANSFER,
                               .purse = PURSE_NATIVE};
        return intent_set_payment(network, call.to, value, true, out, error);
    }
    if (!u256_is_zero(value))
        return FAIL_UNDECODABLE(error, "no function that the wallet knows takes a value in %s",
                                family_coin(FAMILY_EVM).symbol);
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        if (is_at(network, CALLS[i].contract, call.to) && abi_has_selector(call.data, CALLS[i].signature))
            return read_call(arena, network, &CALLS[i], call, out, error);
    }
    return FAIL_UNDECODABLE(error, "the wallet does not know this function of %s", network_name(network, call.to).text);
}
