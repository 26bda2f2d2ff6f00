/* The transactions that post a job. */
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/keccak.h"
#include "market/job_json.h"
#include "node/calldata.h"
#include "node/publisher.h"
#include "node/requests.h"

#define POSTING_KEYS                                                                                                   \
    KEYS(TASK_KEYS, PAYMENT_KEYS, "step", "client_address", "committee", "quorum", "arbiter", "deadline",              \
         "delivery_window", "voting_window", "dispute_window", "starts_at")

static enum status read_window(struct field field, const char *fallback, int64_t *out_s, struct error *error)
{
    return field_present(field) ? field_duration(field, out_s, error) : duration_parse(fallback, out_s, error);
}

static enum status read_parties(const struct network *network, struct field fields, struct terms *terms,
                                struct error *error)
{
    TRY(read_party(field_get(fields, "client_address"), &terms->client, error));
    TRY(committee_from_json(split_at_commas(field_get(fields, "committee")), &terms->committee, error));
    terms->quorum = (int64_t)terms->committee.size / 2 + 1;
    TRY(optional_integer(field_get(fields, "quorum"), 1, COMMITTEE_MAX, &terms->quorum, error));
    terms->arbiter = network->arbiter;
    if (field_present(field_get(fields, "arbiter")))
        TRY(network_read_address(network, field_get(fields, "arbiter"), &terms->arbiter, error));
    return OK;
}

/* `starts_at` is written back, so that the same fields give the same terms a second time. */
static enum status read_times(const struct node *node, struct field fields, struct terms *terms, struct error *error)
{
    struct escrow_floors floors;
    int64_t bidding_s;
    int64_t start_s;

    TRY(read_window(field_get(fields, "deadline"), DEFAULT_DEADLINE, &bidding_s, error));
    TRY(read_window(field_get(fields, "delivery_window"), DEFAULT_DELIVERY_WINDOW, &terms->delivery_window_s, error));
    TRY(read_window(field_get(fields, "voting_window"), DEFAULT_VOTING_WINDOW, &terms->voting_window_s, error));
    TRY(read_window(field_get(fields, "dispute_window"), DEFAULT_DISPUTE_WINDOW, &terms->dispute_window_s, error));
    TRY(escrow_read_floors(node->chain, fields.arena, node->network->escrow, &floors, error));
    TRY(terms_check(terms, bidding_s, floors, node->network->token.asset, error));

    TRY(eth_now(node->chain, fields.arena, &start_s, error));
    TRY(optional_integer(field_get(fields, "starts_at"), start_s - bidding_s, start_s + WINDOW_S_MAX, &start_s, error));
    json_put(fields.value, "starts_at", json_make(fields.arena, "I", (json_int_t)start_s));
    terms->deadline_s = start_s + bidding_s;
    return OK;
}

static enum status add_posting(struct recipe *recipe, struct field fields, const struct terms *terms,
                               struct error *error)
{
    static const char *const steps[] = {"postJob", "createJob", NULL};
    const struct network *network = recipe->node->network;
    struct arena *arena = recipe->arena;
    struct abi_value terms_value = terms_to_abi(arena, terms);
    const char *location;
    struct abi_value payment;
    size_t step = 0;

    if (field_present(field_get(fields, "step")))
        TRY(field_choice(field_get(fields, "step"), steps, &step, error));
    TRY(publisher_locate_spec(&recipe->node->library, arena, terms->spec_hash, &location, error));

    struct abi_value uri = abi_text(location);
    if (text_equal(steps[step], "createJob")) {
        recipe_add(recipe, ESCROW_CREATE_JOB, terms->client,
                   eth_function(arena, network->escrow, ESCROW_CREATE_JOB, ABI_TUPLE(arena, terms_value, uri)));
        return OK;
    }
    TRY(recipe_pay(recipe, fields, terms->client, order_for_posting(arena, network, terms), &payment, error));
    recipe_add(recipe, ESCROW_POST_JOB, terms->client,
               eth_function(arena, network->escrow, ESCROW_POST_JOB, ABI_TUPLE(arena, terms_value, uri, payment)));
    return OK;
}

static enum status reply_posting(const struct node *node, struct http_request *request, struct field fields,
                                 struct error *error)
{
    struct arena *arena = request->arena;
    struct recipe recipe = recipe_start(node, arena);
    struct amount appeal_bond;
    struct bytes encoded;
    struct terms terms;
    struct spec spec;

    TRY(read_task(node, fields, &spec, &terms, error));
    TRY(spec_encode(arena, &spec, &encoded, error));
    terms.spec_hash = keccak256(encoded);
    TRY(read_parties(node->network, fields, &terms, error));
    TRY(read_times(node, fields, &terms, error));
    TRY(recipe_add_appeal_bond(&recipe, &terms, &appeal_bond, error));
    TRY(add_posting(&recipe, fields, &terms, error));
    json_put(recipe.reply, "spec", spec_to_json(arena, &spec));
    json_put(recipe.reply, "terms", terms_to_json(arena, &terms));
    return http_reply_json(request, 200, recipe.reply);
}

enum status get_post_calldata(void *service, struct http_request *request, struct error *error)
{
    struct field query;

    TRY(request_query(request, POSTING_KEYS, &query, error));
    return reply_posting(service, request, query, error);
}

enum status post_post_calldata(void *service, struct http_request *request, struct error *error)
{
    struct field body;

    TRY(request_body(request, POSTING_KEYS, &body, error));
    return reply_posting(service, request, body, error);
}
