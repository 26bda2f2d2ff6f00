#include "evm/address.h"

#include "codec/samples.h"

/* An example from EIP-55. */
#define CHECKSUMMED "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"

static void an_address_is_read_in_one_case_or_with_its_checksum(void **state)
{
    struct fixture *fixture = *state;
    static const char *const cases[] = {
        CHECKSUMMED,
        "0x5aaeb6053f3e94c9b9a09f33669435e7ef1beaed",
        "0X5AAEB6053F3E94C9B9A09F33669435E7EF1BEAED",
        " \t0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed\r\n",
    };
    struct address address;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_OK(address_parse(cases[i], &address, fixture->error));
        assert_string_equal(address_format(address).text, CHECKSUMMED);
        assert_false(address_is_zero(address));
    }
    assert_true(address_is_zero((struct address){.key = {0}}));
    assert_false(address_is_zero((struct address){.key[19] = 1}));
}

static void a_mistyped_address_is_refused_with_the_reason(void **state)
{
    struct fixture *fixture = *state;
    static const char *const cases[][3] = {
        {CHECKSUMMED, " ", "empty"},          {CHECKSUMMED, "alice.eth", "does not start with 0x"},
        {"0x", "", "does not start with 0x"}, {"Aed", "Ae", "39 digits"},
        {"Aed", "Aed0", "41 digits"},         {"605", "6O5", "character 9 is not"},
        {"605", "6 5", "character 9 is not"}, {"5aA", "5aa", "checksum"},
        {"605", "650", "checksum"},
    };
    struct address address;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_REFUSED(
            address_parse(replaced(fixture, CHECKSUMMED, cases[i][0], cases[i][1]), &address, fixture->error),
            "BAD_ADDRESS", cases[i][2]);
}

static void a_private_key_pasted_by_mistake_is_not_repeated(void **state)
{
    struct fixture *fixture = *state;
    struct address address;

    ASSERT_REFUSED(address_parse(repeated(fixture, "c0de", 16), &address, fixture->error), "BAD_ADDRESS",
                   "private key");
    assert_null(strstr(fixture->error->detail, "c0de"));
}

static void only_a_signature_that_contracts_accept_gives_its_signer(void **state)
{
    struct fixture *fixture = *state;
    struct key *key = key_open_random();
    struct hash digest = hash_random();
    struct signature signature = key_sign(key, digest);
    struct address signer = address_from_public_key(key_public(key));
    struct bytes encoded = signature_encode(fixture->arena, &signature);
    struct buffer altered = {.arena = fixture->arena};
    struct address recovered;

    key_close(key);
    ASSERT_OK(address_recover(encoded, digest, &recovered, fixture->error));
    assert_true(address_equal(recovered, signer));

    buffer_append(&altered, bytes_slice(encoded, 0, 64));
    ASSERT_REFUSED(address_recover(buffer_bytes(&altered), digest, &recovered, fixture->error), "BAD_SIGNATURE",
                   "has 64");
    *buffer_extend(&altered, 1) = signature.parity;
    ASSERT_REFUSED(address_recover(buffer_bytes(&altered), digest, &recovered, fixture->error), "BAD_SIGNATURE",
                   "27 or 28");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_address_is_read_in_one_case_or_with_its_checksum),
        FIXTURE_TEST(a_mistyped_address_is_refused_with_the_reason),
        FIXTURE_TEST(a_private_key_pasted_by_mistake_is_not_repeated),
        FIXTURE_TEST(only_a_signature_that_contracts_accept_gives_its_signer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
