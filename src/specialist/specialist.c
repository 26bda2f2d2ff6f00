#include "specialist/specialist_parts.h"

#include "base/text.h"
#include "codec/json.h"

const struct specialist SPECIALISTS[SPECIALIST_COUNT] = {
    {"oracle", "Chain oracle",
     "Reads the chain: the latest blocks, the price of gas, and balances. Input: addresses (a list), blocks (up to "
     "20).",
     "chain-data,balances,gas,blocks", "0.02", "request", "application/json", oracle_work},
    {"reader", "Quick reader", "Reads the start of one web page, and sums it up. Input: url.", "web-read,summary",
     "0.01", "request", "application/json", reader_work},
    {"deep-reader", "Deep reader",
     "Reads a web page and up to five that it links to on the same site, and sums them up. Input: url.",
     "web-read,summary,follow-links", "0.04", "request", "application/json", deep_reader_work},
    {"analyst", "Analyst", "Streams findings about the outputs of earlier steps, one to a line.", "analysis", "0.002",
     "line", "text/plain; charset=utf-8", analyst_work},
    {"reporter", "Reporter", "Writes a report in Markdown from the outputs of earlier steps. Input: title.",
     "report,markdown", "0.03", "request", "text/markdown; charset=utf-8", reporter_work},
};

const struct specialist *specialist_find(const char *name)
{
    for (size_t i = 0; i < SPECIALIST_COUNT; i++) {
        if (text_equal(SPECIALISTS[i].name, name))
            return &SPECIALISTS[i];
    }
    return NULL;
}

const char *assignment_action(const struct assignment *assignment)
{
    const char *action = json_string_value(field_get(assignment->request, "action").value);

    return action != NULL ? action : "";
}

enum status assignment_results(const struct assignment *assignment, json_t **out, struct error *error)
{
    struct field results = field_get(assignment->request, "results");

    TRY(field_object(results, NULL, error));
    *out = results.value;
    return json_object_size(*out) > 0 ? OK : FAIL_FIELD(results, error, "is empty: the step must depend on another");
}

enum status assignment_ask(const struct assignment *assignment, const char *instructions, const json_t *material,
                           const char **out, struct error *error)
{
    struct arena *arena = assignment->arena;
    struct exhibit exhibits[] = {{"action", assignment_action(assignment)}, {"material", json_pretty(arena, material)}};
    struct inquiry inquiry = {.step = "work",
                              .instructions =
                                  text_format(arena,
                                              "%s The action says what the buyer wants of it. Use only "
                                              "what is in the material, and say so where that is not enough.",
                                              instructions),
                              .exhibits = exhibits,
                              .exhibit_count = COUNT_OF(exhibits)};

    return brain_inquire(assignment->brain, arena, &inquiry, out, error);
}
