/* What several routes read from a request. A query is read as a JSON object of texts, so that its errors name the
 * parameter as a body's name the field. */
#ifndef TALLYROD_NODE_REQUESTS_H
#define TALLYROD_NODE_REQUESTS_H

#include "market/job.h"
#include "node/routes.h"

/* Any key but these is an error. */
MUST_USE enum status request_query(struct http_request *request, const char *const *keys, struct field *out,
                                   struct error *error);
MUST_USE enum status request_body(struct http_request *request, const char *const *keys, struct field *out,
                                  struct error *error);
/* A hash of its Idempotency-Key, since anyone can read a run; or with no key, a fresh one. */
MUST_USE enum status request_idempotency_key(struct http_request *request, const char **out, struct error *error);
/* The {id} in its path. */
MUST_USE enum status request_id(const struct http_request *request, int64_t *out, struct error *error);
/* That it bears the token of the setting with that name. */
MUST_USE enum status request_check_token(const struct http_request *request, const char *token, const char *setting,
                                         struct error *error);

/* A query's text with commas in it, as a list. Anything but text is given back. */
struct field split_at_commas(struct field field);
/* Any address but zero. */
MUST_USE enum status read_party(struct field field, struct address *out, struct error *error);

/* These leave `out` alone if the field is missing. */
MUST_USE enum status optional_text(struct field field, const char **out, struct error *error);
MUST_USE enum status optional_integer(struct field field, int64_t minimum, int64_t maximum, int64_t *out,
                                      struct error *error);
MUST_USE enum status optional_address(struct field field, struct address *out, struct error *error);
enum { LISTED_ADDRESSES_MAX = 64 };
MUST_USE enum status optional_addresses(struct field field, struct addresses *out, struct error *error);
MUST_USE enum status optional_amount(struct field field, struct asset asset, struct amount *out, struct error *error);

enum { PAGE_DEFAULT = 50, PAGE_FULL_BYTES = 1 << 20 };

struct paging {
    int64_t before;
    int64_t limit;
};

MUST_USE enum status read_paging(struct field query, struct paging *out, struct error *error);
/* Builds {key: […], "next_before"} from the first column of `ids`, which has one more than `limit` if there are more.
 * `load` may give NULL to leave one out. Strangers decide how large an item is, and a page too large to read would
 * hide all that is on it, so a page also ends at PAGE_FULL_BYTES. */
struct page_source {
    const struct node *node;
    struct db_transaction *transaction;
    enum status (*load)(const struct page_source *source, struct arena *arena, int64_t id, json_t **out,
                        struct error *error);
};

MUST_USE enum status fill_page(const struct page_source *source, struct arena *arena, const char *key,
                               struct db_rows ids, int64_t limit, json_t **out, struct error *error);

#define TASK_KEYS "task", "criteria", "kind", "input_hash", "input_name", "input_uri", "reward", "fee", "bond"

/* What TASK_KEYS say. An input must be on the node already. Its location is written back, so that the same fields give
 * the same specification a second time. Of the terms, only the amounts are set. */
MUST_USE enum status read_task(const struct node *node, struct field fields, struct spec *out, struct terms *out_terms,
                               struct error *error);

/* A message that is signed for this node, for one use. */
enum { SIGNATURE_LIFE_S_MAX = 3600 };

struct one_use {
    struct hash digest;
    int64_t deadline_s;
};

#define ONE_USE_KEYS "nonce", "deadline", "signature"

/* Completes `message` from ONE_USE_KEYS, and checks that `signer` signed it, and that it is live and unused. */
MUST_USE enum status read_one_use(const struct node *node, struct field fields, const char *type, json_t *message,
                                  struct address signer, struct one_use *out, struct error *error);

#endif
