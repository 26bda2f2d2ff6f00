//! What a Soroban transaction declares: whether the network allows it, and what it costs whatever happens.

use std::collections::BTreeSet;

use soroban_env_host::fees::{compute_transaction_resource_fee, TransactionResources};
use soroban_env_host::ledger_info::get_key_durability;
use stellar_xdr::{
    HostFunction, LedgerKey, Memo, MuxedAccount, OperationBody, ScErrorCode, SorobanTransactionData, TrustLineAsset,
};

use super::envelope::Opened;
use super::refusal::Refusal;
use crate::encoding::size_of;
use crate::ledger::is_persistent;
use crate::operations::{archived_indexes, footprint_keys};
use crate::settings::{self, NETWORK};

fn count<T>(items: impl IntoIterator<Item = T>) -> u32 {
    items.into_iter().count().try_into().unwrap_or(u32::MAX)
}

fn declared(opened: &Opened, data: &SorobanTransactionData) -> TransactionResources {
    let write_entries = count(data.resources.footprint.read_write.iter());
    // Live contract entries are held in memory. Only classic and archived ones count as read from disk.
    let disk_read_entries = match opened.transaction.operations.first().map(|operation| &operation.body) {
        Some(OperationBody::RestoreFootprint(_)) => write_entries,
        _ => {
            count(footprint_keys(data).filter(|key| get_key_durability(key).is_none())) + count(archived_indexes(data))
        }
    };

    TransactionResources {
        instructions: data.resources.instructions,
        disk_read_entries,
        write_entries,
        disk_read_bytes: data.resources.disk_read_bytes,
        write_bytes: data.resources.write_bytes,
        contract_events_size_bytes: 0,
        transaction_size_bytes: opened.size_bytes,
    }
}

pub fn non_refundable_fee(opened: &Opened, data: &SorobanTransactionData) -> i64 {
    compute_transaction_resource_fee(&declared(opened, data), &NETWORK.fee_configuration).0
}

fn check_limits(opened: &Opened, data: &SorobanTransactionData) -> Result<(), String> {
    let resources = declared(opened, data);
    let limits = [
        ("instructions", resources.instructions, settings::INSTRUCTIONS_MAX),
        ("bytes read from disk", resources.disk_read_bytes, settings::DISK_READ_BYTES_MAX),
        ("bytes written", resources.write_bytes, settings::WRITE_BYTES_MAX),
        ("entries read from disk", resources.disk_read_entries, settings::DISK_READ_ENTRIES_MAX),
        ("entries written", resources.write_entries, settings::WRITE_ENTRIES_MAX),
        ("entries in its footprint", count(footprint_keys(data)), settings::FOOTPRINT_ENTRIES_MAX),
        ("bytes in a key", footprint_keys(data).map(size_of).max().unwrap_or(0), settings::KEY_BYTES_MAX),
        ("bytes", resources.transaction_size_bytes, settings::TRANSACTION_BYTES_MAX),
    ];

    match limits.into_iter().find(|(_, amount, limit)| amount > limit) {
        Some((what, amount, limit)) => Err(format!("the transaction has {amount} {what}, and the limit is {limit}")),
        None => Ok(()),
    }
}

fn check_fee(opened: &Opened, data: &SorobanTransactionData) -> Result<(), String> {
    let least = non_refundable_fee(opened, data);
    let most = opened.outer().fee.min(settings::RESOURCE_FEE_MAX);

    if (least..=most).contains(&data.resource_fee) {
        Ok(())
    } else {
        Err(format!("the resource fee must cover the {least} declared, and fit in the transaction's fee of {most}"))
    }
}

fn check_footprint(data: &SorobanTransactionData) -> Result<(), &'static str> {
    let is_supported = |key: &LedgerKey| match key {
        LedgerKey::Account(_) | LedgerKey::ContractData(_) | LedgerKey::ContractCode(_) => true,
        LedgerKey::Trustline(key) => !matches!(key.asset, TrustLineAsset::Native | TrustLineAsset::PoolShare(_)),
        _ => false,
    };
    let is_restorable =
        |&index: &u32| data.resources.footprint.read_write.get(index as usize).is_some_and(is_persistent);
    let archived = archived_indexes(data);
    let mut seen = BTreeSet::new();

    if !footprint_keys(data).all(is_supported) {
        Err("the footprint has a key of an unsupported type")
    } else if !footprint_keys(data).all(|key| seen.insert(key)) {
        Err("the footprint has a key twice")
    } else if !archived.is_sorted_by(|left, right| left < right) || !archived.iter().all(is_restorable) {
        Err("the archived entries must be persistent read-write ones, in ascending order")
    } else {
        Ok(())
    }
}

fn check_invocation(opened: &Opened) -> Result<(), &'static str> {
    let transaction = &opened.transaction;
    let Some(operation) = transaction.operations.first() else { return Ok(()) };
    let OperationBody::InvokeHostFunction(invocation) = &operation.body else { return Ok(()) };
    let mut sources = operation.source_account.iter().chain([&transaction.source_account]);

    if transaction.memo != Memo::None || sources.any(|source| matches!(source, MuxedAccount::MuxedEd25519(_))) {
        return Err("an invocation may have neither a memo nor a muxed source");
    }
    match &invocation.host_function {
        HostFunction::UploadContractWasm(code) if code.len() > settings::CODE_BYTES_MAX => Err("the code is too large"),
        _ => Ok(()),
    }
}

pub fn check(opened: &Opened, data: &SorobanTransactionData) -> Result<(), Refusal> {
    let exceeded = |cause: String| Refusal::soroban_invalid(ScErrorCode::ExceededLimit, &cause);
    let invalid = |cause| Refusal::soroban_invalid(ScErrorCode::InvalidInput, cause);

    check_limits(opened, data).map_err(exceeded)?;
    check_footprint(data).map_err(invalid)?;
    check_invocation(opened).map_err(invalid)?;
    check_fee(opened, data).map_err(exceeded)
}
