//! ExtendFootprintTtl and RestoreFootprint. Both pass over the entries that they cannot help or that need no help.

use soroban_env_host::fees::LedgerEntryRentChange;
use soroban_env_host::ledger_info::get_key_durability;
use soroban_env_host::HostError;
use stellar_xdr::{
    ExtendFootprintTtlOp, ExtendFootprintTtlResult, LedgerEntry, LedgerFootprint, LedgerKey, RestoreFootprintResult,
    SorobanTransactionData,
};

use super::context::{size_for_rent, Context};
use crate::encoding::size_of;
use crate::ledger::{is_persistent, Lookup};
use crate::settings::NETWORK;

/// An entry that was not live pays as a new one does.
fn rent(entry: &LedgerEntry, from: Option<u32>, until: u32) -> Result<LedgerEntryRentChange, HostError> {
    let (key, size) = (entry.to_key(), size_for_rent(entry)?);

    Ok(LedgerEntryRentChange {
        is_persistent: is_persistent(&key),
        is_code_entry: matches!(key, LedgerKey::ContractCode(_)),
        old_size_bytes: from.map_or(0, |_| size),
        new_size_bytes: size,
        old_live_until_ledger: from.unwrap_or(0),
        new_live_until_ledger: until,
    })
}

pub fn check_extension(operation: &ExtendFootprintTtlOp, data: &SorobanTransactionData) -> ExtendFootprintTtlResult {
    let LedgerFootprint { read_only, read_write } = &data.resources.footprint;
    let have_lifetimes = read_only.iter().all(|key| get_key_durability(key).is_some());

    if !read_write.is_empty() || !have_lifetimes || operation.extend_to >= NETWORK.max_entry_ttl {
        return ExtendFootprintTtlResult::Malformed;
    }
    ExtendFootprintTtlResult::Success
}

pub fn extend(
    context: &mut Context,
    operation: &ExtendFootprintTtlOp,
    data: &SorobanTransactionData,
) -> Result<ExtendFootprintTtlResult, HostError> {
    let until = context.ledger.sequence_number + operation.extend_to;
    let mut rents = Vec::new();

    for key in data.resources.footprint.read_only.iter() {
        let Lookup::Live(entry, Some(from)) = context.draft.look_up(key) else { continue };

        if from < until {
            rents.push(rent(&entry, Some(from), until)?);
            context.draft.set_lifetime(key, until);
        }
    }
    if !context.pay_for(&rents, 0) {
        return Ok(ExtendFootprintTtlResult::InsufficientRefundableFee);
    }
    Ok(ExtendFootprintTtlResult::Success)
}

pub fn check_restoration(data: &SorobanTransactionData) -> RestoreFootprintResult {
    let LedgerFootprint { read_only, read_write } = &data.resources.footprint;

    if !read_only.is_empty() || !read_write.iter().all(is_persistent) {
        return RestoreFootprintResult::Malformed;
    }
    RestoreFootprintResult::Success
}

pub fn restore(context: &mut Context, data: &SorobanTransactionData) -> Result<RestoreFootprintResult, HostError> {
    let until = context.restored_until();
    let (mut rents, mut bytes) = (Vec::new(), 0);

    for key in data.resources.footprint.read_write.iter() {
        let Lookup::Archived(entry) = context.draft.look_up(key) else { continue };

        bytes += size_of(&*entry);
        rents.push(rent(&entry, None, until)?);
        context.draft.restore(&entry, until);
    }
    if !context.within("bytes read from disk", bytes, data.resources.disk_read_bytes)
        || !context.within("bytes written", bytes, data.resources.write_bytes)
    {
        return Ok(RestoreFootprintResult::ResourceLimitExceeded);
    }
    if !context.pay_for(&rents, 0) {
        return Ok(RestoreFootprintResult::InsufficientRefundableFee);
    }
    Ok(RestoreFootprintResult::Success)
}
