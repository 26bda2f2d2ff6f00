#include "threshold/ceremony.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "crypto/prime.h"
#include "threshold/engine.h"
#include "threshold/link.h"

/* On a link: a caller's terms and its draw; the listener's terms and everyone's draws; and a box, with the party that
 * it is for on its way to the listener, and the party that it is from after that. */
enum { PROPOSAL = 'T', OPENING = 'O', BOX = 'X' };
/* In a box, beside ENGINE_MESSAGE: the hash of the addresses whose shares its writer has stored. */
enum { STORED = 'D' };
enum { REDIAL_MS = 1000, PARTING_MS = 5000, ENGINE = PARTIES_MAX };

struct heading {
    struct hash run_id;
    uint8_t writer;
    uint8_t count; /* of the boxes that its reader has had from it; a run has far fewer than 256 */
    uint8_t kind;
};

struct run {
    const struct ceremony *ceremony;
    struct arena arena;
    uint8_t own;
    uint8_t listener;
    size_t key_count;
    int64_t deadline_ms;

    struct duct *ducts[PARTIES_MAX + 1]; /* by party, and then the engine, which is the arena's */
    struct hash terms;
    struct hash draws[PARTIES_MAX];
    struct hash id;
    uint8_t sent[PARTIES_MAX];
    uint8_t received[PARTIES_MAX];

    struct address *addresses;
    size_t stored_count;
    struct hash stored[PARTIES_MAX]; /* what each has said, or zero */
};

#define PROGRESS(run, ...) ((run)->ceremony->is_quiet ? (void)0 : log_progress(__VA_ARGS__))

static enum status blame(const struct run *run, size_t party, const char *what, struct error *error)
{
    return FAIL(error, ERR_REMOTE, "PROTOCOL_BROKEN", "the party %s %s",
                hash_format(run->ceremony->parties.ids[party]).text, what);
}

static enum status await(struct run *run, size_t *out_index, struct frame *out, struct error *error)
{
    enum status status = ducts_await(run->ducts, COUNT_OF(run->ducts), run->deadline_ms, out_index, out, error);

    if (*out_index == ENGINE)
        return engine_check(&run->arena, status, *out, error);
    if (status != OK && *out_index < ENGINE)
        error_add_context(error, "lost the party %s", hash_format(run->ceremony->parties.ids[*out_index]).text);
    return status;
}

static enum status check_terms(const struct run *run, size_t party, struct frame frame, uint8_t kind, size_t hashes,
                               struct error *error)
{
    if (frame.kind != kind || frame.payload.length != (1 + hashes) * sizeof(struct hash))
        return blame(run, party, "spoke out of turn", error);
    if (memcmp(frame.payload.data, &run->terms, sizeof run->terms) != 0)
        return FAIL_HINT(error, ERR_INPUT, "TERMS_DIFFER", "give every party the same --parties and --accounts",
                         "the party %s names other parties or accounts",
                         hash_format(run->ceremony->parties.ids[party]).text);
    return OK;
}

static void send_terms(struct run *run, size_t party, uint8_t kind, const struct hash *draws, size_t count)
{
    struct buffer payload = {.arena = &run->arena};

    buffer_append(&payload, BYTES_OF(run->terms.bytes));
    buffer_append(&payload, (struct bytes){(const uint8_t *)draws, count * sizeof *draws});
    duct_send(run->ducts[party], (struct frame){kind, 0, buffer_bytes(&payload)});
}

/* One that leaves before the rest have come may come again. */
static enum status hear_caller(struct run *run, uint8_t party, struct error *error)
{
    struct frame frame = {0};
    struct error unused;

    if (duct_step(run->ducts[party], &frame, &unused) != OK) {
        duct_close(run->ducts[party]);
        run->ducts[party] = NULL;
        run->draws[party] = (struct hash){0};
    } else if (frame.kind != 0) {
        if (check_terms(run, party, frame, PROPOSAL, 1, error) != OK) {
            send_terms(run, party, OPENING, run->draws, PARTIES_MAX);
            if (duct_flush(run->ducts[party], clock_monotonic_ms() + PARTING_MS, &unused) != OK)
                log_failure(&unused, "cannot tell the other party so");
            return error->status;
        }
        memcpy(&run->draws[party], frame.payload.data + sizeof run->terms, sizeof(struct hash));
        PROGRESS(run, "The party %s is here.", hash_format(run->ceremony->parties.ids[party]).text);
    }
    return OK;
}

static enum status gather(struct run *run, struct lobby *lobby, struct error *error)
{
    const struct parties *parties = &run->ceremony->parties;

    run->listener = run->own;
    for (size_t present = 0; present < parties->count;) {
        struct duct *duct = lobby_admit(lobby);

        if (duct != NULL) {
            uint8_t party = parties_find(parties, duct_peer(duct));

            duct_close(run->ducts[party]);
            run->ducts[party] = duct;
            run->draws[party] = (struct hash){0};
        }
        TRY(stop_check(error));
        if (clock_monotonic_ms() > run->deadline_ms)
            return FAIL(error, ERR_UNREACHABLE, "TIMED_OUT", "not every party came within %d s", CEREMONY_S_MAX);
        present = 0;
        for (uint8_t party = 0; party < parties->count; party++) {
            if (run->ducts[party] != NULL)
                TRY(hear_caller(run, party, error));
            present += !hash_is_zero(run->draws[party]);
        }
    }
    for (size_t party = 0; party < parties->count; party++) {
        if (party != run->own)
            send_terms(run, party, OPENING, run->draws, PARTIES_MAX);
    }
    return OK;
}

static enum status join(struct run *run, struct link_terms terms, struct error *error)
{
    struct hash draw = run->draws[run->own];
    struct log_repeats repeats = {0};
    struct frame frame;
    struct duct *duct;
    size_t index;

    for (enum status status; (status = link_dial(terms, &duct, error)) != OK;) {
        if (status != ERR_UNREACHABLE || clock_monotonic_ms() > run->deadline_ms)
            return status;
        /* The other listens early, but answers only once it has found its primes. */
        if (!run->ceremony->is_quiet && !error_is(error, "TIMED_OUT"))
            log_round(&repeats, status, error, "waiting for the party that listens");
        TRY(stop_or_sleep(REDIAL_MS, error));
    }
    run->listener = parties_find(&run->ceremony->parties, duct_peer(duct));
    run->ducts[run->listener] = duct;
    send_terms(run, run->listener, PROPOSAL, &draw, 1);
    TRY(await(run, &index, &frame, error));
    TRY(check_terms(run, index, frame, OPENING, PARTIES_MAX, error));
    memcpy(run->draws, frame.payload.data + sizeof run->terms, sizeof run->draws);
    return hash_equal(run->draws[run->own], draw) ? OK : blame(run, index, "changed our draw", error);
}

static void post(struct run *run, uint8_t party, uint8_t kind, struct bytes payload)
{
    struct heading heading = {run->id, run->own, run->sent[party]++, kind};
    struct duct *duct = run->ducts[run->own == run->listener ? party : run->listener];
    struct arena scratch = {0};
    uint8_t *message = ARENA_NEW(&scratch, uint8_t, sizeof heading + payload.length);
    struct bytes whole = {message, sizeof heading + payload.length};

    memcpy(mempcpy(message, &heading, sizeof heading), payload.data, payload.length);
    if (duct != NULL)
        duct_send(duct,
                  (struct frame){BOX, run->own == run->listener ? run->own : party,
                                 identity_box(&scratch, run->ceremony->own, run->ceremony->parties.ids[party], whole)});
    explicit_bzero(message, whole.length);
    arena_reset(&scratch);
}

static enum status open_box(struct run *run, struct arena *scratch, uint8_t writer, struct bytes box,
                            struct error *error)
{
    struct heading heading;
    struct bytes message;

    if (!identity_unbox(scratch, run->ceremony->own, run->ceremony->parties.ids[writer], box, &message) ||
        message.length < sizeof heading)
        return blame(run, writer, "is named as the writer of a message that is not its own", error);
    memcpy(&heading, message.data, sizeof heading);
    message = bytes_slice(message, sizeof heading, message.length - sizeof heading);
    if (!hash_equal(heading.run_id, run->id) || heading.writer != writer || heading.count != run->received[writer]++)
        return blame(run, writer, "is named as the writer of a message from another run, or out of turn", error);
    if (heading.kind == STORED && message.length == sizeof(struct hash))
        memcpy(&run->stored[writer], message.data, message.length);
    else if (heading.kind == ENGINE_MESSAGE && run->ducts[ENGINE] != NULL)
        duct_send(run->ducts[ENGINE], (struct frame){ENGINE_MESSAGE, writer, message});
    else
        return blame(run, writer, "spoke out of turn", error);
    return OK;
}

static enum status take_box(struct run *run, uint8_t link, struct frame frame, struct error *error)
{
    bool listens = run->own == run->listener;
    struct arena scratch = {0};

    if (frame.kind != BOX || frame.party >= run->ceremony->parties.count || frame.party == (listens ? link : run->own))
        return blame(run, link, "spoke out of turn", error);
    if (listens && frame.party != run->own) {
        if (run->ducts[frame.party] != NULL)
            duct_send(run->ducts[frame.party], (struct frame){BOX, link, frame.payload});
        return OK;
    }

    enum status status = open_box(run, &scratch, listens ? link : frame.party, frame.payload, error);
    arena_reset(&scratch);
    return status;
}

/* The listener is told last, so that by then it has passed on what the third party is told. */
static void announce_stored(struct run *run)
{
    struct hash *all = &run->stored[run->own];

    *all = sha256((struct bytes){(const uint8_t *)run->addresses, run->key_count * sizeof *run->addresses});
    for (uint8_t party = 0; party < run->ceremony->parties.count; party++) {
        if (party != run->own && party != run->listener)
            post(run, party, STORED, BYTES_OF(all->bytes));
    }
    if (run->listener != run->own)
        post(run, run->listener, STORED, BYTES_OF(all->bytes));
}

static enum status take_from_engine(struct run *run, struct frame frame, struct error *error)
{
    struct share share = {.parties = run->ceremony->parties};
    struct public_key key;

    if (frame.kind == ENGINE_MESSAGE) {
        INVARIANT(frame.party < share.parties.count && frame.party != run->own);
        post(run, frame.party, ENGINE_MESSAGE, frame.payload);
    } else if (frame.kind == ENGINE_PROGRESS) {
        PROGRESS(run, "Every party's proofs hold. Drawing the shares.");
    } else {
        INVARIANT(frame.kind == ENGINE_RESULT && frame.payload.length > sizeof key);
        memcpy(&key, frame.payload.data, sizeof key);
        share.address = run->addresses[run->stored_count] = address_from_public_key(key);
        share.secret = bytes_slice(frame.payload, sizeof key, frame.payload.length - sizeof key);
        TRY(run->ceremony->store(run->ceremony->context, run->stored_count++, &share, error));
    }
    if (run->stored_count == run->key_count) {
        run->ducts[ENGINE] = NULL;
        announce_stored(run);
    }
    return OK;
}

static bool has_everyone_stored(const struct run *run)
{
    for (size_t party = 0; party < run->ceremony->parties.count; party++) {
        if (hash_is_zero(run->stored[party]))
            return false;
    }
    return true;
}

static enum status converse(struct run *run, struct error *error)
{
    while (!has_everyone_stored(run)) {
        struct frame frame = {0};
        size_t index;
        enum status status = await(run, &index, &frame, error);

        if (status != OK && run->own == run->listener && index < ENGINE && !hash_is_zero(run->stored[index])) {
            duct_close(run->ducts[index]);
            run->ducts[index] = NULL;
            continue;
        }
        TRY(status);
        TRY(index == ENGINE ? take_from_engine(run, frame, error) : take_box(run, (uint8_t)index, frame, error));
    }
    for (size_t party = 0; party < run->ceremony->parties.count; party++) {
        if (!hash_equal(run->stored[party], run->stored[run->own]))
            return blame(run, party, "has stored other keys", error);
        if (run->ducts[party] != NULL)
            TRY(duct_flush(run->ducts[party], clock_monotonic_ms() + PARTING_MS, error));
    }
    return OK;
}

static enum status meet(struct run *run, struct bytes primes[ENGINE_PRIMES], struct error *error)
{
    const struct ceremony *ceremony = run->ceremony;
    struct hash *others = ARENA_NEW(&run->arena, struct hash, PARTIES_MAX);
    struct lobby *lobby = NULL;
    size_t other_count = 0;

    for (size_t party = 0; party < ceremony->parties.count; party++) {
        if (party != run->own)
            others[other_count++] = ceremony->parties.ids[party];
    }

    struct link_terms terms = {ceremony->address, LINK_FOR_KEYGEN,
                               tls_circle_make(&run->arena, ceremony->own, others, other_count)};
    TRY(ceremony->listens ? lobby_open(&run->arena, terms, &lobby, error)
                          : link_check_address(&run->arena, terms.address, error));
    for (size_t i = 0; i < ENGINE_PRIMES; i++) {
        PROGRESS(run, "Looking for safe prime %zu of %d.", i + 1, ENGINE_PRIMES);
        TRY(prime_find_safe(&run->arena, ENGINE_PRIME_BYTES, &primes[i], error));
    }
    PROGRESS(run, "Waiting for the other %s, at %s.", other_count == 1 ? "party" : "parties", terms.address);
    run->deadline_ms = clock_monotonic_ms() + CEREMONY_S_MAX * INT64_C(1000);
    return lobby != NULL ? gather(run, lobby, error) : join(run, terms, error);
}

static enum status conduct(struct run *run, struct error *error)
{
    const struct ceremony *ceremony = run->ceremony;
    json_t *terms = parties_to_json(&run->arena, &ceremony->parties);
    struct bytes primes[ENGINE_PRIMES];
    const char *engine;

    TRY(engine_find(&run->arena, &engine, error));
    for (; ceremony->names[run->key_count] != NULL; run->key_count++)
        json_push(terms, json_make(&run->arena, "s", ceremony->names[run->key_count]));
    INVARIANT(run->key_count > 0 && run->key_count <= CEREMONY_KEYS_MAX && run->own < ceremony->parties.count);
    run->terms = sha256(bytes_from_text(json_compact(&run->arena, terms)));
    run->draws[run->own] = hash_random();
    TRY(meet(run, primes, error));

    const uint8_t job[] = {ENGINE_GENERATE, run->own, ceremony->parties.count, (uint8_t)run->key_count};
    run->id = sha256_pair(run->terms, sha256((struct bytes){(const uint8_t *)run->draws, sizeof run->draws}));
    run->deadline_ms = clock_monotonic_ms() + CEREMONY_S_MAX * INT64_C(1000);
    PROGRESS(run, "Proving the Paillier keys to one another.");
    TRY(engine_start(&run->arena, BYTES_OF(job), run->id, &run->ducts[ENGINE], error));
    for (size_t i = 0; i < ENGINE_PRIMES; i++)
        engine_give(run->ducts[ENGINE], primes[i]);
    return converse(run, error);
}

enum status ceremony_run(const struct ceremony *ceremony, struct address *out, struct error *error)
{
    struct run run = {
        .ceremony = ceremony, .own = parties_find(&ceremony->parties, ceremony->own.id), .addresses = out};
    enum status status = conduct(&run, error);

    for (size_t party = 0; party < PARTIES_MAX; party++)
        duct_close(run.ducts[party]);
    arena_reset(&run.arena);
    return status;
}
