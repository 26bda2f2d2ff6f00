/* A logistic regression. It was fitted on training.csv, standardised, by 1,000 steps of gradient descent at a rate of
 * 0.1 with an L2 penalty of 0.01; the scaling is folded into the weights. */
#include "guest.h"

enum { BENIGN, MALIGNANT, WEIGHT_COUNT = 30 };

static const double BIAS = -21.5169;
static const double WEIGHTS[WEIGHT_COUNT] = {
    0.083644, 0.0748586, 0.0134002, 0.000957336, 8.40906, 0.615321, 7.55249,  15.6386, 7.18531,  -21.8932,
    2.55834,  0.203761,  0.348358,  0.0179901,   -90.964, -30.1588, -6.10788, 23.103,  -18.1928, -158.554,
    0.109541, 0.0912258, 0.0163522, 0.000958453, 20.8798, 0.243107, 1.87127,  10.6369, 5.63658,  12.3995,
};

int predict(void)
{
    double log_odds = BIAS;

    for (int i = 0; i < feature_count() && i < WEIGHT_COUNT; i++)
        log_odds += WEIGHTS[i] * feature(i);
    return log_odds > 0 ? MALIGNANT : BENIGN;
}
