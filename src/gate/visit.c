#include "gate/visit.h"

#include <string.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "crypto/keccak.h"

enum { FIRST_PAUSE_MS = 10, PAUSE_MS_MAX = 500 };

bool gate_offers(const struct gate *gate, enum protocol protocol)
{
    return (gate->protocols & PROTOCOL_BIT(protocol)) != 0;
}

int64_t gate_now_s(const struct gate *gate)
{
    return clock_now_s() + gate->chain_ahead_s;
}

bool gate_sells(const struct gate *gate, const struct route *route, enum protocol protocol)
{
    return route != NULL && !amount_is_zero(route->price) && gate_offers(gate, protocol) &&
           (route->unit == UNIT_REQUEST || protocol == PROTOCOL_MPP_SESSION);
}

/* The server has checked the host's name, but not what follows it. */
const char *visit_origin(const struct visit *visit)
{
    const char *host = http_request_header(visit->request, "Host");
    size_t length = strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:-[]");

    if (visit->gate->settings->front.public_url != NULL)
        return visit->gate->settings->front.public_url;
    return text_format(visit->arena, "%s://%.*s", visit->gate->settings->front.tls_key != NULL ? "https" : "http",
                       length < 100 ? (int)length : 100, host);
}

enum status visit_hash_request(const struct visit *visit, struct hash *out, struct error *error)
{
    struct keccak state = {0};

    keccak_add_text(&state, visit->request->method);
    keccak_add_text(&state, visit->request->target);
    TRY(spool_copy(visit->request->spool, 0, UINT64_MAX, keccak_sink(&state), error));
    *out = keccak_finish(&state);
    return OK;
}

enum status visit_persist(struct visit *visit, enum status (*attempt)(struct visit *, void *, struct error *),
                          void *context, struct error *error)
{
    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = 2 * pause_ms < PAUSE_MS_MAX ? 2 * pause_ms : PAUSE_MS_MAX) {
        enum status status = attempt(visit, context, error);

        if (status != ERR_CONFLICT || !error_is(error, SALE_BUSY))
            return status;
        if (clock_monotonic_ms() >= visit->deadline_ms)
            return FAIL_SETTLEMENT_PENDING(error);
        http_request_linger(visit->request, true);
        TRY(stop_or_sleep(pause_ms, error));
    }
}

struct hash hash_for(const char *purpose, struct hash subject, const char *text)
{
    struct keccak state = {0};

    keccak_add_text(&state, purpose);
    keccak_update(&state, BYTES_OF(subject.bytes));
    keccak_add_text(&state, text);
    return keccak_finish(&state);
}
