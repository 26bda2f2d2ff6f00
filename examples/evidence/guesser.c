/* Knows nothing of tumours: it tosses a coin made of a measurement's last digit. */
#include "guest.h"

int predict(void)
{
    return (int)(feature_scaled(1, 2) % 2);
}
