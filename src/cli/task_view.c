#include "cli/task_view.h"

#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

static bool has(struct field object, const char *key)
{
    json_t *value = field_get(object, key).value;

    return value != NULL && !json_is_null(value);
}

static void write_score(FILE *out, struct field score)
{
    static const char *const parts[] = {"capability", "reputation", "price", "latency", "discovery"};

    (void)fprintf(out, "      score %.3f =", json_number_value(field_get(score, "total").value));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        (void)fprintf(out, "%s %s %.3f", i == 0 ? "" : " +", parts[i],
                      json_number_value(field_get(score, parts[i]).value));
    (void)fprintf(out, "\n");
}

static void write_line(FILE *out, struct field line, bool is_fallback, bool is_proposed)
{
    (void)fprintf(out, "    %s%s, %s\n      ", is_fallback ? "or else " : "", shown(line, "name"),
                  shown(line, "agent"));
    if (text_equal(shown(line, "unit"), "request"))
        (void)fprintf(out, "%s by %s", shown(line, "price"), shown(line, "kind"));
    else
        (void)fprintf(out, "up to %s by %s, at %s a %s", shown(line, "price"), shown(line, "kind"),
                      shown(line, "unit_price"), shown(line, "unit"));
    if (is_proposed)
        (void)fprintf(out, ", to %s %s\n", shown(line, "method"), shown(line, "endpoint"));
    else
        (void)fprintf(out, "; spent %s; tries: %s\n", shown(line, "spent"), shown(line, "tries"));
    if (text_equal(shown(line, "kind"), "relay"))
        (void)fprintf(out, "      RELAYED: the vault pays the orchestrator, %s, and you trust it to pay the agent\n",
                      shown(line, "payee"));
    if (is_proposed)
        write_score(out, field_get(line, "score"));
    if (has(line, "problem"))
        (void)fprintf(out, "      %s (%s)\n", shown(field_get(line, "problem"), "detail"),
                      shown(field_get(line, "problem"), "code"));
}

static void write_step(FILE *out, struct field step, bool is_proposed)
{
    struct field lines = field_get(step, "lines");

    (void)fprintf(out, "\n  %s", shown(step, "id"));
    if (json_array_size(field_get(step, "depends_on").value) > 0)
        (void)fprintf(out, ", after %s", shown_list(step, "depends_on"));
    (void)fprintf(out, ": %s", shown(step, "action"));
    if (!is_proposed)
        (void)fprintf(out, " [%s%s%s]", shown(step, "status"), has(step, "rating") ? ", rated " : "",
                      has(step, "rating") ? shown(step, "rating") : "");
    (void)fprintf(out, "\n");
    if (is_proposed && json_object_size(field_get(step, "input").value) > 0)
        (void)fprintf(out, "    input %s\n", shown(step, "input"));
    for (size_t i = 0; i < json_array_size(lines.value); i++)
        write_line(out, field_at(lines, i), i > 0, is_proposed);
}

static void write_transactions(FILE *out, struct field transactions)
{
    for (size_t i = 0; i < json_array_size(transactions.value); i++) {
        struct field entry = field_at(transactions, i);

        (void)fprintf(out, "%s  %-8s %10s  %s\n", i == 0 ? "\n" : "", shown(entry, "purpose"),
                      text_equal(shown(entry, "purpose"), "end") ? "" : shown(entry, "amount"),
                      shown(entry, "transaction"));
    }
}

/* The last step's is the result, as a rule. It is a stranger's text, so it is made safe a line at a time. */
static void write_result(FILE *out, struct field step)
{
    const char *text = json_string_value(field_get(step, "output").value);

    if (text != NULL)
        (void)fprintf(out, "\nThe output of %s:\n\n", shown(step, "id"));
    while (text != NULL && *text != '\0') {
        size_t length = strcspn(text, "\n");

        (void)fprintf(out, "  %s\n", text_printable(step.arena, text_format(step.arena, "%.*s", (int)length, text)));
        text += length + (text[length] == '\n');
    }
}

void task_write(FILE *out, struct field task)
{
    bool is_proposed = text_equal(shown(task, "status"), "AwaitingApproval");
    struct field steps = field_get(task, "steps");
    size_t count = json_array_size(steps.value);
    const char *symbol = shown(task, "symbol");

    (void)fprintf(out, "Task %s is %s.\n", shown(task, "task_id"), shown(task, "status"));
    if (has(task, "task"))
        (void)fprintf(out, "%s\n", shown(task, "task"));
    if (has(task, "problem"))
        (void)fprintf(out, "%s\n", shown(field_get(task, "problem"), "detail"));
    for (size_t i = 0; i < count; i++)
        write_step(out, field_at(steps, i), is_proposed);
    write_transactions(out, field_get(task, "transactions"));
    if (count > 0)
        write_result(out, field_at(steps, count - 1));
    if (is_proposed) {
        (void)fprintf(out,
                      "\nIt would lock %s %s of a budget of %s, with %s as its orchestrator, and go stale after %s.\n",
                      shown(task, "cost"), symbol, shown(task, "budget"), shown(task, "orchestrator"),
                      shown(task, "stale_after"));
        (void)fprintf(
            out,
            "Nothing is locked yet. Before %s, run one of:\n  tallyrod task approve %s\n  tallyrod task reject %s\n",
            shown(task, "approve_by"), shown(task, "task_id"), shown(task, "task_id"));
    } else {
        (void)fprintf(out, "\nSpent %s %s, refunded %s, still locked %s.\n", shown(task, "spent"), symbol,
                      shown(task, "refunded"), shown(task, "held"));
        if (!text_equal(shown(task, "status"), "Running") && !text_equal(shown(task, "held"), "0"))
            (void)fprintf(out, "That is in a channel, and comes back after its grace period. If the node is away, run "
                               "`tallyrod vault recover`.\n");
    }
}

void show_task(struct field task)
{
    task_write(stdout, task);
}

void show_tasks(struct field page)
{
    struct field tasks = field_get(page, "tasks");

    if (json_array_size(tasks.value) == 0)
        (void)printf("There are no tasks.\n");
    for (size_t i = 0; i < json_array_size(tasks.value); i++) {
        struct field task = field_at(tasks, i);

        (void)printf("%s  %s\n  %s, spent %s of %s %s: %s\n", shown(task, "task_id"), shown(task, "created_at"),
                     shown(task, "status"), shown(task, "spent"), shown(task, "cost"), shown(task, "symbol"),
                     shown(task, "task"));
    }
    if (has(page, "next_before"))
        (void)printf("For more, add --before %s\n", shown(page, "next_before"));
}
