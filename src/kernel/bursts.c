#include "kernel/bursts.h"

#include <string.h>

struct sketch sketch_answers(const uint16_t *answers, size_t count)
{
    size_t used = count < SKETCH_SLOTS ? count : SKETCH_SLOTS;
    struct sketch sketch = {{0}};

    for (size_t i = 0; i < used; i++)
        sketch.slots[i] = (uint16_t)(answers[i * count / used] + 1);
    return sketch;
}

/* One-permutation MinHash of every four bytes in a row, which an insertion disturbs no more than a change does. */
struct sketch sketch_module(struct bytes module)
{
    struct sketch sketch = {{0}};

    for (size_t i = 0; i + sizeof(uint32_t) <= module.length; i++) {
        uint32_t gram;

        memcpy(&gram, module.data + i, sizeof gram);

        uint64_t hash = (gram + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
        uint16_t *slot = &sketch.slots[(hash >> 48) % SKETCH_SLOTS];
        uint16_t value = (uint16_t)(hash >> 32) | 1;
        *slot = value > *slot ? value : *slot;
    }
    return sketch;
}

bool sketch_is_near(const struct sketch *first, const struct sketch *second)
{
    size_t used = 0;
    size_t different = 0;

    for (size_t i = 0; i < SKETCH_SLOTS; i++) {
        used += first->slots[i] != 0 || second->slots[i] != 0;
        different += first->slots[i] != second->slots[i];
    }
    return different <= 1 || different * 100 <= used * NEAR_PERCENT;
}

static enum status read_count(struct field field, int64_t *out, struct error *error)
{
    return field_present(field) ? field_integer(field, 1, BURST_COUNT_MAX, out, error) : OK;
}

enum status burst_limits_read(struct field field, struct burst_limits *out, struct error *error)
{
    *out = (struct burst_limits){
        .window_s = 600, .pause_s = 30, .throttle_after = 4, .escalate_after = 8, .freeze_after = 12};
    if (!field_present(field))
        return OK;
    TRY(field_object(field, KEYS("window", "pause", "throttle_after", "escalate_after", "freeze_after"), error));
    if (field_present(field_get(field, "window")))
        TRY(field_duration(field_get(field, "window"), &out->window_s, error));
    if (field_present(field_get(field, "pause")))
        TRY(field_duration(field_get(field, "pause"), &out->pause_s, error));
    TRY(read_count(field_get(field, "throttle_after"), &out->throttle_after, error));
    TRY(read_count(field_get(field, "escalate_after"), &out->escalate_after, error));
    TRY(read_count(field_get(field, "freeze_after"), &out->freeze_after, error));
    if (out->throttle_after > out->escalate_after || out->escalate_after > out->freeze_after)
        return FAIL_FIELD(field, error,
                          "throttle_after, escalate_after and freeze_after are %d, %d and %d, but must not fall",
                          (int)out->throttle_after, (int)out->escalate_after, (int)out->freeze_after);
    return OK;
}

enum burst_stage burst_stage(struct burst_limits limits, int64_t near_count, int64_t quiet_ms)
{
    if (near_count >= limits.freeze_after)
        return BURST_FREEZE;
    if (near_count >= limits.escalate_after)
        return BURST_ESCALATE;
    return near_count >= limits.throttle_after && quiet_ms < limits.pause_s * 1000 ? BURST_THROTTLE : BURST_NONE;
}
