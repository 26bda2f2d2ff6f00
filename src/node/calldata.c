#include "node/calldata.h"

#include <string.h>

#include "chain/typed.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "market/appeal.h"

/* Long enough for a bid to be sealed in the meantime. A Pact's budget is tied up until an unused one runs out. */
enum { AUTHORIZATION_S = 600 };

#define TOKEN_APPROVE "approve(address,uint256)"

struct recipe recipe_start(const struct node *node, struct arena *arena)
{
    return (struct recipe){
        node, arena, json_make(arena, "{sI s[]}", "chain_id", (json_int_t)node->network->chain_id, "transactions")};
}

void recipe_add(struct recipe *recipe, const char *signature, struct address from, struct contract_call call)
{
    struct address_text sender = address_format(from);

    json_push(json_object_get(recipe->reply, "transactions"),
              json_make(recipe->arena, "{ss% ss? ss ss}", "step", signature, strcspn(signature, "("), "from",
                        address_is_zero(from) ? NULL : sender.text, "to", address_format(call.to).text, "data",
                        hex_encode(recipe->arena, call.data)));
}

void recipe_add_job_call(struct recipe *recipe, const struct job *job, const char *signature, struct address from,
                         struct abi_value more)
{
    recipe_add(recipe, signature, from,
               escrow_job_call(recipe->arena, recipe->node->network, signature, job->id, &job->terms, more));
}

enum status recipe_add_appeal_bond(struct recipe *recipe, const struct terms *terms, struct amount *out,
                                   struct error *error)
{
    TRY(appeal_quote(recipe->node->chain, recipe->arena, terms, out, error));
    json_put(recipe->reply, "appeal_bond",
             json_make(recipe->arena, "s", amount_format(*out, recipe->node->network->token.asset).text));
    return OK;
}

static json_t *authorization_for(const struct recipe *recipe, struct address payer, struct payment_order order,
                                 const struct payment *payment)
{
    struct token_authorization authorization = payment_authorization(recipe->arena, payer, order, payment);

    return typed_authorization(recipe->arena, recipe->node->network, TYPED_RECEIVE_AUTHORIZATION, &authorization);
}

static enum status offer_both_ways(struct recipe *recipe, struct field fields, struct address payer,
                                   struct payment_order order, struct error *error)
{
    struct arena *arena = recipe->arena;
    json_t *parameters = json_keep(arena, json_copy(fields.value));
    struct payment offer = {.salt = hash_random()};

    TRY(eth_now(recipe->node->chain, arena, &offer.valid_before_s, error));
    offer.valid_before_s += AUTHORIZATION_S;
    json_put(parameters, "payment_salt", json_make(arena, "s", hash_format(offer.salt).text));
    json_put(parameters, "payment_valid_before", json_make(arena, "I", (json_int_t)offer.valid_before_s));
    json_put(recipe->reply, "authorization",
             json_make(arena, "{sO sO}", "typed_data", authorization_for(recipe, payer, order, &offer), "parameters",
                       parameters));
    recipe_add(recipe, TOKEN_APPROVE, payer,
               eth_function(arena, recipe->node->network->token.address, TOKEN_APPROVE,
                            ABI_TUPLE(arena, abi_address(order.payee), abi_amount(order.amount))));
    return OK;
}

/* The signature is not checked, since a contract's account may have made it. */
enum status recipe_pay(struct recipe *recipe, struct field fields, struct address payer, struct payment_order order,
                       struct abi_value *out, struct error *error)
{
    struct field salt = field_get(fields, "payment_salt");
    struct field valid_before = field_get(fields, "payment_valid_before");
    struct field signature = field_get(fields, "payment_signature");
    struct payment payment = {0};

    if (field_present(salt) || field_present(valid_before) || field_present(signature)) {
        TRY(field_hash(salt, &payment.salt, error));
        TRY(field_integer(valid_before, 0, INT64_MAX, &payment.valid_before_s, error));
        TRY(field_hex(signature, &payment.signature, error));
    } else if (!amount_is_zero(order.amount)) {
        TRY(offer_both_ways(recipe, fields, payer, order, error));
    }
    *out = payment_to_abi(recipe->arena, &payment);
    return OK;
}
