#include "threshold/cosigning.h"

#include <string.h>

#include "crypto/keccak.h"
#include "threshold/engine.h"

enum { ENGINE, LINK };

static enum status relay(const struct cosigning *cosigning, struct arena *arena, struct duct *engine, uint8_t other,
                         struct frame *out_result, struct error *error)
{
    struct duct *const ducts[] = {[ENGINE] = engine, [LINK] = cosigning->link};

    for (;;) {
        struct frame frame = {0};
        size_t index;
        enum status status = ducts_await(ducts, COUNT_OF(ducts), cosigning->deadline_ms, &index, &frame, error);

        TRY(index == ENGINE ? engine_check(arena, status, frame, error) : status);
        if (index == ENGINE && frame.kind == ENGINE_RESULT) {
            *out_result = frame;
            return OK;
        }
        if (frame.kind != ENGINE_MESSAGE)
            return FAIL(error, ERR_REMOTE, "PROTOCOL_BROKEN", "a message came out of turn");
        duct_send(ducts[index == ENGINE ? LINK : ENGINE], (struct frame){ENGINE_MESSAGE, other, frame.payload});
    }
}

static enum status run(const struct cosigning *cosigning, struct arena *arena, struct signature *out,
                       struct error *error)
{
    uint8_t other = parties_find(&cosigning->share->parties, duct_peer(cosigning->link));
    const uint8_t job[] = {ENGINE_SIGN, other, out != NULL};
    struct hash id = sha256_pair(sha256_pair(cosigning->draws[0], cosigning->draws[1]), keccak256(cosigning->preimage));
    struct duct *engine;
    struct frame result;

    INVARIANT(other < cosigning->share->parties.count);
    TRY(engine_start(arena, BYTES_OF(job), id, &engine, error));
    engine_give(engine, cosigning->share->secret);
    engine_give(engine, cosigning->preimage);
    TRY(relay(cosigning, arena, engine, other, &result, error));
    if (out == NULL) {
        duct_send(cosigning->link, (struct frame){ENGINE_MESSAGE, other, result.payload});
        return OK;
    }
    INVARIANT(result.payload.length == sizeof out->r + sizeof out->s);
    memcpy(out->r, result.payload.data, sizeof out->r);
    memcpy(out->s, result.payload.data + sizeof out->r, sizeof out->s);
    return OK;
}

enum status cosigning_run(const struct cosigning *cosigning, struct signature *out, struct error *error)
{
    struct arena arena = {0};
    enum status status = run(cosigning, &arena, out, error);

    arena_reset(&arena);
    return status;
}
