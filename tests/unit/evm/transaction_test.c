#include "evm/transaction.h"

#include <string.h>

#include "codec/samples.h"
#include "crypto/keccak.h"

static void a_transaction_is_its_type_and_the_list_of_its_fields(void **state)
{
    struct fixture *fixture = *state;
    struct transaction transaction = {
        .chain_id = 1,
        .max_priority_fee_per_gas = u256_from_u64(0x7f),
        .max_fee_per_gas = u256_from_u64(0x80),
        .gas = 21000,
        .to.key[19] = 0xaa,
        .data = LITERAL("\x00"),
    };
    struct signature signature = {.r[31] = 1, .s[30] = 2, .parity = 1};

    assert_string_equal(hex_encode(fixture->arena, transaction_encode(fixture->arena, &transaction, &signature)),
                        "0x02e501807f81808252089400000000000000000000000000000000000000aa8000c00101820200");
    transaction.creates_contract = true;
    assert_true(hash_equal(keccak256(transaction_preimage(fixture->arena, &transaction)),
                           keccak256(from_hex(fixture, "0x02cc01807f8180825208808000c0"))));
}

static void a_signature_is_read_back_from_its_own_transaction_alone(void **state)
{
    struct fixture *fixture = *state;
    struct transaction transaction = {.chain_id = 1, .gas = 21000, .data = LITERAL("\xa0\xa0")};
    struct transaction other = transaction;

    other.nonce = 1;
    /* One r or s in 256 is a byte short, and its bytes may look like lengths. */
    for (size_t zeros = 0; zeros < 4; zeros++) {
        struct signature made = {.parity = zeros % 2};
        struct signature read;

        memset(made.r + zeros / 2, 0x9f, sizeof made.r - zeros / 2);
        memset(made.s + zeros % 2, 0xa0, sizeof made.s - zeros % 2);

        struct bytes raw = transaction_encode(fixture->arena, &transaction, &made);
        assert_true(transaction_read_signature(fixture->arena, &transaction, raw, &read));
        assert_memory_equal(&read, &made, sizeof made);
        assert_false(transaction_read_signature(fixture->arena, &other, raw, &read));
        assert_false(transaction_read_signature(fixture->arena, &transaction, bytes_slice(raw, 0, 3), &read));
    }
}

static void a_new_contract_gets_the_address_that_anvil_gives_it(void **state)
{
    struct fixture *fixture = *state;
    struct address sender;

    ASSERT_OK(address_parse("0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266", &sender, fixture->error));
    assert_string_equal(address_format(transaction_created_address(fixture->arena, sender, 0)).text,
                        "0x5FbDB2315678afecb367f032d93F642f64180aa3");
    assert_string_equal(address_format(transaction_created_address(fixture->arena, sender, 1)).text,
                        "0xe7f1725E7734CE288F8367e1Bb143E90bb3F0512");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_transaction_is_its_type_and_the_list_of_its_fields),
        FIXTURE_TEST(a_signature_is_read_back_from_its_own_transaction_alone),
        FIXTURE_TEST(a_new_contract_gets_the_address_that_anvil_gives_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
