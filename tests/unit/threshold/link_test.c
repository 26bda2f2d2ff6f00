#include "threshold/link.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/fixture.h"

enum { CALLER, LISTENER, PATIENCE_MS = 30000 };

static void close_duct(void *duct)
{
    duct_close(duct);
}

/* Each side is `own`, and will speak only to the one that it `knows`. */
static void connect_pair(struct fixture *fixture, const struct identity own[2], const struct hash knows[2],
                         struct duct *out[2])
{
    int fds[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    for (size_t i = 0; i < 2; i++) {
        out[i] = duct_open_tls(tls_circle_make(fixture->arena, own[i], &knows[i], 1), fds[i], i == CALLER);
        arena_defer(fixture->arena, close_duct, out[i]);
    }
}

static enum status await(struct fixture *fixture, struct duct *const *ducts, size_t count, size_t *out_index,
                         struct frame *out)
{
    return ducts_await(ducts, count, clock_monotonic_ms() + PATIENCE_MS, out_index, out, fixture->error);
}

static void frames_larger_than_any_buffer_cross_both_ways_at_once(void **state)
{
    struct fixture *fixture = *state;
    const struct identity own[] = {identity_random(fixture->arena), identity_random(fixture->arena)};
    const struct hash knows[] = {own[LISTENER].id, own[CALLER].id};
    struct bytes payload = fixture_noise(fixture, FRAME_BYTES_MAX);
    struct duct *ducts[2];
    size_t heard = 0;

    connect_pair(fixture, own, knows, ducts);
    for (uint8_t i = 0; i < 2; i++)
        duct_send(ducts[i], (struct frame){'M', i, payload});
    for (size_t round = 0; round < 2; round++) {
        struct frame frame;
        size_t index;

        ASSERT_OK(await(fixture, ducts, 2, &index, &frame));
        assert_true(frame.party == 1 - index && bytes_equal(frame.payload, payload));
        assert_true(hash_equal(duct_peer(ducts[index]), knows[index]));
        heard |= 1U << index;
    }
    assert_int_equal(heard, 3);
}

static void neither_side_hears_a_stranger(void **state)
{
    struct fixture *fixture = *state;

    for (size_t stranger = 0; stranger < 2; stranger++) {
        struct identity own[] = {identity_random(fixture->arena), identity_random(fixture->arena)};
        const struct hash knows[] = {own[LISTENER].id, own[CALLER].id};
        struct duct *ducts[2];
        struct frame frame;
        size_t index;

        own[stranger] = identity_random(fixture->arena);
        connect_pair(fixture, own, knows, ducts);
        duct_send(ducts[stranger], (struct frame){'M', 0, bytes_from_text("let me in")});
        ASSERT_FAILS(await(fixture, ducts, 2, &index, &frame), ERR_UNAUTHORIZED, "UNKNOWN_PARTY");
    }
}

static void a_frame_over_the_limit_is_refused_from_its_head(void **state)
{
    struct fixture *fixture = *state;
    static const uint8_t head[] = {0x7f, 0xff, 0xff, 0xff, 'M', 0};
    struct frame frame;
    size_t index;
    int fds[2];

    assert_int_equal(pipe(fds), 0);
    assert_int_equal(write(fds[1], head, sizeof head), sizeof head);

    struct duct *duct = duct_open_pipes(fds[0], fds[1]);
    arena_defer(fixture->arena, close_duct, duct);
    ASSERT_FAILS(await(fixture, &duct, 1, &index, &frame), ERR_REMOTE, "BAD_FRAME");
}

static void a_box_opens_only_for_the_two_that_it_is_between(void **state)
{
    struct fixture *fixture = *state;
    struct arena *arena = fixture->arena;
    struct identity writer = identity_random(arena);
    struct identity reader = identity_random(arena);
    struct identity relay = identity_random(arena);
    struct bytes box = identity_box(arena, writer, reader.id, bytes_from_text("a share"));
    struct bytes message;

    assert_true(identity_unbox(arena, reader, writer.id, box, &message));
    assert_true(bytes_equal(message, bytes_from_text("a share")));
    assert_false(identity_unbox(arena, relay, writer.id, box, &message));
    assert_false(identity_unbox(arena, reader, writer.id, bytes_slice(box, 0, box.length - 1), &message));
    box = identity_box(arena, relay, reader.id, bytes_from_text("a share"));
    assert_false(identity_unbox(arena, reader, writer.id, box, &message));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(frames_larger_than_any_buffer_cross_both_ways_at_once),
        FIXTURE_TEST(neither_side_hears_a_stranger),
        FIXTURE_TEST(a_frame_over_the_limit_is_refused_from_its_head),
        FIXTURE_TEST(a_box_opens_only_for_the_two_that_it_is_between),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
