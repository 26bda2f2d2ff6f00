#include "cli/evidence_view.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "evidence/mark.h"

static const char *describe_budget(struct field budget)
{
    double spent = json_number_value(field_get(budget, "spent").value);
    double total = json_number_value(field_get(budget, "total").value);

    if (text_equal(shown(budget, "unit"), "attempts"))
        return text_format(budget.arena, "%g of %g attempts spent", spent, total);
    return text_format(budget.arena, "%g of %g bits spent", spent / MICROBITS_PER_BIT, total / MICROBITS_PER_BIT);
}

static void show_line(const char *name, const char *value)
{
    if (!text_equal(value, "-") && *value != '\0')
        (void)printf("  %-12s %s\n", name, value);
}

void show_holdout(struct field holdout)
{
    struct field terms = field_get(holdout, "terms");

    (void)printf("Holdout %s is %s.\n", shown(holdout, "id"), shown(holdout, "state"));
    show_line("objective", shown(terms, "objective"));
    show_line("pass mark", text_format(holdout.arena, "%s of %s rows, for a baseline of %s at an alpha of %s",
                                       shown(terms, "min_pass"), shown(terms, "rows"), shown(terms, "baseline"),
                                       shown(terms, "alpha")));
    show_line("budget", describe_budget(field_get(holdout, "budget")));
    show_line("buckets", shown(terms, "buckets"));
    show_line("canary rows", shown(terms, "canary_rows"));
    show_line("labels", shown_list(terms, "labels"));
    show_line("features", shown_list(terms, "features"));
    show_line("pledged to", shown(holdout, "client"));
    show_line("job", shown(holdout, "job"));
    show_line("commitment", shown(holdout, "commitment"));
    show_line("topic", shown(holdout, "topic"));
    show_line("kernel", shown(field_get(holdout, "kernel"), "key"));
}

void show_holdouts(struct field page)
{
    struct field list = field_get(page, "holdouts");

    for (size_t i = 0; i < json_array_size(list.value); i++) {
        struct field holdout = field_at(list, i);

        (void)printf("%4s  %s  %-8s  %-26s  %s\n", shown(holdout, "number"), shown(holdout, "id"),
                     shown(holdout, "state"), describe_budget(field_get(holdout, "budget")),
                     shown(field_get(holdout, "terms"), "objective"));
    }
    if (json_array_size(list.value) == 0)
        (void)puts("There are no holdouts.");
}

const char *describe_entry(struct field entry)
{
    struct field reply = field_get(entry, "reply");

    if (field_present(field_get(entry, "event")))
        return text_format(entry.arena, "holdout %.*s is %s", HOLDOUT_ID_DIGITS,
                           shown(entry, "holdout") + (text_starts_with(shown(entry, "holdout"), "0x") ? 2 : 0),
                           shown(entry, "event"));
    if (field_present(field_get(reply, "canary")))
        return text_format(entry.arena, "settled: %s, and the canary is %s", shown(reply, "symbol"),
                           shown(reply, "canary"));
    if (field_present(reply))
        return text_format(entry.arena, "settled: %s", shown(reply, "symbol"));
    if (field_present(field_get(entry, "detail")))
        return text_format(entry.arena, "%s: %s", shown(entry, "decision"), shown(entry, "detail"));
    return shown(entry, "decision");
}

void show_entries(struct field page)
{
    struct field list = field_get(page, "entries");

    for (size_t i = 0; i < json_array_size(list.value); i++) {
        struct field entry = field_get(field_at(list, i), "entry");
        struct field capsule = field_get(entry, "capsule");

        (void)printf("%5s  %s  %s\n", shown(field_at(list, i), "index"), shown(entry, "time"), describe_entry(entry));
        if (field_present(capsule))
            (void)printf("       %s  %s %s\n", shown(entry, "capsule_id"), shown(capsule, "intent"),
                         shown_list(capsule, "interfaces"));
    }
    if (json_array_size(list.value) == 0)
        (void)puts("There are none.");
}

static void show_receipt(struct field receipt)
{
    struct field entry = field_get(receipt, "entry");
    struct field capsule = field_get(entry, "capsule");

    (void)printf("Entry %s, %s.\n", shown(receipt, "index"), describe_entry(entry));
    show_line("capsule", shown(entry, "capsule_id"));
    show_line("artifact", shown(capsule, "artifact"));
    show_line("holdout", shown(capsule, "holdout"));
    show_line("job", shown(capsule, "job"));
    show_line("lane", shown(entry, "lane"));
    if (field_present(field_get(entry, "budget")))
        show_line("budget", describe_budget(field_get(entry, "budget")));
}

enum status receipt_print(struct cli *cli, const struct evidence_receipt *receipt, struct error *error)
{
    const char *text = json_canonical(cli->arena, receipt->json);
    const char *path;

    if (cli_has(cli, OPTION_JSON))
        (void)puts(text_printable(cli->arena, text));
    else
        show_receipt(field_root(cli->arena, receipt->json, ""));
    cli->has_printed = true;
    TRY(cli_optional_text(cli, OPTION_OUTPUT, &path, error));
    return path != NULL ? file_write(path, bytes_from_text(text), error) : OK;
}
