#include "sandbox/engine.h"

#include <math.h>
#include <string.h>
#include <wasmtime.h>

#include "wasm/guest.h"

enum { STACK_BYTES = 512 << 10, RESIDENT_BYTES = 256 << 10, INSTANCE_BYTES_MAX = 32 << 20, DECIMALS_MAX = 18 };

struct engine {
    wasm_engine_t *wasm;
    wasmtime_linker_t *linker;
    wasmtime_instance_pre_t *prepared;
    const double *features; /* of the present row */
    size_t feature_count;
};

static wasm_trap_t *trap(const char *cause)
{
    return wasmtime_trap_new(cause, strlen(cause));
}

static wasm_trap_t *give_feature_count(void *context, wasmtime_caller_t *caller, wasmtime_val_raw_t *values,
                                       size_t count)
{
    (void)caller;
    (void)count;
    values[0].i32 = (int32_t)((const struct engine *)context)->feature_count;
    return NULL;
}

static wasm_trap_t *give_feature(void *context, wasmtime_caller_t *caller, wasmtime_val_raw_t *values, size_t count)
{
    const struct engine *engine = context;
    uint32_t index = (uint32_t)values[0].i32;

    (void)caller;
    (void)count;
    if (index >= engine->feature_count)
        return trap("there is no such feature");
    values[0].f64 = engine->features[index];
    return NULL;
}

static wasm_trap_t *give_feature_scaled(void *context, wasmtime_caller_t *caller, wasmtime_val_raw_t *values,
                                        size_t count)
{
    uint32_t decimals = (uint32_t)values[1].i32;
    wasm_trap_t *fault =
        decimals > DECIMALS_MAX ? trap("too many decimals") : give_feature(context, caller, values, count);
    double scale = 1;

    if (fault != NULL)
        return fault;
    while (decimals-- > 0)
        scale *= 10;

    double scaled = round(values[0].f64 * scale);
    values[0].i64 = fabs(scaled) < 0x1p63 ? (int64_t)scaled : INT64_MIN;
    return NULL;
}

static void define(struct engine *engine, const char *name, wasm_functype_t *type,
                   wasmtime_func_unchecked_callback_t function)
{
    INVARIANT(wasmtime_linker_define_func_unchecked(engine->linker, GUEST_MODULE, strlen(GUEST_MODULE), name,
                                                    strlen(name), type, function, engine, NULL) == NULL);
    wasm_functype_delete(type);
}

/* One slot, which is wiped for each instance: that is many times faster than mapping new memory. */
static void use_pool(wasm_config_t *config)
{
    wasmtime_pooling_allocation_config_t *pool = wasmtime_pooling_allocation_config_new();

    wasmtime_pooling_allocation_config_total_core_instances_set(pool, 1);
    wasmtime_pooling_allocation_config_total_memories_set(pool, 1);
    wasmtime_pooling_allocation_config_total_tables_set(pool, 1);
    wasmtime_pooling_allocation_config_total_stacks_set(pool, 0);
    wasmtime_pooling_allocation_config_total_gc_heaps_set(pool, 0);
    wasmtime_pooling_allocation_config_max_core_instance_size_set(pool, INSTANCE_BYTES_MAX);
    wasmtime_pooling_allocation_config_max_memory_size_set(pool, GUEST_MEMORY_BYTES_MAX);
    wasmtime_pooling_allocation_config_table_elements_set(pool, GUEST_TABLE_ELEMENTS_MAX);
    wasmtime_pooling_allocation_config_linear_memory_keep_resident_set(pool, RESIDENT_BYTES);
    wasmtime_pooling_allocation_config_table_keep_resident_set(pool, RESIDENT_BYTES);
    wasmtime_pooling_allocation_strategy_set(config, pool);
    wasmtime_pooling_allocation_config_delete(pool);
}

static wasm_config_t *configure(void)
{
    wasm_config_t *config = wasm_config_new();

    wasmtime_config_consume_fuel_set(config, true);
    wasmtime_config_cranelift_nan_canonicalization_set(config, true);
    wasmtime_config_max_wasm_stack_set(config, STACK_BYTES);
    wasmtime_config_parallel_compilation_set(config, false);
    wasmtime_config_memory_reservation_set(config, GUEST_MEMORY_BYTES_MAX);
    wasmtime_config_memory_guard_size_set(config, GUEST_PAGE_BYTES);
    wasmtime_config_memory_may_move_set(config, false);

    wasmtime_config_wasm_threads_set(config, false);
    wasmtime_config_wasm_relaxed_simd_set(config, false);
    wasmtime_config_wasm_simd_set(config, false);
    wasmtime_config_wasm_tail_call_set(config, false);
    wasmtime_config_wasm_exceptions_set(config, false);
    wasmtime_config_wasm_gc_set(config, false);
    wasmtime_config_wasm_function_references_set(config, false);
    wasmtime_config_wasm_multi_memory_set(config, false);
    wasmtime_config_wasm_memory64_set(config, false);
    use_pool(config);
    return config;
}

struct engine *engine_open(struct arena *arena)
{
    struct engine *engine = ARENA_NEW(arena, struct engine, 1);

    engine->wasm = wasm_engine_new_with_config(configure());
    engine->linker = wasmtime_linker_new(engine->wasm);
    define(engine, GUEST_FEATURE_COUNT, wasm_functype_new_0_1(wasm_valtype_new_i32()), give_feature_count);
    define(engine, GUEST_FEATURE, wasm_functype_new_1_1(wasm_valtype_new_i32(), wasm_valtype_new_f64()), give_feature);
    define(engine, GUEST_FEATURE_SCALED,
           wasm_functype_new_2_1(wasm_valtype_new_i32(), wasm_valtype_new_i32(), wasm_valtype_new_i64()),
           give_feature_scaled);
    return engine;
}

enum status engine_load(struct engine *engine, struct bytes module, struct error *error)
{
    wasmtime_module_t *compiled;
    wasm_name_t cause;
    wasmtime_error_t *fault = wasmtime_module_validate(engine->wasm, module.data, module.length);

    if (fault == NULL)
        fault = wasmtime_module_new(engine->wasm, module.data, module.length, &compiled);
    if (fault == NULL)
        fault = wasmtime_linker_instantiate_pre(engine->linker, compiled, &engine->prepared);
    if (fault == NULL)
        return OK;
    wasmtime_error_message(fault, &cause);
    return FAIL(error, ERR_INPUT, "INADMISSIBLE", "rule valid, in the module: %.*s", (int)cause.size, cause.data);
}

/* Whether a call went well. What it left is freed. */
static bool succeeded(wasmtime_error_t *fault, wasm_trap_t *const *trapped)
{
    if (fault != NULL)
        wasmtime_error_delete(fault);
    if (*trapped != NULL)
        wasm_trap_delete(*trapped);
    return fault == NULL && *trapped == NULL;
}

uint16_t engine_predict(struct engine *engine, const double *features, size_t feature_count, uint64_t fuel)
{
    wasmtime_store_t *store = wasmtime_store_new(engine->wasm, NULL, NULL);
    wasmtime_context_t *context = wasmtime_store_context(store);
    wasm_trap_t *trapped = NULL;
    wasmtime_instance_t instance;
    wasmtime_extern_t entry;
    wasmtime_val_t result;

    engine->features = features;
    engine->feature_count = feature_count;
    INVARIANT(wasmtime_context_set_fuel(context, fuel) == NULL);

    bool has_answer =
        succeeded(wasmtime_instance_pre_instantiate(engine->prepared, context, &instance, &trapped), &trapped) &&
        wasmtime_instance_export_get(context, &instance, GUEST_ENTRY, strlen(GUEST_ENTRY), &entry) &&
        entry.kind == WASMTIME_EXTERN_FUNC &&
        succeeded(wasmtime_func_call(context, &entry.of.func, NULL, 0, &result, 1, &trapped), &trapped) &&
        result.kind == WASMTIME_I32 && (uint32_t)result.of.i32 < GUEST_NO_ANSWER;
    wasmtime_store_delete(store);
    return has_answer ? (uint16_t)result.of.i32 : GUEST_NO_ANSWER;
}
