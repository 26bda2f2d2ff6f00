#include "task/access.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "chain/typed.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "codec/times.h"
#include "evm/message.h"
#include "pay/transfer.h"

static json_t *access_typed(struct arena *arena, const struct network *network, struct address user, int64_t deadline_s)
{
    return typed_for_vault(arena, network, TYPED_TASK_ACCESS,
                           json_make(arena, "{ss ss sI}", "user", address_format(user).text, "node", network->node_url,
                                     "deadline", (json_int_t)deadline_s));
}

enum status access_sign(const struct market *market, struct arena *arena, int64_t deadline_s, const char **out,
                        struct error *error)
{
    struct bytes signature;

    TRY(wallet_client_sign(market->wallet, arena, market->account,
                           access_typed(arena, market->network, market->account, deadline_s), &signature, error));
    *out = text_format(arena, "%s.%" PRId64 ".%s", address_format(market->account).text, deadline_s,
                       hex_encode(arena, signature));
    return OK;
}

enum status access_check_signature(struct rpc chain, struct arena *arena, const struct network *network, json_t *typed,
                                   struct bytes signature, struct address user, struct error *error)
{
    struct eip712 hashed;
    struct error refusal;
    bool is_accepted;

    if (typed_check_signer(arena, typed, signature, user, &refusal) == OK)
        return OK;
    /* ERC-1271 has no counterpart that a node could ask on Stellar. */
    if (network->family == FAMILY_STELLAR)
        return (*error = refusal).status;
    TRY(eip712_hash(field_root(arena, typed, ""), &hashed, error));
    TRY(contract_accepts(chain, arena, network->vault, user, hashed.digest, signature, &is_accepted, error));
    return is_accepted ? OK : (*error = refusal).status;
}

static enum status check_token(struct rpc chain, struct arena *arena, const struct network *network, const char *token,
                               struct address *out_user, struct error *error)
{
    const char *first = token != NULL ? strchr(token, '.') : NULL;
    const char *second = first != NULL ? strchr(first + 1, '.') : NULL;
    struct bytes signature;
    int64_t deadline_s;

    if (second == NULL)
        return FAIL(error, ERR_INPUT, "BAD_TOKEN", "the bearer token must be ADDRESS.DEADLINE.SIGNATURE");
    TRY(address_parse_on(network->family, text_format(arena, "%.*s", (int)(first - token), token), out_user, error));
    TRY(text_to_integer(text_format(arena, "%.*s", (int)(second - first - 1), first + 1), 0, INT64_MAX, &deadline_s,
                        error));
    TRY(hex_decode(arena, second + 1, &signature, error));
    if (deadline_s < clock_now_s() || deadline_s > clock_now_s() + ACCESS_LIFE_S_MAX)
        return FAIL(error, ERR_INPUT, "BAD_TOKEN", "its deadline must be within %s from now, which is %s",
                    duration_format(ACCESS_LIFE_S_MAX).text, time_format(clock_now_s()).text);
    return access_check_signature(chain, arena, network, access_typed(arena, network, *out_user, deadline_s), signature,
                                  *out_user, error);
}

enum status access_check(struct rpc chain, struct arena *arena, const struct network *network, const char *token,
                         struct address *out_user, struct error *error)
{
    struct error cause;
    enum status status = check_token(chain, arena, network, token, out_user, &cause);

    if (status != ERR_INPUT)
        return status == OK ? OK : (*error = cause).status;
    error_set(error, ERR_UNAUTHORIZED, "NOT_SIGNED_IN", "cannot sign you in: %s", cause.detail);
    error_set_hint(error, "sign a TaskAccess for the node %s", network->node_url);
    return ERR_UNAUTHORIZED;
}
