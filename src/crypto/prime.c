#include "crypto/prime.h"

#include <openssl/bn.h>

#include "base/stop.h"
#include "crypto/guarded.h"

static int goes_on(int stage, int round, BN_GENCB *callback)
{
    (void)stage, (void)round, (void)callback;
    return !stop_requested();
}

enum status prime_find_safe(struct arena *arena, size_t size_bytes, struct bytes *out, struct error *error)
{
    uint8_t *digits = guarded_allocate(size_bytes);
    BN_GENCB *callback = BN_GENCB_new();
    BIGNUM *prime = BN_secure_new();

    INVARIANT(callback != NULL && prime != NULL);
    arena_defer(arena, guarded_free, digits);
    BN_GENCB_set(callback, goes_on, NULL);

    bool is_found = BN_generate_prime_ex(prime, (int)size_bytes * 8, 1, NULL, NULL, callback) == 1 &&
                    BN_bn2binpad(prime, digits, (int)size_bytes) > 0;
    BN_clear_free(prime);
    BN_GENCB_free(callback);
    *out = (struct bytes){digits, size_bytes};
    TRY(stop_check(error));
    return is_found ? OK : FAIL(error, ERR_SYSTEM, "SYSTEM_ERROR", "OpenSSL could not make a prime");
}
