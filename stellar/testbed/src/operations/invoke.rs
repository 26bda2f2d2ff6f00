//! InvokeHostFunction. The host runs in enforcing mode, and is given only the declared footprint and instructions.
//! It checks authorisation itself. The other declared resources are checked here, before and after.

use std::rc::Rc;

use soroban_env_host::e2e_invoke::{
    extract_rent_changes, invoke_host_function, InvokeHostFunctionResult as Output, LedgerEntryChange,
    TtlLedgerEntryMeta,
};
use soroban_env_host::storage::Storage;
use soroban_env_host::{Host, HostError, ModuleCache};
use stellar_xdr::{
    ContractEvent, InvokeHostFunctionOp, InvokeHostFunctionResult as Code, InvokeHostFunctionSuccessPreImage,
    LedgerEntry, LedgerEntryData, LedgerKey, ScErrorCode, ScErrorType, ScVal, SorobanTransactionData,
};

use super::context::{archived_indexes, diagnostic, footprint_keys, size_for_rent, Context};
use crate::encoding::{array, from_bytes, hash_of, size_of, to_bytes};
use crate::ledger::Lookup;
use crate::settings::{self, DATA_ENTRY_BYTES_MAX, EVENT_BYTES_MAX, MEMORY_BYTES_MAX, PROTOCOL_VERSION};

enum Stop {
    Failed(Code),
    /// The test bed's fault, and not the transaction's.
    Broken(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Broken(error.into())
    }
}

#[derive(Default)]
struct Footprint {
    /// One for each key, in order.
    entries: Vec<(Option<Rc<LedgerEntry>>, Option<TtlLedgerEntryMeta>)>,
    /// Indexes into the read-write keys.
    restored: Vec<u32>,
}

fn limit(context: &mut Context, what: &str, amount: u32, allowed: u32) -> Result<(), Stop> {
    context.within(what, amount, allowed).then_some(()).ok_or(Stop::Failed(Code::ResourceLimitExceeded))
}

fn load(context: &mut Context, data: &SorobanTransactionData) -> Result<Footprint, Stop> {
    let read_write = &data.resources.footprint.read_write;
    let mut footprint = Footprint::default();
    let mut disk_bytes = 0;

    for &index in archived_indexes(data) {
        if let Lookup::Archived(entry) = context.draft.look_up(&read_write[index as usize]) {
            disk_bytes += size_of(&*entry);
            context.draft.restore(&entry, context.restored_until());
            footprint.restored.push(index);
        }
    }
    for key in footprint_keys(data) {
        footprint.entries.push(match context.draft.look_up(key) {
            Lookup::Absent => (None, None),
            Lookup::Live(entry, None) => {
                disk_bytes += size_of(&*entry);
                (Some(entry), None)
            }
            Lookup::Live(entry, Some(live_until_ledger)) => {
                let entry_size_for_rent = size_for_rent(&entry)?;

                (Some(entry), Some(TtlLedgerEntryMeta { live_until_ledger, entry_size_for_rent }))
            }
            Lookup::Archived(_) => {
                let cause = "the footprint has an archived entry that the transaction does not restore";

                context.effects.diagnostics.push(diagnostic(ScErrorCode::InvalidInput, cause));
                return Err(Stop::Failed(Code::EntryArchived));
            }
        });
    }
    limit(context, "bytes read from disk", disk_bytes, data.resources.disk_read_bytes)?;
    Ok(footprint)
}

/// A validator keeps all live code parsed, and simulation counts on it: without this cache the host would charge for
/// parsing, and overrun the simulated instructions. Code that is only now restored is not in it, and does pay.
fn parse_live_code(
    context: &Context,
    data: &SorobanTransactionData,
    restored: &[u32],
) -> Result<ModuleCache, HostError> {
    let parser = Host::with_storage_and_budget(Storage::default(), settings::unlimited_budget()?);
    let cache = ModuleCache::new(&parser)?;
    let is_restored = |key| restored.iter().any(|&index| &data.resources.footprint.read_write[index as usize] == key);

    for key in footprint_keys(data).filter(|&key| !is_restored(key)) {
        let Lookup::Live(entry, _) = context.draft.look_up(key) else { continue };

        if let LedgerEntryData::ContractCode(code) = &entry.data {
            cache.parse_and_cache_module_simple(&parser, PROTOCOL_VERSION, &code.code)?;
        }
    }
    Ok(cache)
}

fn run(
    context: &mut Context,
    operation: &InvokeHostFunctionOp,
    data: &SorobanTransactionData,
) -> Result<(Vec<u8>, Output), Stop> {
    let Footprint { entries, restored } = load(context, data)?;
    let cache = parse_live_code(context, data, &restored)?;
    let budget = settings::budget(data.resources.instructions.into(), MEMORY_BYTES_MAX.into())?;
    let output = invoke_host_function(
        &budget,
        true,
        to_bytes(&operation.host_function),
        to_bytes(&data.resources),
        &restored,
        to_bytes(&context.source),
        operation.auth.iter().map(to_bytes),
        context.ledger.clone(),
        entries.into_iter().map(|(entry, lifetime)| (entry.as_deref().map(to_bytes), lifetime)),
        to_bytes(context.seed),
        &mut context.effects.diagnostics,
        None,
        Some(cache),
    );

    output.and_then(|output| Ok((output.encoded_invoke_result.clone()?, output))).map_err(|failure| {
        let is_exhausted = failure.error.is_type(ScErrorType::Budget);

        Stop::Failed(if is_exhausted { Code::ResourceLimitExceeded } else { Code::Trapped })
    })
}

fn store(context: &mut Context, changes: &[LedgerEntryChange], data: &SorobanTransactionData) -> Result<(), Stop> {
    let mut written_bytes = 0;

    for change in changes {
        let key: LedgerKey = from_bytes(&change.encoded_key)?;

        if let Some(encoded) = &change.encoded_new_value {
            let entry: LedgerEntry = from_bytes(encoded)?;

            if let LedgerKey::ContractData(_) = key {
                limit(context, "bytes in an entry", size_of(&entry), DATA_ENTRY_BYTES_MAX)?;
            }
            written_bytes += size_of(&entry);
            context.draft.put(entry.data);
        } else if !change.read_only {
            context.draft.remove(&key);
            continue;
        }
        if let Some(lifetime) =
            change.ttl_change.as_ref().filter(|it| it.new_live_until_ledger > it.old_live_until_ledger)
        {
            context.draft.set_lifetime(&key, lifetime.new_live_until_ledger);
        }
    }
    limit(context, "bytes written", written_bytes, data.resources.write_bytes)
}

fn invoke(
    context: &mut Context,
    operation: &InvokeHostFunctionOp,
    data: &SorobanTransactionData,
) -> Result<Code, Stop> {
    let (returned, output) = run(context, operation, data)?;
    let return_value: ScVal = from_bytes(&returned)?;
    let events = output.encoded_contract_events.iter().map(|event| from_bytes(event));
    let events: Vec<ContractEvent> = events.collect::<Result<_, _>>()?;
    let event_bytes = size_of(&return_value) + events.iter().map(size_of).sum::<u32>();

    store(context, &output.ledger_changes, data)?;
    limit(context, "bytes of events and return value", event_bytes, EVENT_BYTES_MAX)?;
    if !context.pay_for(&extract_rent_changes(&output.ledger_changes), event_bytes) {
        return Err(Stop::Failed(Code::InsufficientRefundableFee));
    }
    context.effects.return_value = Some(return_value.clone());
    context.effects.events.clone_from(&events);
    Ok(Code::Success(hash_of(&InvokeHostFunctionSuccessPreImage { return_value, events: array(events) })))
}

pub fn apply(
    context: &mut Context,
    operation: &InvokeHostFunctionOp,
    data: &SorobanTransactionData,
) -> anyhow::Result<Code> {
    match invoke(context, operation, data) {
        Ok(code) | Err(Stop::Failed(code)) => Ok(code),
        Err(Stop::Broken(error)) => Err(error),
    }
}
