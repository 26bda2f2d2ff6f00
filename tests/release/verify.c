/* usage: verify RECEIPT KEY */
#include <stdio.h>
#include <tallyrod.h>

int main(int count, char **words)
{
    struct tallyrod_error error;
    int is_certified;
    char *entry;

    if (count != 3)
        return TALLYROD_BAD_INPUT;

    enum tallyrod_status status = tallyrod_receipt_verify(words[1], words[2], &is_certified, &entry, &error);
    if (status == TALLYROD_OK)
        (void)printf("%d %s\n", is_certified, entry);
    else
        (void)puts(error.code);
    tallyrod_free(entry);
    return (int)status;
}
