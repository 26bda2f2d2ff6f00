/* The sponge and the Keccak-f[1600] permutation of FIPS 202, whose names for the steps are used here. The state is
 * 5 by 5 little-endian lanes, with (x, y) at index x + 5y.
 *
 * The loops of a round are unrolled by the compiler, which turns every index and rotation into a constant. That makes
 * it several times faster. */
#include "crypto/keccak.h"

#include <endian.h>
#include <string.h>

#define UNROLLED _Pragma("GCC unroll 5")

enum { LANE_BYTES = 8, RATE_BYTES = 136, ROUNDS = 24 };

static const uint64_t round_constants[ROUNDS] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

/* By y, then x. */
static const unsigned rotations[5][5] = {
    {0, 1, 62, 28, 27}, {36, 44, 6, 55, 20}, {3, 10, 43, 25, 39}, {41, 45, 15, 21, 8}, {18, 2, 61, 56, 14},
};

static uint64_t rotate_left(uint64_t lane, unsigned bits)
{
    return lane << bits | lane >> (-bits & 63);
}

static void run_round(const uint64_t *restrict from, uint64_t *restrict to, uint64_t constant)
{
    uint64_t parities[5];
    uint64_t theta[5];

    UNROLLED
    for (size_t x = 0; x < 5; x++)
        parities[x] = from[x] ^ from[x + 5] ^ from[x + 10] ^ from[x + 15] ^ from[x + 20];
    UNROLLED
    for (size_t x = 0; x < 5; x++)
        theta[x] = parities[(x + 4) % 5] ^ rotate_left(parities[(x + 1) % 5], 1);

    /* One row at a time, so that it stays in registers. */
    UNROLLED
    for (size_t y = 0; y < 5; y++) {
        uint64_t row[5];

        /* Rho rotates each lane, and pi brings to (x, y) the lane from (x + 3y, x). */
        UNROLLED
        for (size_t x = 0; x < 5; x++) {
            size_t column = (x + 3 * y) % 5;

            row[x] = rotate_left(from[column + 5 * x] ^ theta[column], rotations[x][column]);
        }
        /* Chi. */
        UNROLLED
        for (size_t x = 0; x < 5; x++)
            to[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
    }
    /* Iota. */
    to[0] ^= constant;
}

static void permute(struct keccak *state)
{
    uint64_t other[COUNT_OF(state->lanes)];

    for (size_t round = 0; round < ROUNDS; round += 2) {
        run_round(state->lanes, other, round_constants[round]);
        run_round(other, state->lanes, round_constants[round + 1]);
    }
}

static void mix_byte(struct keccak *state, size_t offset, uint8_t byte)
{
    state->lanes[offset / LANE_BYTES] ^= (uint64_t)byte << (8 * (offset % LANE_BYTES));
}

void keccak_update(struct keccak *state, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.length;) {
        if (state->absorbed % LANE_BYTES == 0 && bytes.length - at >= LANE_BYTES) {
            uint64_t lane;

            memcpy(&lane, bytes.data + at, LANE_BYTES);
            state->lanes[state->absorbed / LANE_BYTES] ^= le64toh(lane);
            state->absorbed += LANE_BYTES;
            at += LANE_BYTES;
        } else {
            mix_byte(state, state->absorbed++, bytes.data[at++]);
        }
        if (state->absorbed == RATE_BYTES) {
            permute(state);
            state->absorbed = 0;
        }
    }
}

struct hash keccak_finish(struct keccak *state)
{
    struct hash hash;

    mix_byte(state, state->absorbed, 0x01);
    mix_byte(state, RATE_BYTES - 1, 0x80);
    permute(state);
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        hash.bytes[i] = (uint8_t)(state->lanes[i / LANE_BYTES] >> (8 * (i % LANE_BYTES)));
    /* The permutation can be run backwards, so the last state would give away a short input. */
    explicit_bzero(state, sizeof *state);
    return hash;
}

struct hash keccak256(struct bytes bytes)
{
    struct keccak state = {0};

    keccak_update(&state, bytes);
    return keccak_finish(&state);
}

void keccak_add_text(struct keccak *state, const char *text)
{
    struct bytes bytes = bytes_from_text(text);

    keccak_update(state, (struct bytes){bytes.data, bytes.length + 1});
}

static enum status take_piece(void *state, struct bytes piece, struct error *error)
{
    (void)error;
    keccak_update(state, piece);
    return OK;
}

struct sink keccak_sink(struct keccak *state)
{
    return (struct sink){take_piece, state};
}
