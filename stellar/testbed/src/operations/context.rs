//! What an operation works with, and what it leaves behind besides changes to the ledger.

use soroban_env_host::e2e_invoke::entry_size_for_rent;
use soroban_env_host::fees::{
    compute_rent_fee, compute_transaction_resource_fee, LedgerEntryRentChange, TransactionResources,
};
use soroban_env_host::{HostError, LedgerInfo};
use stellar_xdr::{
    AccountId, ContractEvent, ContractEventBody, ContractEventType, ContractEventV0, DiagnosticEvent, ExtensionPoint,
    Hash, LedgerEntry, LedgerKey, ScError, ScErrorCode, ScString, ScSymbol, ScVal, SorobanTransactionData,
    SorobanTransactionDataExt,
};

use crate::encoding::{array, size_of};
use crate::ledger::Draft;
use crate::settings::{unlimited_budget, NETWORK};

pub struct Context<'a> {
    pub draft: Draft,
    pub ledger: &'a LedgerInfo,
    pub source: AccountId,
    /// For the host's pseudo-random numbers.
    pub seed: &'a Hash,
    /// The most that rent and events may cost.
    pub refundable_fee: i64,
    pub effects: &'a mut Effects,
}

#[derive(Default)]
pub struct Effects {
    pub return_value: Option<ScVal>,
    pub events: Vec<ContractEvent>,
    pub diagnostics: Vec<DiagnosticEvent>,
    pub rent_fee: i64,
    pub events_fee: i64,
}

/// The read-only keys and then the read-write ones, which is the order that the host expects.
pub fn footprint_keys(data: &SorobanTransactionData) -> impl Iterator<Item = &LedgerKey> {
    data.resources.footprint.read_only.iter().chain(data.resources.footprint.read_write.iter())
}

/// Which of the read-write keys the transaction offers to restore.
pub fn archived_indexes(data: &SorobanTransactionData) -> &[u32] {
    match &data.ext {
        SorobanTransactionDataExt::V0 => &[],
        SorobanTransactionDataExt::V1(extension) => &extension.archived_soroban_entries,
    }
}

/// Code pays rent for the memory that it takes once parsed, as well as for its bytes.
pub fn size_for_rent(entry: &LedgerEntry) -> Result<u32, HostError> {
    entry_size_for_rent(&unlimited_budget()?, entry, size_of(entry))
}

/// An error found outside the host, in the shape of those that it reports.
pub fn diagnostic(kind: ScErrorCode, cause: &str) -> DiagnosticEvent {
    let name = ScVal::Symbol(ScSymbol("error".try_into().unwrap_or_default()));
    let body = ContractEventBody::V0(ContractEventV0 {
        topics: array(vec![name, ScVal::Error(ScError::Storage(kind))]),
        data: ScVal::String(ScString(cause.try_into().unwrap_or_default())),
    });
    let event =
        ContractEvent { ext: ExtensionPoint::V0, contract_id: None, type_: ContractEventType::Diagnostic, body };

    DiagnosticEvent { in_successful_contract_call: false, event }
}

impl Context<'_> {
    /// The last ledger in which an entry lives if it is restored now.
    pub fn restored_until(&self) -> u32 {
        self.ledger.sequence_number + self.ledger.min_persistent_entry_ttl - 1
    }

    /// Leaves a diagnostic if the amount is over the limit.
    pub fn within<T: PartialOrd + std::fmt::Display>(&mut self, what: &str, amount: T, limit: T) -> bool {
        if amount > limit {
            let cause = format!("{what}: {amount} needed, and {limit} allowed");

            self.effects.diagnostics.push(diagnostic(ScErrorCode::ExceededLimit, &cause));
        }
        amount <= limit
    }

    /// False if the refundable fee does not cover them.
    pub fn pay_for(&mut self, rent: &[LedgerEntryRentChange], event_bytes: u32) -> bool {
        let events = TransactionResources {
            contract_events_size_bytes: event_bytes,
            instructions: 0,
            disk_read_entries: 0,
            write_entries: 0,
            disk_read_bytes: 0,
            write_bytes: 0,
            transaction_size_bytes: 0,
        };

        self.effects.rent_fee = compute_rent_fee(rent, &NETWORK.rent_fee_configuration, self.ledger.sequence_number);
        self.effects.events_fee = compute_transaction_resource_fee(&events, &NETWORK.fee_configuration).1;
        self.within(
            "refundable fee",
            self.effects.rent_fee.saturating_add(self.effects.events_fee),
            self.refundable_fee,
        )
    }
}
