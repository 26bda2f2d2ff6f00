//! Applies a valid transaction. The fee and the sequence number are taken first, and stay taken if an operation fails.

use anyhow::{Context as _, Result};
use soroban_env_host::LedgerInfo;
use stellar_xdr::{
    AccountEntry, AccountId, ExtensionPoint, LedgerEntryChanges, LedgerEntryData, OperationMetaV2,
    SorobanTransactionMetaExt, SorobanTransactionMetaExtV1, SorobanTransactionMetaV2, TransactionMeta,
    TransactionMetaV4, TransactionResultMetaV1, TransactionResultPair, TransactionResultResult as Code,
};

use super::envelope::{result, Opened};
use super::resources::non_refundable_fee;
use crate::encoding::array;
use crate::ledger::{Draft, Entries};
use crate::operations::{self, Context, Effects};
use crate::settings::BASE_FEE;

fn change_account(
    draft: &mut Draft,
    id: &AccountId,
    change: impl FnOnce(&mut AccountEntry),
) -> Result<LedgerEntryChanges> {
    let mut account = draft.entries().account(id).context("a valid transaction's account is missing")?;

    change(&mut account);
    draft.put(LedgerEntryData::Account(account));
    Ok(draft.take_changes())
}

/// Every operation is tried and has a result, but if one fails then only their diagnostics are kept.
fn apply_operations(
    opened: &Opened,
    draft: &mut Draft,
    ledger: &LedgerInfo,
    refundable_fee: i64,
) -> Result<(Code, Vec<OperationMetaV2>, Effects)> {
    let (mut results, mut metas, mut effects) = (Vec::new(), Vec::new(), Effects::default());
    let mut working = draft.clone();

    for operation in opened.transaction.operations.iter() {
        let mut context = Context {
            draft: working.clone(),
            ledger,
            source: opened.source_of(operation),
            seed: &opened.inner.hash,
            refundable_fee,
            effects: &mut effects,
        };
        let result = operations::apply(&mut context, operation, opened.soroban_data())?;

        if operations::succeeded(&result) {
            working = context.draft;
            metas.push(OperationMetaV2 {
                ext: ExtensionPoint::V0,
                changes: working.take_changes(),
                events: array(std::mem::take(&mut effects.events)),
            });
        }
        results.push(result);
    }
    if !results.iter().all(operations::succeeded) {
        let effects = Effects { diagnostics: effects.diagnostics, ..Effects::default() };

        return Ok((Code::TxFailed(array(results)), Vec::new(), effects));
    }
    *draft = working;
    Ok((Code::TxSuccess(array(results)), metas, effects))
}

pub fn apply(opened: &Opened, entries: &Entries, ledger: &LedgerInfo) -> Result<TransactionResultMetaV1> {
    let mut draft = Draft::new(entries.clone(), ledger.sequence_number);
    let payer = &opened.outer().source;
    let non_refundable = opened.soroban_data().map_or(0, |data| non_refundable_fee(opened, data));
    let refundable = opened.resource_fee() - non_refundable;

    let fee_processing = change_account(&mut draft, payer, |account| account.balance -= opened.least_fee())?;
    let tx_changes_before = change_account(&mut draft, &opened.inner.source, |account| {
        account.seq_num = opened.transaction.seq_num.clone()
    })?;
    let (code, operations, effects) = apply_operations(opened, &mut draft, ledger, refundable)?;
    let refund = refundable - effects.rent_fee - effects.events_fee;
    let post_tx_apply_fee_processing = match refund {
        0 => LedgerEntryChanges::default(),
        _ => change_account(&mut draft, payer, |account| account.balance += refund)?,
    };

    let fee_charged = opened.least_fee() - refund;
    let soroban_meta = opened.soroban_data().map(|_| SorobanTransactionMetaV2 {
        ext: SorobanTransactionMetaExt::V1(SorobanTransactionMetaExtV1 {
            ext: ExtensionPoint::V0,
            total_non_refundable_resource_fee_charged: non_refundable,
            total_refundable_resource_fee_charged: refundable - refund,
            rent_fee_charged: effects.rent_fee,
        }),
        return_value: effects.return_value,
    });

    Ok(TransactionResultMetaV1 {
        ext: ExtensionPoint::V0,
        result: TransactionResultPair {
            transaction_hash: opened.outer().hash.clone(),
            result: result(opened.outer_code(code, fee_charged - BASE_FEE), fee_charged),
        },
        fee_processing,
        tx_apply_processing: TransactionMeta::V4(TransactionMetaV4 {
            tx_changes_before,
            operations: array(operations),
            soroban_meta,
            diagnostic_events: array(effects.diagnostics),
            ..TransactionMetaV4::default()
        }),
        post_tx_apply_fee_processing,
    })
}
