//! simulateTransaction, by the library that Stellar RPC uses. It runs as if in the ledger that would close now.
//! A simulation that fails is a result with an `error`, and not a JSON-RPC error.

use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use anyhow::{bail, ensure, Context, Result};
use serde_json::{json, Value};
use soroban_env_host::e2e_invoke::RecordingInvocationAuthMode as AuthMode;
use soroban_env_host::events::HostEvent;
use soroban_env_host::{HostError, LedgerInfo};
use soroban_simulation::simulation::{
    simulate_extend_ttl_op, simulate_invoke_host_function_op, simulate_restore_op, LedgerEntryDiff,
    SimulationAdjustmentConfig,
};
use soroban_simulation::AutoRestoringSnapshotSource;
use stellar_xdr::{AccountId, DiagnosticEvent, InvokeHostFunctionOp, LedgerKey, OperationBody, SorobanTransactionData};

use super::parameters::Parameters;
use super::{merged, Answer, Error};
use crate::encoding::{each_to_base64, to_base64};
use crate::ledger::{Chain, Snapshot};
use crate::settings::NETWORK;
use crate::transaction::Opened;

struct Simulator {
    snapshot: Rc<Snapshot>,
    ledger: LedgerInfo,
    margins: SimulationAdjustmentConfig,
    seed: [u8; 32],
}

fn auth_mode(asked: &str, operation: &InvokeHostFunctionOp) -> Result<AuthMode> {
    // The SDK that the tests use cannot read the second version of address credentials.
    let recording = |root_only| AuthMode::recording(root_only, false);

    Ok(match (asked, operation.auth.is_empty()) {
        ("enforce", _) | ("", false) => AuthMode::Enforcing(operation.auth.to_vec()),
        ("record" | "", true) => recording(true),
        ("record_allow_nonroot", true) => recording(false),
        ("record" | "record_allow_nonroot", false) => bail!("cannot set authMode to '{asked}' with an auth footprint"),
        _ => bail!("optional 'authMode' must be one of enforce,record,record_allow_nonroot when included"),
    })
}

/// In the words that Stellar RPC has. The host would add the log itself only with its `testutils` feature.
fn explain(failure: &HostError, diagnostics: &[DiagnosticEvent]) -> String {
    let mut text = format!("HostError: {:?}\n\nEvent log (newest first):\n", failure.error);

    for (index, diagnostic) in diagnostics.iter().rev().enumerate() {
        let event = HostEvent { event: diagnostic.event.clone(), failed_call: !diagnostic.in_successful_contract_call };

        text += &format!("   {index}: {event}\n");
    }
    text
}

fn costs(data: &SorobanTransactionData) -> Value {
    json!({ "transactionData": to_base64(data), "minResourceFee": data.resource_fee.to_string() })
}

fn state_change(difference: &LedgerEntryDiff) -> Option<Value> {
    let (before, after) = (difference.state_before.as_ref(), difference.state_after.as_ref());
    let (kind, entry) = match (before, after) {
        (None, Some(entry)) => ("created", entry),
        (Some(entry), Some(_)) => ("updated", entry),
        (Some(entry), None) => ("deleted", entry),
        (None, None) => return None,
    };
    let key = to_base64(&entry.to_key());

    Some(json!({ "type": kind, "key": key, "before": before.map(to_base64), "after": after.map(to_base64) }))
}

impl Simulator {
    /// Archived entries are marked in the transaction's data, and the transaction itself then restores them.
    fn invoke(&self, operation: &InvokeHostFunctionOp, source: &AccountId, mode: AuthMode) -> Result<Value> {
        let outcome = simulate_invoke_host_function_op(
            self.snapshot.clone(),
            &NETWORK,
            &self.margins,
            &self.ledger,
            operation.host_function.clone(),
            mode,
            source,
            self.seed,
            true,
        )?;
        let events = each_to_base64(&outcome.diagnostic_events);
        let returned = match outcome.invoke_result {
            Ok(returned) => returned,
            Err(error) => return Ok(json!({ "error": explain(&error, &outcome.diagnostic_events), "events": events })),
        };
        let fields = json!({
            "events": events,
            "results": [{ "auth": each_to_base64(&outcome.auth), "xdr": to_base64(&returned) }],
            "stateChanges": outcome.modified_entries.iter().filter_map(state_change).collect::<Vec<_>>(),
        });

        Ok(merged(fields, costs(&outcome.transaction_data.context("the simulation gave no resources")?)))
    }

    /// An extension restores nothing, so archived entries need a transaction before it.
    fn extend(&self, keys: &[LedgerKey], extend_to: u32) -> Result<Value> {
        ensure!(extend_to < NETWORK.max_entry_ttl, "extendTo must be below {}", NETWORK.max_entry_ttl);

        let snapshot = AutoRestoringSnapshotSource::new(self.snapshot.clone(), &self.ledger)?;
        let extension = simulate_extend_ttl_op(&snapshot, &NETWORK, &self.margins, &self.ledger, keys, extend_to)?;
        let mut fields = costs(&extension.transaction_data);

        if let Some(restoration) = snapshot.simulate_restore_keys_op(&NETWORK, &self.margins, &self.ledger)? {
            fields["restorePreamble"] = costs(&restoration.transaction_data);
        }
        Ok(fields)
    }

    fn restore(&self, keys: &[LedgerKey]) -> Result<Value> {
        Ok(costs(&simulate_restore_op(&*self.snapshot, &NETWORK, &self.margins, &self.ledger, keys)?.transaction_data))
    }

    fn run(&self, opened: &Opened, mode: &str) -> Result<Value> {
        let [operation] = &opened.transaction.operations[..] else {
            bail!("Transaction contains more than one operation");
        };
        let footprint = || {
            ensure!(mode.is_empty(), "cannot set authMode with non-InvokeHostFunction operations");
            Ok(&opened.soroban_data().context("SorobanTransactionData must be provided")?.resources.footprint)
        };

        match &operation.body {
            OperationBody::InvokeHostFunction(body) => {
                self.invoke(body, &opened.source_of(operation), auth_mode(mode, body)?)
            }
            OperationBody::ExtendFootprintTtl(body) => self.extend(&footprint()?.read_only, body.extend_to),
            OperationBody::RestoreFootprint(_) => self.restore(&footprint()?.read_write),
            body => bail!("transaction contains unsupported operation type: OperationType{}", body.name()),
        }
    }
}

pub fn simulate(chain: &Chain, parameters: Parameters) -> Answer {
    let opened = Opened::new(&parameters.xdr("transaction")?, chain.network_id).map_err(Error::internal)?;
    let mode = parameters.text("authMode")?.unwrap_or_default();
    let leeway = parameters.object("resourceConfig")?.number("instructionLeeway", u32::MAX)?;
    let ledger = chain.next();
    let mut margins = SimulationAdjustmentConfig::default_adjustment();

    margins.instructions.additive_factor = margins.instructions.additive_factor.max(leeway);

    let snapshot = Rc::new(Snapshot(chain.entries.clone(), ledger.sequence));
    let simulator = Simulator { snapshot, ledger: chain.describe(ledger), margins, seed: fresh_seed() };
    let outcome = simulator.run(&opened, mode).unwrap_or_else(|error| json!({ "error": format!("{error:#}") }));

    Ok(merged(outcome, json!({ "latestLedger": chain.latest.sequence })))
}

/// The nonces of recorded authorisations come from this, so the same call must get another each time.
fn fresh_seed() -> [u8; 32] {
    let state = RandomState::new();

    std::array::from_fn(|index| state.hash_one(index).to_le_bytes()[0])
}
