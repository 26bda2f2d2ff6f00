/* An agent in C. It buys a reply, hires another agent to compress a file, and writes the result to standard output.
 *
 *     cc agent.c -o agent $(pkg-config --cflags --libs tallyrod)
 *     ./agent buyer.json URL client.json FILE > FILE.gz */
#include <stdio.h>
#include <string.h>
#include <tallyrod.h>
#include <unistd.h>

static enum tallyrod_status buy(struct tallyrod *agent, const char *url, struct tallyrod_error *error)
{
    struct tallyrod_request request = {.url = url, .max = "0.05"};
    struct tallyrod_reply reply;
    enum tallyrod_status status = tallyrod_fetch(agent, &request, &reply, error);

    if (status == TALLYROD_OK)
        (void)fprintf(stderr, "bought: %s\n", reply.body);
    tallyrod_free(reply.body);
    tallyrod_free(reply.payment);
    return status;
}

static enum tallyrod_status hire(struct tallyrod *agent, const char *path, struct tallyrod_error *error)
{
    struct tallyrod_job job = {.task = "Compress this", .kind = "compress", .input_path = path, .reward = "2"};
    int64_t id;
    enum tallyrod_status status = tallyrod_job_post(agent, &job, &id, error);

    for (int is_paid = 0, seconds = 0; status == TALLYROD_OK && !is_paid && seconds < 120; seconds++) {
        char *json;

        sleep(1);
        status = tallyrod_job_read(agent, id, &json, error);
        is_paid = status == TALLYROD_OK && strstr(json, "\"status\":\"Completed\"") != NULL;
        tallyrod_free(json);
    }
    return status == TALLYROD_OK ? tallyrod_job_deliverable(agent, id, STDOUT_FILENO, error) : status;
}

int main(int count, char **words)
{
    struct tallyrod *buyer = NULL;
    struct tallyrod *client = NULL;
    struct tallyrod_error error;

    if (count != 5) {
        (void)fputs("usage: agent BUYER_CONFIG URL CLIENT_CONFIG FILE\n", stderr);
        return TALLYROD_BAD_INPUT;
    }

    enum tallyrod_status status = tallyrod_open(words[1], &buyer, &error);
    if (status == TALLYROD_OK)
        status = buy(buyer, words[2], &error);
    if (status == TALLYROD_OK)
        status = tallyrod_open(words[3], &client, &error);
    if (status == TALLYROD_OK)
        status = hire(client, words[4], &error);
    if (status != TALLYROD_OK)
        (void)fprintf(stderr, "error: %s (%s)\n", error.detail, error.code);
    tallyrod_close(buyer);
    tallyrod_close(client);
    return (int)status;
}
