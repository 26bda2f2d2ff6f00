//! Whether a transaction may enter the next ledger. The order of the checks decides which of several faults is named.

use soroban_env_host::LedgerInfo;
use stellar_xdr::{
    AccountEntry, Operation, OperationResult, Preconditions, PreconditionsV2, TransactionResultResult as Code,
};

use super::envelope::{Layer, Opened};
use super::refusal::{require, Refusal};
use super::resources;
use super::signatures::Signatures;
use crate::encoding::array;
use crate::ledger::{spendable, Entries};
use crate::operations;

fn preconditions(opened: &Opened) -> PreconditionsV2 {
    match &opened.transaction.cond {
        Preconditions::None => PreconditionsV2::default(),
        Preconditions::Time(bounds) => PreconditionsV2 { time_bounds: Some(bounds.clone()), ..Default::default() },
        Preconditions::V2(conditions) => conditions.clone(),
    }
}

fn check_shape(opened: &Opened) -> Result<(), Refusal> {
    let operations = &opened.transaction.operations;
    let is_soroban = operations.iter().any(|operation| operations::is_soroban(&operation.body));

    require(!operations.is_empty(), Code::TxMissingOperation)?;
    require(is_soroban == opened.soroban_data().is_some(), Code::TxMalformed)?;
    require(!is_soroban || operations.len() == 1, Code::TxMalformed)?;
    opened.soroban_data().map_or(Ok(()), |data| resources::check(opened, data))
}

/// An upper bound of zero is no bound. That of time is inclusive, and that of ledgers is not.
fn check_bounds(conditions: &PreconditionsV2, ledger: &LedgerInfo) -> Result<(), Refusal> {
    let asks_more = conditions.min_seq_age.0 > 0 || conditions.min_seq_ledger_gap > 0;

    require(!asks_more && conditions.extra_signers.is_empty(), Code::TxNotSupported)?;
    if let Some(bounds) = &conditions.time_bounds {
        require(bounds.min_time.0 <= ledger.timestamp, Code::TxTooEarly)?;
        require(bounds.max_time.0 == 0 || bounds.max_time.0 >= ledger.timestamp, Code::TxTooLate)?;
    }
    if let Some(bounds) = &conditions.ledger_bounds {
        require(bounds.min_ledger <= ledger.sequence_number, Code::TxTooEarly)?;
        require(bounds.max_ledger == 0 || bounds.max_ledger > ledger.sequence_number, Code::TxTooLate)?;
    }
    Ok(())
}

fn check_sequence(opened: &Opened, conditions: &PreconditionsV2, source: &AccountEntry) -> Result<(), Refusal> {
    let (current, offered) = (source.seq_num.0, opened.transaction.seq_num.0);
    let least = conditions.min_seq_num.as_ref().map_or(offered.saturating_sub(1), |least| least.0);

    require((least..offered).contains(&current), Code::TxBadSeq)
}

fn check_operations(opened: &Opened, signatures: &mut Signatures) -> Result<(), Refusal> {
    let check = |operation: &Operation| {
        if signatures.include(&opened.source_of(operation)) {
            operations::check(operation, &opened.source_of(operation), opened.soroban_data())
        } else {
            OperationResult::OpBadAuth
        }
    };
    let results: Vec<_> = opened.transaction.operations.iter().map(check).collect();

    require(results.iter().all(operations::succeeded), Code::TxFailed(array(results)))
}

fn check_inner(opened: &Opened, entries: &Entries, ledger: &LedgerInfo) -> Result<(), Refusal> {
    let conditions = preconditions(opened);
    let is_bumped = opened.bump.is_some();
    let mut signatures = Signatures::of(&opened.inner);

    check_shape(opened)?;
    check_bounds(&conditions, ledger)?;
    require(is_bumped || opened.inner.fee >= opened.least_fee(), Code::TxInsufficientFee)?;

    let source = entries.account(&opened.inner.source).ok_or(Code::TxNoAccount)?;

    check_sequence(opened, &conditions, &source)?;
    require(signatures.include(&source.account_id), Code::TxBadAuth)?;
    require(is_bumped || spendable(&source) >= opened.inner.fee, Code::TxInsufficientBalance)?;
    check_operations(opened, &mut signatures)?;
    require(signatures.all_used(), Code::TxBadAuthExtra)
}

fn check_bump(opened: &Opened, bump: &Layer, entries: &Entries) -> Result<(), Refusal> {
    let bid = |layer: &Layer| i128::from(layer.fee) - i128::from(opened.resource_fee());
    let operations = i128::from(opened.paid_operations());
    let matches_inner_rate = bid(bump) * (operations - 1) >= bid(&opened.inner) * operations;
    let mut signatures = Signatures::of(bump);

    require(bump.fee >= opened.least_fee() && matches_inner_rate, Code::TxInsufficientFee)?;

    let source = entries.account(&bump.source).ok_or(Code::TxNoAccount)?;

    require(signatures.include(&bump.source), Code::TxBadAuth)?;
    require(spendable(&source) >= bump.fee, Code::TxInsufficientBalance)?;
    require(signatures.all_used(), Code::TxBadAuthExtra)
}

pub fn check(opened: &Opened, entries: &Entries, ledger: &LedgerInfo) -> Result<(), Refusal> {
    if let Some(bump) = &opened.bump {
        check_bump(opened, bump, entries)?;
    }
    check_inner(opened, entries, ledger)
        .map_err(|refusal| Refusal { code: Box::new(opened.outer_code(*refusal.code, 0)), ..refusal })
}
