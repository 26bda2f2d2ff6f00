/* With no model, it counts: the words of each result, the commonest of them, and the range of each numeric field. */
#include "specialist/specialist_parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"

enum { WORD_BYTES_MIN = 5, TOP_WORDS = 5 };

struct survey {
    struct arena *arena;
    size_t word_count;
    json_t *words;  /* each long one, with its count */
    json_t *ranges; /* for each key that has numbers: [count, least, most] */
};

static void count_words(struct survey *survey, const char *text)
{
    while (*text != '\0') {
        size_t length = strcspn(text, " \t\r\n");
        size_t letters = 0;

        while (isalpha((unsigned char)text[letters]) && (unsigned char)text[letters] < 0x80)
            letters++;
        survey->word_count += length > 0;
        if (letters >= WORD_BYTES_MIN && letters + 1 >= length) {
            char *word = text_format(survey->arena, "%.*s", (int)letters, text);

            for (size_t i = 0; i < letters; i++)
                word[i] = (char)tolower((unsigned char)word[i]);
            json_put(survey->words, word,
                     json_make(survey->arena, "I", json_integer_value(json_object_get(survey->words, word)) + 1));
        }
        text += length + (text[length] != '\0');
    }
}

static void count_number(struct survey *survey, const char *key, double number)
{
    double least = number;
    double most = number;
    json_int_t count = 0;

    if (json_object_get(survey->ranges, key) != NULL)
        INVARIANT(json_unpack(json_object_get(survey->ranges, key), "[I f f]", &count, &least, &most) == 0);
    json_put(
        survey->ranges, key,
        json_make(survey->arena, "[I f f]", count + 1, number < least ? number : least, number > most ? number : most));
}

/* An amount is a text, such as "0.02" or "5 USDC". */
static bool read_figure(const char *text, double *out)
{
    enum { DIGITS_MAX = 40 };
    size_t length = strspn(text, "0123456789.");
    const char *rest = text + length + (text[length] == ' ');

    *out = strtod(text, NULL);
    return length > 0 && length < DIGITS_MAX && rest[strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0' &&
           (*rest == '\0' || rest > text + length);
}

/* JSON that has been parsed is not deep. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void survey_value(struct survey *survey, const char *key, json_t *value)
{
    const char *member;
    json_t *item;
    double figure;

    if (json_is_number(value))
        count_number(survey, key, json_number_value(value));
    else if (json_is_string(value) && read_figure(json_string_value(value), &figure))
        count_number(survey, key, figure);
    else if (json_is_string(value))
        count_words(survey, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        survey_value(survey, key, json_array_get(value, i));
    json_object_foreach (value, member, item) {
        survey_value(survey, member, item);
    }
}

/* It takes the word out of the survey. NULL if there are none left. */
static const char *take_commonest(struct survey *survey)
{
    const char *best = NULL;
    json_int_t best_count = 0;
    const char *word;
    json_t *count;

    json_object_foreach (survey->words, word, count) {
        if (json_integer_value(count) > best_count) {
            best = word;
            best_count = json_integer_value(count);
        }
    }
    if (best == NULL)
        return NULL;

    const char *shown = text_format(survey->arena, "%s (%" JSON_INTEGER_FORMAT ")", best, best_count);
    json_object_del(survey->words, best);
    return shown;
}

static void describe(struct arena *arena, const char *id, json_t *result, struct buffer *out)
{
    struct survey survey = {.arena = arena, .words = json_make(arena, "{}"), .ranges = json_make(arena, "{}")};
    const char *word;
    const char *key;
    json_t *range;

    survey_value(&survey, "value", result);
    json_object_foreach (survey.ranges, key, range) {
        json_int_t count = json_integer_value(json_array_get(range, 0));
        double least = json_number_value(json_array_get(range, 1));
        double most = json_number_value(json_array_get(range, 2));

        if (least == most)
            buffer_format(out, "%s: %s is %.10g.\n", id, text_printable(arena, key), least);
        else
            buffer_format(out, "%s: %s runs from %.10g to %.10g, over %" JSON_INTEGER_FORMAT " values.\n", id,
                          text_printable(arena, key), least, most, count);
    }
    if (json_object_size(survey.words) == 0 && json_object_size(survey.ranges) > 0)
        return;
    buffer_format(out, "%s: %zu words", id, survey.word_count);
    for (size_t i = 0; i < TOP_WORDS && (word = take_commonest(&survey)) != NULL; i++)
        buffer_format(out, "%s %s", i == 0 ? ", most often" : ",", word);
    buffer_format(out, ".\n");
}

/* Each line is paid for, so none is empty, and there are no more than the manifest allows for. */
static void stream_lines(const struct assignment *assignment, const char *text)
{
    for (size_t sent = 0; *text != '\0' && sent < ANALYST_LINES_MAX;) {
        size_t length = strcspn(text, "\n");

        if (strspn(text, " \t\r") < length) {
            (void)fprintf(assignment->out, "%.*s\n", (int)length, text);
            (void)fflush(assignment->out);
            sent++;
        }
        text += length + (text[length] == '\n');
    }
}

enum status analyst_work(const struct assignment *assignment, struct error *error)
{
    struct buffer findings = {.arena = assignment->arena};
    const char *answer;
    const char *id;
    json_t *results;
    json_t *result;

    TRY(assignment_results(assignment, &results, error));
    if (assignment->brain != NULL) {
        TRY(assignment_ask(assignment,
                           "Analyse the material. Give up to twenty findings, each on one line of plain text.", results,
                           &answer, error));
        stream_lines(assignment, answer);
        return OK;
    }
    json_object_foreach (results, id, result) {
        describe(assignment->arena, text_printable(assignment->arena, id), result, &findings);
    }
    stream_lines(assignment, buffer_text(&findings));
    return OK;
}
