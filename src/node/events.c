/* An event's id is "IDENTITY-SEQUENCE", from market/feed.h. */
#include "node/events.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "http/stream.h"
#include "market/feed.h"

enum { BATCH_EVENTS = 256 };

static const char *id_of(struct arena *arena, struct feed_head head, int64_t sequence)
{
    return text_format(arena, "%s-%" PRId64, head.identity, sequence);
}

/* False for an id that this index did not give. */
static bool find_place(struct arena *arena, struct feed_head head, const char *last_id, int64_t *out)
{
    const char *prefix = text_format(arena, "%s-", head.identity);
    struct error unused;

    *out = 0;
    return text_equal(last_id, "0") ||
           (text_starts_with(last_id, prefix) &&
            text_to_integer(last_id + strlen(prefix), 0, head.sequence, out, &unused) == OK);
}

/* The first event has an id, so that a reader which is cut off before any other still misses nothing. */
enum status events_subscribe(struct readers *readers, struct db *index, struct http_request *request,
                             const char *last_id, int64_t job_id, struct error *error)
{
    struct arena *arena = request->arena;
    struct feed_head head;
    int64_t sequence;

    TRY(feed_read_head(index, arena, &head, error));

    bool resumes = last_id != NULL && find_place(arena, head, last_id, &sequence);
    const char *name = last_id == NULL || resumes ? "Listening" : "Reset";
    int64_t place = resumes ? sequence : head.sequence;
    struct reader_event first = {id_of(arena, head, place), name, json_make(arena, "{ss}", "event", name)};

    return readers_add(readers, request, job_id, place, &first, error);
}

/* Most readers are at the same place, and so share one reading of the index. */
struct delivery {
    struct db *index;
    struct feed_head head;
    bool is_idle;
    struct arena arena; /* of the batch, which is what follows */
    int64_t after;
    struct feed_item *items;
    size_t count;
};

static enum status feed_reader(void *context, struct reader *reader, struct error *error)
{
    struct delivery *delivery = context;

    if (reader->place >= delivery->head.sequence)
        return OK;
    if (delivery->items == NULL || delivery->after != reader->place) {
        arena_reset(&delivery->arena);
        delivery->after = reader->place;
        TRY(feed_read(delivery->index, &delivery->arena, delivery->after, BATCH_EVENTS, &delivery->items,
                      &delivery->count, error));
    }
    for (size_t i = 0; i < delivery->count && !reader->is_over; i++) {
        const struct feed_item *item = &delivery->items[i];

        reader->place = item->sequence;
        if (reader->subject == 0 || item->job_id == reader->subject || item->is_rollback)
            reader_send(reader, (struct reader_event){id_of(&delivery->arena, delivery->head, item->sequence),
                                                      item->name, item->data});
    }
    delivery->is_idle &= reader->place >= delivery->head.sequence;
    return OK;
}

enum status events_deliver(struct readers *readers, struct db *index, struct arena *arena, bool *out_idle,
                           struct error *error)
{
    struct delivery delivery = {.index = index, .is_idle = true};

    TRY(feed_read_head(index, arena, &delivery.head, error));

    enum status status = readers_serve(readers, feed_reader, &delivery, error);
    arena_reset(&delivery.arena);
    *out_idle &= delivery.is_idle;
    return status;
}
