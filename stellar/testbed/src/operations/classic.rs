//! The classic operations that set a test up: accounts, trustlines and payments.

use stellar_xdr::{
    AccountEntry, AccountId, ChangeTrustOp, ChangeTrustResult, CreateAccountOp, CreateAccountResult, LedgerEntryData,
    PaymentOp, PaymentResult, TrustLineEntry, TrustLineEntryExt, TrustLineFlags,
};

use super::context::Context;
use super::issued::Issued;
use crate::ledger::{new_account, spendable, Draft};

const AUTHORIZED: u32 = TrustLineFlags::AuthorizedFlag as u32;

pub fn check_creation(operation: &CreateAccountOp, source: &AccountId) -> CreateAccountResult {
    if operation.starting_balance < 0 || operation.destination == *source {
        return CreateAccountResult::Malformed;
    }
    CreateAccountResult::Success
}

pub fn create_account(
    context: &mut Context,
    mut source: AccountEntry,
    operation: &CreateAccountOp,
) -> CreateAccountResult {
    let sequence = i64::from(context.ledger.sequence_number) << 32;
    let account = new_account(operation.destination.clone(), operation.starting_balance, sequence);

    if context.draft.entries().account(&account.account_id).is_some() {
        return CreateAccountResult::AlreadyExist;
    }
    if spendable(&account) < 0 {
        return CreateAccountResult::LowReserve;
    }
    if spendable(&source) < account.balance {
        return CreateAccountResult::Underfunded;
    }
    source.balance -= account.balance;
    context.draft.put(LedgerEntryData::Account(source));
    context.draft.put(LedgerEntryData::Account(account));
    CreateAccountResult::Success
}

pub fn check_trust(operation: &ChangeTrustOp, source: &AccountId) -> ChangeTrustResult {
    match Issued::trusted(&operation.line) {
        Some(issued) if issued.is_valid() && issued.issuer != source && operation.limit >= 0 => {
            ChangeTrustResult::Success
        }
        _ => ChangeTrustResult::Malformed,
    }
}

pub fn change_trust(draft: &mut Draft, mut source: AccountEntry, operation: &ChangeTrustOp) -> ChangeTrustResult {
    let Some(issued) = Issued::trusted(&operation.line) else { return ChangeTrustResult::Malformed };
    let (account_id, limit) = (source.account_id.clone(), operation.limit);

    match issued.trustline(draft, &account_id) {
        Some(line) if limit < line.balance => return ChangeTrustResult::InvalidLimit,
        Some(_) if limit == 0 => {
            source.num_sub_entries -= 1;
            draft.remove(&issued.key(&account_id));
            draft.put(LedgerEntryData::Account(source));
        }
        Some(line) => draft.put(LedgerEntryData::Trustline(TrustLineEntry { limit, ..line })),
        None if limit == 0 => return ChangeTrustResult::InvalidLimit,
        None if draft.entries().account(issued.issuer).is_none() => return ChangeTrustResult::NoIssuer,
        None => {
            let (asset, ext) = (issued.asset, TrustLineEntryExt::V0);

            source.num_sub_entries += 1;
            if spendable(&source) < 0 {
                return ChangeTrustResult::LowReserve;
            }
            draft.put(LedgerEntryData::Account(source));
            draft.put(LedgerEntryData::Trustline(TrustLineEntry {
                account_id,
                asset,
                balance: 0,
                limit,
                flags: AUTHORIZED,
                ext,
            }));
        }
    }
    ChangeTrustResult::Success
}

pub fn check_payment(operation: &PaymentOp) -> PaymentResult {
    if operation.amount <= 0 || Issued::paid(&operation.asset).is_some_and(|issued| !issued.is_valid()) {
        return PaymentResult::Malformed;
    }
    PaymentResult::Success
}

fn pay_native(draft: &mut Draft, mut source: AccountEntry, mut payee: AccountEntry, amount: i64) -> PaymentResult {
    if source.account_id == payee.account_id {
        return PaymentResult::Success;
    }
    if spendable(&source) < amount {
        return PaymentResult::Underfunded;
    }
    source.balance -= amount;
    payee.balance += amount;
    draft.put(LedgerEntryData::Account(source));
    draft.put(LedgerEntryData::Account(payee));
    PaymentResult::Success
}

/// The issuer has no trustline: what it pays is minted, and what it is paid is burnt.
fn pay_issued(draft: &mut Draft, issued: &Issued, source: &AccountId, payee: &AccountId, amount: i64) -> PaymentResult {
    use PaymentResult::{LineFull, NoTrust, NotAuthorized, SrcNoTrust, SrcNotAuthorized, Underfunded};

    let sides = [
        (payee, amount, [NoTrust, NotAuthorized, LineFull]),
        (source, -amount, [SrcNoTrust, SrcNotAuthorized, Underfunded]),
    ];

    for (holder, change, [missing, unauthorized, out_of_range]) in sides {
        if holder == issued.issuer {
            continue;
        }
        let Some(line) = issued.trustline(draft, holder) else { return missing };

        if line.flags & AUTHORIZED == 0 {
            return unauthorized;
        }
        match line.balance.checked_add(change).filter(|balance| (0..=line.limit).contains(balance)) {
            Some(balance) => draft.put(LedgerEntryData::Trustline(TrustLineEntry { balance, ..line })),
            None => return out_of_range,
        }
    }
    PaymentResult::Success
}

pub fn pay(draft: &mut Draft, source: AccountEntry, operation: &PaymentOp) -> PaymentResult {
    let Some(payee) = draft.entries().account(&operation.destination.clone().account_id()) else {
        return PaymentResult::NoDestination;
    };

    match Issued::paid(&operation.asset) {
        None => pay_native(draft, source, payee, operation.amount),
        Some(issued) => pay_issued(draft, &issued, &source.account_id, &payee.account_id, operation.amount),
    }
}
