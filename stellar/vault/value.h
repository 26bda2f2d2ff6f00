/* Between the host's values and C's. A reader refuses a value of another type, since a caller can pass anything. */
#ifndef TALLYROD_VAULT_VALUE_H
#define TALLYROD_VAULT_VALUE_H

#include <stdbool.h>

#include "host.h"

/* As interface.json names them. The numbers never change. */
enum fault {
    FAULT_BAD_ARGUMENT = 1,
    FAULT_ZERO_AMOUNT,
    FAULT_OVERFLOW,
    FAULT_INSUFFICIENT_FREE_BALANCE,
    FAULT_WRONG_AMOUNT_RECEIVED,
    FAULT_ORCHESTRATOR_NOT_REGISTERED,
    FAULT_PLAN_EXPIRED,
    FAULT_NONCE_USED,
    FAULT_WRONG_LINE_COUNT,
    FAULT_ZERO_PRICE,
    FAULT_INVALID_PAYEE,
    FAULT_RELAY_MISMATCH,
    FAULT_TOO_MANY_TASKS,
    FAULT_TASK_NOT_OPEN,
    FAULT_TASK_NOT_STALE,
    FAULT_NO_SUCH_LINE,
    FAULT_WRONG_KIND,
    FAULT_LINE_USED,
    FAULT_AMOUNT_OVER_PRICE,
    FAULT_RETURN_OVER_PAID,
    FAULT_NOT_THE_LINES_TRANSFER,
};

void require(bool condition, enum fault fault);

enum { VOID = 2 };

/* Never below zero. Sums and differences fail instead of leaving that range. */
struct amount {
    __extension__ __int128 units;
};

struct amount amount_read(val value);
val amount_value(struct amount amount);
struct amount amount_add(struct amount left, struct amount right);
struct amount amount_subtract(struct amount left, struct amount right);

uint32_t u32_read(val value);
val u32_value(uint32_t number);
uint64_t u64_read(val value);
val u64_value(uint64_t number);
bool bool_read(val value);
val bool_value(bool truth);
val symbol(const char *name);

/* These give back what they were given. */
val address_check(val value);
val hash_check(val value);

bool is_same(val left, val right);

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define VEC(...) vec_of((const val[]){__VA_ARGS__}, COUNT_OF(((const val[]){__VA_ARGS__})))
val vec_of(const val *items, uint32_t count);
uint32_t vec_length(val vec);
val vec_at(val vec, uint32_t index);

/* A struct is a map from the names of its members, which must be listed in the order of the alphabet. */
struct name {
    const char *text;
    uint32_t length;
};

#define NAME(text)                                                                                                     \
    {                                                                                                                  \
        (text), sizeof(text) - 1                                                                                       \
    }
val struct_pack(const struct name *names, const val *members, uint32_t count);
void struct_unpack(val map, const struct name *names, val *out_members, uint32_t count);

#endif
