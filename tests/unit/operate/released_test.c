/* Each folder of tests/released/stores has a store of every kind, as some release left it. All must open, whole, in
 * every later one. Each set holds a paid job, a task, three sales, a settlement and a holdout. */
#include "base/file.h"
#include "base/text.h"
#include "blob/shared.h"
#include "buyer/purchase.h"
#include "crypto/keccak.h"
#include "evm/field.h"
#include "gate/gate.h"
#include "gate/store.h"
#include "kernel/log.h"
#include "market/index.h"
#include "market/participants.h"
#include "operate/stores.h"
#include "registry/registry.h"
#include "support/fixture.h"
#include "task/store.h"
#include "task/vault_ledger.h"
#include "wallet/audit.h"

#define SETS "tests/released/stores"

struct set {
    struct fixture *fixture;
    const char *folder;
    struct db_home home; /* for the copies */
    struct network network;
};

static void copy_store(const struct set *set, const char *file, const char *name)
{
    struct fixture *fixture = set->fixture;
    const char *path = path_join(fixture->arena, set->home.folder, name);
    struct bytes contents;

    ASSERT_OK(
        file_read(fixture->arena, path_join(fixture->arena, set->folder, file), 1 << 20, &contents, fixture->error));
    ASSERT_OK(folder_create(path_folder(fixture->arena, path), fixture->error));
    ASSERT_OK(file_write_new(path, contents, fixture->error));
}

static struct db *open_copy(const struct set *set, const char *file)
{
    struct fixture *fixture = set->fixture;
    struct db *db = NULL;

    copy_store(set, file, file);
    ASSERT_OK(db_open_in(fixture->arena, set->home, file, stores_schema_of(file), &db, fixture->error));
    return db;
}

static int64_t count(const struct set *set, struct db *db, const char *table)
{
    struct fixture *fixture = set->fixture;
    struct db_rows rows;

    ASSERT_OK(db_read(db, fixture->arena, SQL_PLAIN(text_format(fixture->arena, "SELECT COUNT(*) FROM %s", table)),
                      &rows, fixture->error));
    return rows.at[0][0].integer;
}

static struct address account(const struct set *set, const char *name)
{
    struct fixture *fixture = set->fixture;
    struct address address;
    json_t *accounts = NULL;

    ASSERT_OK(json_read_file(fixture->arena, path_join(fixture->arena, set->folder, "accounts.json"), &accounts,
                             fixture->error));
    ASSERT_OK(field_address(field_get(field_root(fixture->arena, accounts, ""), name), &address, fixture->error));
    return address;
}

static void check_node(const struct set *set)
{
    struct fixture *fixture = set->fixture;
    struct asset token = set->network.token.asset;
    struct arena *arena = fixture->arena;
    struct db_transaction *transaction = NULL;
    struct registry *registry = NULL;
    json_t *json = NULL;
    struct task task;
    struct job job;

    ASSERT_OK(db_begin(open_copy(set, "index.db"), DB_READ, &transaction, fixture->error));
    ASSERT_OK(db_end(transaction, index_load_job(transaction, arena, token, 1, &job, fixture->error), fixture->error));
    assert_int_equal(job.state.status, JOB_COMPLETED);

    struct db *records = open_copy(set, "records.db");
    ASSERT_OK(participants_list(records, arena, "provider", INT64_MAX, 10, &json, fixture->error));
    assert_true(json_array_size(json_object_get(json, "participants")) == 1 && count(set, records, "entries") > 0);
    ASSERT_OK(tasks_load(open_copy(set, "tasks.db"), arena, token, 1, &task, fixture->error));
    assert_true(task.status == TASK_COMPLETED && task.attempts[0].output_bytes == 9);
    ASSERT_OK(vault_ledger_read(open_copy(set, "vault.db"), arena, token, account(set, "user"), INT64_MAX, 10, &json,
                                fixture->error));
    ASSERT_CONTAINS(json_compact(arena, json), "\"payment\"");

    copy_store(set, "registry.db", network_store(arena, &set->network, "registry.db"));
    ASSERT_OK(registry_open(arena, set->home, &set->network, (struct rpc){0}, &registry, fixture->error));
    ASSERT_OK(registry_describe(registry, arena, account(set, "seller"), &json, fixture->error));

    int fd = fixture_file(fixture, (struct bytes){0});
    ASSERT_OK(
        blob_shared_get(open_copy(set, "blobs.db"), arena, keccak256(bytes_from_text("a blob")), fd, fixture->error));
    assert_true(bytes_equal(fixture_contents(fixture, fd), bytes_from_text("a blob")));
}

static void check_trade(const struct set *set)
{
    struct fixture *fixture = set->fixture;
    struct market market = {.network = &set->network};
    struct address seller = account(set, "seller");
    struct purchase *purchases = NULL;
    json_t *earnings = NULL;
    size_t found = 0;

    copy_store(set, "gate.db", store_name(fixture->arena, &set->network, seller));
    ASSERT_OK(gate_report_earnings(fixture->arena, set->home, &set->network, seller, &earnings, fixture->error));
    ASSERT_CONTAINS(json_compact(fixture->arena, earnings), "\"calls\":3,\"earned\":\"0.15\"");
    ASSERT_CONTAINS(json_compact(fixture->arena, earnings), "\"uncollected\":\"0");

    struct buyer buyer = {.market = &market, .db = open_copy(set, "purchases.db")};
    ASSERT_OK(purchase_list(&buyer, fixture->arena, NULL, 10, &purchases, &found, fixture->error));
    assert_true(found == 2 && purchases[0].state == PURCHASE_DONE && count(set, buyer.db, "channels") == 1);
    assert_int_equal(count(set, open_copy(set, "orchestrator.db"), "purchases"), 1);
    assert_int_equal(count(set, open_copy(set, "settlements.db"), "settlements"), 1);
    assert_int_equal(count(set, open_copy(set, "journal.db"), "bids"), 1);
    ASSERT_OK(db_check(open_copy(set, "provider-diary.db"), fixture->error));
}

static void check_wallet(const struct set *set)
{
    struct fixture *fixture = set->fixture;
    struct ledger ledger = {open_copy(set, "ledger-1.db"), &set->network};
    struct audit_chain chain = {0};
    struct amount spent = AMOUNT_ZERO;
    struct grant *grants = NULL;
    json_t *page = NULL;
    struct books books;
    size_t found = 0;

    ASSERT_OK(ledger_begin(ledger, fixture->arena, DB_READ, &books, fixture->error));
    ASSERT_OK(ledger_list(books, &grants, &found, fixture->error));
    ASSERT_OK(db_end(books.transaction, audit_read(books, 0, &page, fixture->error), fixture->error));
    for (size_t i = 0; i < found; i++) {
        if (address_equal(grants[i].account, account(set, "buyer")))
            spent = grants[i].spent[PURSE_TOKEN];
    }
    assert_true(amount_compare(spent, amount_from_units(100000)) >= 0);

    struct field entries = field_get(field_root(fixture->arena, page, ""), "entries");
    for (size_t i = 0; i < json_array_size(entries.value); i++)
        ASSERT_OK(audit_follow(&chain, field_at(entries, i), &page, fixture->error));
    assert_true(chain.length > (int64_t)found);
}

static void check_kernel(const struct set *set)
{
    struct fixture *fixture = set->fixture;
    struct book book = {.arena = fixture->arena};
    struct holdout holdout;
    json_t *added = NULL;

    ASSERT_OK(db_begin(open_copy(set, "kernel.db"), DB_READ, &book.transaction, fixture->error));
    ASSERT_OK(log_read(book, 0, &added, fixture->error));
    ASSERT_OK(db_end(book.transaction,
                     holdout_load(book, json_string_value(json_object_get(added, "holdout")), &holdout, fixture->error),
                     fixture->error));
    assert_true(holdout.spent == 1 && holdout.terms.rows == 20);
}

static void every_released_store_opens_whole(void **state)
{
    struct fixture *fixture = *state;
    const char **names = NULL;

    ASSERT_OK(folder_list(fixture->arena, SETS, &names, fixture->error));
    assert_non_null(*names);
    for (; *names != NULL; names++) {
        struct set *set = ARENA_NEW(fixture->arena, struct set, 1);

        *set =
            (struct set){fixture, path_join(fixture->arena, SETS, *names), {fixture_path(fixture, *names), NULL}, {0}};
        ASSERT_OK(network_read(fixture->arena, path_join(fixture->arena, set->folder, "network.json"), &set->network,
                               fixture->error));
        check_node(set);
        check_trade(set);
        check_wallet(set);
        check_kernel(set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_released_store_opens_whole)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
