#include "mcp/calls.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"

enum slot_state { SLOT_FREE, SLOT_RUNNING, SLOT_FINISHED };

/* While it runs, the arena is its thread's alone, and the members from `state` on are under the lock. */
struct slot {
    struct calls *calls;
    pthread_t thread;
    struct arena arena;
    const char *session;
    struct message message;
    json_t *progress_token; /* or NULL */
    struct tool_facts tool;
    struct outlet outlet;

    enum slot_state state;
    bool is_cancelled;
    char news[256];
    int64_t reports;
    int64_t reported_ms;
};

struct calls {
    pthread_mutex_t lock;
    struct slot slots[CALLS_MAX];
};

struct calls *calls_open(void)
{
    struct calls *calls = calloc(1, sizeof *calls);

    INVARIANT(calls != NULL && pthread_mutex_init(&calls->lock, NULL) == 0);
    return calls;
}

static void cancel(struct slot *slot)
{
    slot->is_cancelled = true;
    stop_thread(slot->thread);
}

static void report(struct slot *slot)
{
    struct outlet outlet = slot->outlet;
    struct arena scratch = {0};
    bool is_heard = true;

    if (slot->is_cancelled)
        return;
    slot->reported_ms = clock_monotonic_ms();
    if (slot->progress_token != NULL)
        is_heard = outlet.send(outlet.target,
                               json_make(&scratch, "{ss ss s{sO sI ss}}", "jsonrpc", "2.0", "method",
                                         "notifications/progress", "params", "progressToken", slot->progress_token,
                                         "progress", (json_int_t)++slot->reports, "message", slot->news));
    else if (outlet.keep_alive != NULL)
        is_heard = outlet.keep_alive(outlet.target);
    arena_reset(&scratch);
    if (!is_heard && outlet.leaving_cancels)
        cancel(slot);
}

static void hear(void *listener, const char *news)
{
    struct slot *slot = listener;

    pthread_mutex_lock(&slot->calls->lock);
    text_copy(slot->news, sizeof slot->news, news);
    if (slot->reports == 0 || clock_monotonic_ms() - slot->reported_ms >= CALLS_TICK_MS)
        report(slot);
    pthread_mutex_unlock(&slot->calls->lock);
}

static void answer(struct outlet outlet, const json_t *reply)
{
    if (reply != NULL)
        (void)outlet.send(outlet.target, reply);
    if (outlet.close != NULL)
        outlet.close(outlet.target);
}

static void *run(void *object)
{
    struct slot *slot = object;
    const struct toolbox *toolbox = slot->message.toolbox;
    struct invocation invocation = {&slot->arena, slot->tool.name,
                                    json_object_get(slot->message.parameters, "arguments"), hear, slot};
    json_t *result = toolbox->run(toolbox->context, &invocation);
    json_t *reply = message_reply(&slot->message, result);

    pthread_mutex_lock(&slot->calls->lock);
    if (slot->is_cancelled)
        log_info("%s was cancelled", slot->tool.name);
    answer(slot->outlet, slot->is_cancelled ? NULL : reply);
    slot->state = SLOT_FINISHED;
    pthread_mutex_unlock(&slot->calls->lock);
    arena_reset(&slot->arena);
    return NULL;
}

/* A thread that has finished does not take the lock again, so it can be joined under it. */
static struct slot *find_free(struct calls *calls)
{
    for (struct slot *slot = calls->slots; slot < calls->slots + CALLS_MAX; slot++) {
        if (slot->state == SLOT_FINISHED) {
            INVARIANT(pthread_join(slot->thread, NULL) == 0);
            slot->state = SLOT_FREE;
        }
        if (slot->state == SLOT_FREE)
            return slot;
    }
    return NULL;
}

static bool launch(struct slot *slot, const char *session, const struct message *message)
{
    struct arena *arena = &slot->arena;
    json_t *parameters = json_keep(arena, json_deep_copy(message->parameters));
    json_t *token = json_object_get(json_object_get(parameters, "_meta"), "progressToken");

    slot->session = text_format(arena, "%s", session);
    slot->tool.name = text_format(arena, "%s", slot->tool.name);
    slot->message = (struct message){.arena = arena,
                                     .toolbox = message->toolbox,
                                     .id = json_keep(arena, json_deep_copy(message->id)),
                                     .parameters = parameters,
                                     .is_stateless = message->is_stateless};
    slot->progress_token = json_is_string(token) || json_is_integer(token) ? token : NULL;
    slot->reported_ms = clock_monotonic_ms();
    text_copy(slot->news, sizeof slot->news, slot->tool.title);
    if (pthread_create(&slot->thread, NULL, run, slot) != 0) {
        arena_reset(arena);
        return false;
    }
    slot->state = SLOT_RUNNING;
    return true;
}

void calls_start(struct calls *calls, const char *session, const struct message *message, struct tool_facts tool,
                 struct outlet outlet)
{
    pthread_mutex_lock(&calls->lock);
    struct slot *slot = find_free(calls);

    if (slot != NULL)
        *slot = (struct slot){.calls = calls, .tool = tool, .outlet = outlet};
    if (slot == NULL || !launch(slot, session, message)) {
        struct error error;

        error_set(&error, ERR_CONFLICT, "TOO_MANY_CALLS", "the server is busy; it runs at most %d calls at once",
                  CALLS_MAX);
        answer(outlet, message_reply(message, message->toolbox->fail(message->arena, &error)));
    }
    pthread_mutex_unlock(&calls->lock);
}

void calls_cancel(struct calls *calls, const char *session, const json_t *id)
{
    pthread_mutex_lock(&calls->lock);
    for (struct slot *slot = calls->slots; slot < calls->slots + CALLS_MAX; slot++) {
        if (slot->state == SLOT_RUNNING && text_equal(slot->session, session) && json_equal(slot->message.id, id))
            cancel(slot);
    }
    pthread_mutex_unlock(&calls->lock);
}

void calls_tick(struct calls *calls)
{
    pthread_mutex_lock(&calls->lock);
    for (struct slot *slot = calls->slots; slot < calls->slots + CALLS_MAX; slot++) {
        if (slot->state == SLOT_RUNNING && clock_monotonic_ms() - slot->reported_ms >= CALLS_TICK_MS)
            report(slot);
    }
    pthread_mutex_unlock(&calls->lock);
}

void calls_close(struct calls *calls)
{
    bool has_thread[CALLS_MAX];

    pthread_mutex_lock(&calls->lock);
    for (size_t i = 0; i < CALLS_MAX; i++) {
        struct slot *slot = &calls->slots[i];

        has_thread[i] = slot->state != SLOT_FREE;
        if (slot->state == SLOT_RUNNING && slot->tool.waits)
            cancel(slot);
    }
    pthread_mutex_unlock(&calls->lock);
    for (size_t i = 0; i < CALLS_MAX; i++) {
        if (has_thread[i])
            INVARIANT(pthread_join(calls->slots[i].thread, NULL) == 0);
    }
    pthread_mutex_destroy(&calls->lock);
    free(calls);
}
