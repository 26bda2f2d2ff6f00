#include "wallet/owner_routes.h"

#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "wallet/admit.h"
#include "wallet/audit.h"
#include "wallet/freeze.h"
#include "wallet/grant_json.h"
#include "wallet/holds.h"
#include "wallet/onboarding.h"

/* What a route has to work with, inside its transaction. */
struct visit {
    const struct wallet *wallet;
    struct http_request *request;
    struct books books;
    const char *id; /* from the path, or NULL */
    struct field body;
};

static const char *id_of(struct http_request *request)
{
    const char *id = http_request_parameter(request, "id");

    return id != NULL ? text_from_bytes(request->arena, bytes_from_text(id)) : NULL;
}

/* Nothing is answered until the transaction has been committed. */
static enum status serve(const struct wallet *wallet, struct http_request *request, enum db_access access,
                         enum status (*work)(const struct visit *visit, json_t **out, struct error *error),
                         unsigned status_code, struct error *error)
{
    struct visit visit = {.wallet = wallet, .request = request, .id = id_of(request)};
    json_t *body = NULL;
    json_t *reply = NULL;

    TRY(wallet_check_overseer(wallet, http_request_bearer(request), error));
    if (request->body.length > 0)
        TRY(http_request_json(request, &body, error));
    visit.body = field_root(request->arena, body, "");
    TRY(ledger_begin(wallet->ledger, request->arena, access, &visit.books, error));
    TRY(db_end(visit.books.transaction, work(&visit, &reply, error), error));
    return http_reply_json(request, status_code, reply);
}

static json_t *describe(struct books books, const struct grant *grant)
{
    return grant_to_json(books.arena, books.network, grant, books.now_s);
}

static enum status announce(struct books books, const struct grant *grant, json_t **out, struct error *error)
{
    *out = describe(books, grant);

    const char *detail = text_format(books.arena, "\"%s\", for the account %s, until %s, can lose %s", grant->pact.name,
                                     grant->pact.account, time_format(grant->expires_s).text,
                                     json_string_value(json_object_get(*out, "can_lose")));
    log_info("issued Pact %s, %s", grant->id, detail);
    return audit_append(books, (struct audit_entry){.event = "issued", .pact = grant->id, .detail = detail}, error);
}

static enum status issue(const struct visit *visit, json_t **out, struct error *error)
{
    struct books books = visit->books;
    struct account *account;
    struct grant grant;
    struct pact pact;
    const char *token;

    TRY(pact_from_json(books.network, visit->body, &pact, error));
    TRY_IN(wallet_find_named(visit->wallet, books.arena, pact.account, &account, error), error, "account");
    TRY(ledger_issue(books, &pact, account->sender.account, &grant, &token, error));
    TRY(announce(books, &grant, out, error));
    /* A co-signer holds every request to its Pacts, whoever makes it. */
    if (visit->wallet->cosigned_tend == NULL)
        json_put(*out, "token", json_make(books.arena, "s", token));
    return OK;
}

enum status post_pact(void *service, struct http_request *request, struct error *error)
{
    TRY(wallet_check_owner(service, http_request_bearer(request), error));
    return serve(service, request, DB_WRITE, issue, 201, error);
}

static enum status list(const struct visit *visit, json_t **out, struct error *error)
{
    json_t *pacts = json_make(visit->books.arena, "[]");
    struct grant *grants;
    size_t count;

    TRY(ledger_list(visit->books, &grants, &count, error));
    for (size_t i = 0; i < count; i++)
        json_push(pacts, describe(visit->books, &grants[i]));
    *out = json_make(visit->books.arena, "{sO}", "pacts", pacts);
    return OK;
}

enum status get_pacts(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_READ, list, 200, error);
}

static enum status show(const struct visit *visit, json_t **out, struct error *error)
{
    struct grant grant;

    TRY(ledger_find(visit->books, visit->id, &grant, error));
    *out = describe(visit->books, &grant);
    return OK;
}

enum status get_pact(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_READ, show, 200, error);
}

/* Time added to a Pact that has expired counts from now. */
static enum status extend(const struct visit *visit, json_t **out, struct error *error)
{
    struct books books = visit->books;
    struct grant grant;
    int64_t more_s;

    TRY(ledger_find(books, visit->id, &grant, error));
    if (grant.revoked)
        return FAIL_HINT(error, ERR_CONFLICT, "PACT_REVOKED", "issue a new one, which has a new token",
                         "Pact %s has been revoked for good", grant.id);
    TRY(pact_extend(books.network, visit->body, &grant.pact, &more_s, error));
    if (more_s > 0)
        grant.expires_s = (grant.expires_s > books.now_s ? grant.expires_s : books.now_s) + more_s;
    TRY(ledger_save_terms(books, &grant, error));
    *out = describe(books, &grant);
    return audit_append(books,
                        (struct audit_entry){.event = "extended",
                                             .pact = grant.id,
                                             .detail = json_compact(books.arena, visit->body.value)},
                        error);
}

enum status post_extension(void *service, struct http_request *request, struct error *error)
{
    TRY(wallet_check_owner(service, http_request_bearer(request), error));
    return serve(service, request, DB_WRITE, extend, 200, error);
}

enum status post_check(void *service, struct http_request *request, struct error *error)
{
    struct wallet *wallet = service;
    struct books books;
    struct grant grant;
    json_t *verdict;
    json_t *body;

    TRY(wallet_check_owner(wallet, http_request_bearer(request), error));
    TRY(http_request_json(request, &body, error));
    TRY(ledger_begin(wallet->ledger, request->arena, DB_READ, &books, error));
    TRY(db_end(books.transaction, ledger_find(books, id_of(request), &grant, error), error));
    TRY(admit_check(wallet, &grant, field_root(request->arena, body, ""), &verdict, error));
    return http_reply_json(request, 200, verdict);
}

enum status post_revocation(void *service, struct http_request *request, struct error *error)
{
    const struct wallet *wallet = service;
    const char *id = id_of(request);
    json_t *pacts;

    TRY(wallet_check_overseer(service, http_request_bearer(request), error));
    TRY(freeze(service, request->arena, id, &pacts, error));

    json_t *result = id != NULL ? json_array_get(pacts, 0) : json_make(request->arena, "{sO}", "pacts", pacts);
    json_put(result, "at_cosigner", json_boolean(wallet->cosigned_tend != NULL));
    return http_reply_json(request, 200, result);
}

static enum status list_pending(const struct visit *visit, json_t **out, struct error *error)
{
    json_t *requests;

    TRY(holds_list_pending(visit->books, &requests, error));
    *out = json_make(visit->books.arena, "{sO}", "requests", requests);
    return OK;
}

enum status get_requests(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_READ, list_pending, 200, error);
}

static enum status decide(const struct visit *visit, bool approves, json_t **out, struct error *error)
{
    struct grant grant;
    struct hold hold;
    json_t *issued;

    TRY(holds_decide(visit->books, visit->id, approves, visit->wallet->rules.review_window_s, &hold, error));
    *out = hold_to_json(visit->books.arena, &hold);
    if (!approves || !text_equal(hold.pact, ONBOARDING))
        return OK;
    /* Anyone can ask for a Pact, so a pass that could grant one could spend. The failure undoes the approval. */
    if (wallet_check_owner(visit->wallet, http_request_bearer(visit->request), error) != OK)
        return FAIL_HINT(error, ERR_DENIED, "NEEDS_OWNER_TOKEN", "grant it with `tallyrod pact approve`",
                         "the wallet's page cannot grant a Pact");
    TRY(onboarding_grant(visit->wallet, visit->books, &hold, &grant, error));
    TRY(announce(visit->books, &grant, &issued, error));
    json_put(*out, "issued", issued);
    return OK;
}

static enum status approve(const struct visit *visit, json_t **out, struct error *error)
{
    return decide(visit, true, out, error);
}

static enum status reject(const struct visit *visit, json_t **out, struct error *error)
{
    return decide(visit, false, out, error);
}

enum status post_approval(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_WRITE, approve, 200, error);
}

enum status post_rejection(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_WRITE, reject, 200, error);
}

static enum status read_audit(const struct visit *visit, json_t **out, struct error *error)
{
    const char *text = http_request_query(visit->request, "after");
    int64_t after = 0;

    if (text != NULL)
        TRY_IN(text_to_integer(text, 0, INT64_MAX, &after, error), error, "after");
    return audit_read(visit->books, after, out, error);
}

enum status get_audit(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_READ, read_audit, 200, error);
}

static enum status read_notable(const struct visit *visit, json_t **out, struct error *error)
{
    struct field query = field_root(visit->books.arena, NULL, "");
    const char *kind = NULL;
    int64_t before = INT64_MAX;
    size_t index;

    TRY(http_request_query_json(visit->request, &query.value, error));
    TRY(field_object(query, KEYS("kind", "before"), error));
    if (field_present(field_get(query, "before")))
        TRY(field_integer(field_get(query, "before"), 1, INT64_MAX, &before, error));
    if (field_present(field_get(query, "kind"))) {
        TRY(field_choice(field_get(query, "kind"), AUDIT_KIND_NAMES, &index, error));
        kind = AUDIT_KIND_NAMES[index];
    }
    return audit_read_notable(visit->books, kind, before, out, error);
}

enum status get_notable_audit(void *service, struct http_request *request, struct error *error)
{
    return serve(service, request, DB_READ, read_notable, 200, error);
}

enum status get_accounts(void *service, struct http_request *request, struct error *error)
{
    const struct wallet *wallet = service;
    json_t *accounts = json_make(request->arena, "[]");

    TRY(wallet_check_overseer(wallet, http_request_bearer(request), error));
    for (size_t i = 0; i < wallet->account_count; i++)
        json_push(accounts, json_make(request->arena, "{ss ss ss}", "name", wallet->accounts[i].name, "signer",
                                      wallet->accounts[i].signer.kind, "address",
                                      address_format(wallet->accounts[i].sender.account).text));
    return http_reply_json(request, 200, json_make(request->arena, "{sO}", "accounts", accounts));
}
