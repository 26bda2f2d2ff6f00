/* The functions of Soroban's host that the vault uses, under the short names by which it exports them. Each traps on an
 * argument of the wrong type, which undoes the whole call. */
#ifndef TALLYROD_VAULT_HOST_H
#define TALLYROD_VAULT_HOST_H

#include <stdint.h>

/* A small value, or a handle to an object that the host keeps. Its low byte is its tag. */
typedef uint64_t val;

enum storage { STORAGE_PERSISTENT = 1, STORAGE_INSTANCE = 2 };

#define HOST(module, name) __attribute__((import_module(module), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

HOST("x", "0") int64_t host_compare(val left, val right);
HOST("x", "1") val host_publish(val topics, val data);
HOST("x", "4") val host_timestamp(void);
HOST("x", "5") val host_fail(val error);
HOST("x", "7") val host_own_address(void);

HOST("i", "_") val host_u64_new(uint64_t number);
HOST("i", "0") uint64_t host_u64_read(val object);
HOST("i", "6") val host_i128_new(int64_t high, uint64_t low);
HOST("i", "7") uint64_t host_i128_low(val object);
HOST("i", "8") int64_t host_i128_high(val object);

HOST("m", "9") val host_map_pack(val keys_at, val values_at, val count);
HOST("m", "a") val host_map_unpack(val map, val keys_at, val values_at, val count);

HOST("v", "0") val host_vec_put(val vec, val index, val item);
HOST("v", "1") val host_vec_get(val vec, val index);
HOST("v", "2") val host_vec_remove(val vec, val index);
HOST("v", "3") val host_vec_length(val vec);
HOST("v", "6") val host_vec_push(val vec, val item);
HOST("v", "d") val host_vec_find(val vec, val item);
HOST("v", "g") val host_vec_pack(val items_at, val count);

HOST("l", "_") val host_store(val key, val value, uint64_t storage);
HOST("l", "0") val host_has(val key, uint64_t storage);
HOST("l", "1") val host_load(val key, uint64_t storage);
HOST("l", "7") val host_extend(val key, uint64_t storage, val below_ledgers, val to_ledgers);
HOST("l", "8") val host_extend_contract(val below_ledgers, val to_ledgers);

HOST("d", "_") val host_call(val contract, val function, val arguments);

HOST("b", "_") val host_to_xdr(val value);
HOST("b", "8") val host_bytes_length(val bytes);
HOST("b", "f") val host_bytes_slice(val bytes, val start, val end);
HOST("b", "j") val host_symbol_new(val text_at, val length);

HOST("c", "_") val host_sha256(val bytes);
HOST("c", "0") val host_verify_ed25519(val key, val message, val signature);

HOST("a", "0") val host_require_auth(val address);

#endif
