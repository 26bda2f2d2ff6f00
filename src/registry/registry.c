#include "registry/registry_parts.h"

#include "base/clock.h"

#include "codec/json.h"

static enum status shelve(struct registry *registry, struct db_transaction *transaction, struct arena *arena,
                          const struct agent_row *row, struct error *error)
{
    bool is_listed = row->statement.document[0] != '\0';
    struct standing standing;
    struct manifest manifest;

    if (is_listed) {
        TRY(statement_open(arena, &row->statement, registry->network->token.asset, &manifest, error));
        TRY(ratings_read_standing(transaction, arena, manifest.address, &standing, error));
    }
    catalog_put(registry->catalog, arena, row->number, is_listed ? &manifest : NULL, &standing);
    registry->revision = row->revision;
    return OK;
}

static enum status shelve_changed(struct registry *registry, struct db_transaction *transaction, struct error *error)
{
    enum status status = OK;

    for (size_t count = 1; count > 0 && status == OK;) {
        struct arena batch = {0};
        struct agent_row *rows;

        status = agents_read_changed(transaction, &batch, registry->revision, &rows, &count, error);
        for (size_t i = 0; status == OK && i < count; i++)
            status = shelve(registry, transaction, &batch, &rows[i], error);
        arena_reset(&batch);
    }
    return status;
}

enum status registry_refresh(struct registry *registry, struct error *error)
{
    struct db_transaction *transaction;

    pthread_mutex_lock(&registry->refreshing);

    enum status status = db_begin(registry->db, DB_READ, &transaction, error);
    if (status == OK)
        status = db_end(transaction, shelve_changed(registry, transaction, error), error);
    pthread_mutex_unlock(&registry->refreshing);
    return status;
}

static void destroy_lock(void *lock)
{
    pthread_mutex_destroy(lock);
}

enum status registry_open(struct arena *arena, struct db_home home, const struct network *network, struct rpc chain,
                          struct registry **out, struct error *error)
{
    struct registry *registry = *out = ARENA_NEW(arena, struct registry, 1);

    *registry = (struct registry){.network = network, .chain = chain};
    TRY(db_open_in(arena, home, network_store(arena, network, "registry.db"), &REGISTRY_SCHEMA, &registry->db, error));
    TRY(db_save_memory(registry->db, error));
    INVARIANT(pthread_mutex_init(&registry->refreshing, NULL) == 0);
    arena_defer(arena, destroy_lock, &registry->refreshing);
    registry->catalog = catalog_open(arena, network->token.asset);
    registry_start_watching(registry, arena);
    return registry_refresh(registry, error);
}

enum status registry_take_statement(struct registry *registry, struct field body, struct statement *out,
                                    struct error *error)
{
    struct db_transaction *transaction;

    TRY(statement_read(body, registry->network, clock_now_ms(), out, error));
    TRY(db_begin(registry->db, DB_WRITE, &transaction, error));
    TRY(db_end(transaction, agents_save(transaction, body.arena, out, clock_now_s(), error), error));
    return registry_refresh(registry, error);
}

static enum status find_row(struct registry *registry, struct arena *arena, struct address address,
                            struct agent_row *out, struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(registry->db, DB_READ, &transaction, error));
    return db_end(transaction, agents_find(transaction, arena, address, out, error), error);
}

enum status registry_find(struct registry *registry, struct arena *arena, struct address address, struct manifest *out,
                          struct error *error)
{
    struct agent_row row;

    TRY(find_row(registry, arena, address, &row, error));
    return statement_open(arena, &row.statement, registry->network->token.asset, out, error);
}

enum status registry_describe(struct registry *registry, struct arena *arena, struct address address, json_t **out,
                              struct error *error)
{
    struct buffer text = {.arena = arena};
    struct agent_row row;

    TRY(registry_refresh(registry, error));
    TRY(find_row(registry, arena, address, &row, error));
    if (!catalog_write(registry->catalog, row.number, clock_now_s(), &text))
        return FAIL(error, ERR_NOT_FOUND, "AGENT_NOT_FOUND", "%s is not in the registry", address_format(address).text);
    TRY(json_parse(arena, buffer_bytes(&text), out, error));
    json_put(*out, "statement", statement_to_json(arena, &row.statement));
    return OK;
}

const char *const *registry_common_tags(struct registry *registry, struct arena *arena, size_t count_max)
{
    return catalog_common_tags(registry->catalog, arena, clock_now_s(), count_max);
}
