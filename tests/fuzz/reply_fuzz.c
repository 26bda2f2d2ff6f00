/* What other programs answer: a chain's logs and reverts, a node's specifications, a model's completions, a problem,
 * and PostgreSQL's values. The input's first byte chooses, and the rest is the answer. */
#include <string.h>

#include "base/text.h"
#include "brain/api.h"
#include "chain/escrow_event.h"
#include "chain/revert.h"
#include "chain/vault_event.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/hmac.h"
#include "db/postgres_sql.h"
#include "http/problem.h"
#include "market/spec.h"
#include "pay/transfer.h"

/* A byte for the number of topics, the topics, and the data. */
static void read_as_log(struct arena *arena, struct bytes bytes)
{
    struct event_log log = {.topic_count = bytes.length > 0 ? bytes.data[0] % (LOG_TOPICS_MAX + 1) : 0};
    size_t head_bytes = 1 + log.topic_count * sizeof(struct hash);
    struct escrow_event escrow;
    struct vault_event vault;
    struct error error;

    if (bytes.length < head_bytes)
        return;
    memcpy(log.topics, bytes.data + 1, head_bytes - 1);
    log.data = bytes_slice(bytes, head_bytes, bytes.length - head_bytes);
    if (escrow_event_decode(arena, &log, &escrow, &error) == OK)
        INVARIANT(escrow.job_id >= 0 && (escrow.kind != EVENT_JOB_CREATED || escrow.terms != NULL));
    if (vault_event_decode(arena, &log, &vault, &error) != OK)
        INVARIANT(error.code[0] != '\0');
}

static void read_as_revert(struct arena *arena, struct bytes bytes)
{
    struct error error;

    revert_describe(arena, bytes, &error);
    INVARIANT(error.status == ERR_REVERTED && text_is_valid(bytes_from_text(error.detail)));
}

static void read_as_stored(struct arena *arena, struct bytes bytes)
{
    struct signed_transfer payment;
    struct db_value value;
    struct terms terms;
    struct error error;

    if (terms_decode(arena, bytes, &terms, &error) == OK)
        INVARIANT(terms.committee.size <= COMMITTEE_MAX);
    if (transfer_decode(arena, bytes, &payment, &error) == OK)
        INVARIANT(bytes_equal(transfer_encode(arena, &payment), bytes));
    if (postgres_read_value(arena, POSTGRES_NUMERIC, bytes, &value))
        INVARIANT(value.type == DB_INTEGER);
}

static void read_as_json(struct arena *arena, struct bytes bytes)
{
    struct completion completion = {0};
    struct error error;
    struct spec spec;
    json_t *json;

    if (spec_decode(arena, bytes, &spec, &error) == OK)
        INVARIANT(json_is_object(spec_to_json(arena, &spec)));
    if (http_problem_read(arena, 400, bytes, &error))
        INVARIANT(text_is_valid(bytes_from_text(error.detail)));
    if (json_parse(arena, bytes, &json, &error) != OK)
        return;
    (void)json_canonical(arena, json);
    for (int i = 0; i < 2; i++) {
        if ((i == 0 ? OPENAI_API : ANTHROPIC_API).read(field_root(arena, json, ""), &completion))
            INVARIANT(completion.input_tokens >= 0 && completion.output_tokens >= 0);
    }
}

static void read_as_text(struct arena *arena, struct bytes bytes)
{
    const char *text = text_from_bytes(arena, bytes);
    struct bytes decoded;
    struct error error;
    const char *url;
    int64_t again_s;
    int64_t time_s;

    if (base64_decode_any(arena, text, &decoded))
        INVARIANT(decoded.length <= bytes.length);
    if (time_parse(text, &time_s) && time_s >= 0 && time_s < INT32_MAX)
        INVARIANT(time_parse(time_format(time_s).text, &again_s) && again_s == time_s);
    if (http_url_parse(arena, text, &url, &error) == OK)
        INVARIANT(strstr(url, "://") != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    static void (*const readers[])(struct arena *, struct bytes) = {read_as_log, read_as_stored, read_as_json,
                                                                    read_as_text};
    struct arena arena = {0};

    /* A revert is looked up in every ABI, which is slow, so few inputs are taken for one. */
    if (length > 0 && input[0] == UINT8_MAX && length % 32 == 5)
        read_as_revert(&arena, (struct bytes){input + 1, length - 1});
    else if (length > 0)
        readers[input[0] % COUNT_OF(readers)](&arena, (struct bytes){input + 1, length - 1});
    arena_reset(&arena);
    return 0;
}
