#include "gate/tab.h"

enum { CLOSING_CHECK_S = 2, QUIET_CHECK_S = 3600 };

static bool is_less(struct amount left, struct amount right)
{
    return amount_compare(left, right) < 0;
}

void tab_follow(struct tab *tab, const struct channel_state *latest, const struct channel_state *confirmed,
                int64_t now_s)
{
    if (tab->state == TAB_NONE)
        *tab = (struct tab){.channel = tab->channel,
                            .payer = latest->payer,
                            .signer = latest->signer,
                            .used_s = now_s,
                            .collected_s = now_s};
    tab->checked_s = now_s;
    tab->deposit = confirmed->deposit;
    tab->settled = confirmed->settled;
    /* A voucher that we do not remember settling has been served by some gate whose records we lack. */
    if (is_less(tab->published, latest->settled) && tab->state < TAB_CLOSING) {
        tab->spent = amount_larger(tab->spent, latest->settled);
        if (is_less(tab->highest.total, latest->settled))
            tab->highest = (struct voucher){.total = latest->settled};
        if (is_less(tab->claim.total, tab->spent))
            tab->claim = (struct voucher){.total = tab->spent};
    }
    tab->published = amount_larger(tab->published, latest->settled);
    if (confirmed->is_final)
        tab->state = TAB_CLOSED;
    else if (tab->state < TAB_CLOSING)
        tab->state = latest->is_final || latest->close_requested_s != 0 ? TAB_LEAVING : TAB_OPEN;
}

static void consider_for_claim(struct tab *tab, struct voucher voucher)
{
    if (!is_less(voucher.total, tab->spent) &&
        (is_less(tab->claim.total, tab->spent) || is_less(voucher.total, tab->claim.total)))
        tab->claim = voucher;
    if (is_less(tab->spent, voucher.total) &&
        (!is_less(tab->spent, tab->next.total) || is_less(voucher.total, tab->next.total)))
        tab->next = voucher;
}

void tab_accept(struct tab *tab, struct voucher voucher)
{
    if (is_less(tab->highest.total, voucher.total))
        tab->highest = voucher;
    consider_for_claim(tab, voucher);
}

struct amount tab_balance(const struct tab *tab, struct amount reserved)
{
    return amount_less(amount_less(tab->highest.total, tab->spent), reserved);
}

struct amount tab_required(const struct tab *tab, struct amount reserved, struct amount price)
{
    struct amount needed = tab->spent;
    struct amount unpublished = tab->published;

    /* A sum that overflows is over any deposit, so a smaller one will do to say so. */
    if (!amount_add(needed, reserved, &needed) || !amount_add(needed, price, &needed) ||
        !amount_add(unpublished, amount_from_units(1), &unpublished))
        return amount_larger(needed, price);
    return amount_larger(needed, unpublished);
}

bool tab_has_published(const struct tab *tab, struct amount total)
{
    return !amount_is_zero(tab->published) && !is_less(tab->published, total);
}

void tab_charge(struct tab *tab, struct amount cost, struct voucher voucher, int64_t now_s)
{
    INVARIANT(amount_add(tab->spent, cost, &tab->spent) && !is_less(tab->highest.total, tab->spent));
    tab->used_s = now_s;
    consider_for_claim(tab, tab->next);
    consider_for_claim(tab, voucher);
    consider_for_claim(tab, tab->highest);
}

static bool is_owed(const struct tab *tab)
{
    return is_less(tab->settled, tab->claim.total);
}

enum tab_errand tab_next_errand(const struct tab *tab, struct tab_habits habits, int64_t now_s)
{
    /* Settling a voucher that is not used up would make the rest of it worthless to its payer. */
    bool is_used_up = amount_compare(tab->claim.total, tab->spent) == 0;

    switch (tab->state) {
    case TAB_NONE:
    case TAB_CLOSED: return TAB_WAIT;
    case TAB_CLOSING:
    case TAB_SEALED: return TAB_CLOSE;
    case TAB_LEAVING: return is_owed(tab) ? TAB_CLOSE : TAB_WAIT;
    case TAB_OPEN: break;
    }
    if (now_s >= tab->used_s + habits.close_idle_s)
        return TAB_CLOSE;
    return is_owed(tab) && (is_used_up || tab->is_revocable) && now_s >= tab->collected_s + habits.collect_every_s
               ? TAB_COLLECT
               : TAB_WAIT;
}

static int64_t shorter(int64_t left_s, int64_t right_s)
{
    return left_s < right_s ? left_s : right_s;
}

int64_t tab_due_s(const struct tab *tab, struct tab_habits habits)
{
    int64_t pause_s = is_owed(tab) ? shorter(TAB_CHECK_S, habits.collect_every_s) : QUIET_CHECK_S;

    if (tab->state == TAB_CLOSED)
        return INT64_MAX;
    if (tab->state >= TAB_CLOSING || (tab->state == TAB_LEAVING && is_owed(tab)))
        pause_s = CLOSING_CHECK_S;
    return tab->checked_s + shorter(pause_s, habits.close_idle_s);
}
