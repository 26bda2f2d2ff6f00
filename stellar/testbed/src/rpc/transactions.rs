//! sendTransaction and getTransaction.

use serde_json::json;
use stellar_xdr::{Hash, TransactionEnvelope};

use super::parameters::Parameters;
use super::{ledger_range, merged, Answer, Error};
use crate::encoding::{each_to_base64, to_base64};
use crate::ledger::Chain;
use crate::transaction::{self, Opened};

pub fn send(chain: &mut Chain, parameters: Parameters) -> Answer {
    let envelope: TransactionEnvelope = parameters.xdr("transaction")?;
    let opened = Opened::new(&envelope, chain.network_id).map_err(Error::internal)?;
    let (hash, latest) = (&opened.outer().hash, chain.latest);
    // The network says DUPLICATE only while a transaction waits for its ledger, and txBAD_SEQ afterwards. Nothing waits
    // here, so the time until the next ledger stands in for that wait.
    let is_duplicate = chain.record(hash).is_some_and(|it| it.hash() == hash && it.ledger.sequence == latest.sequence);
    let outcome = if is_duplicate {
        json!({ "status": "DUPLICATE" })
    } else {
        match transaction::submit(chain, envelope).map_err(Error::internal)? {
            Ok(_) => json!({ "status": "PENDING" }),
            Err(refusal) => json!({
                "status": "ERROR",
                "errorResultXdr": to_base64(&refusal.result(&opened)),
                "diagnosticEventsXdr": each_to_base64(&refusal.diagnostics),
            }),
        }
    };
    let fields = json!({
        "hash": hash.to_string(),
        "latestLedger": latest.sequence,
        "latestLedgerCloseTime": latest.time.to_string(),
    });

    Ok(merged(fields, outcome))
}

pub fn get(chain: &Chain, parameters: Parameters) -> Answer {
    let hash = parameters.text("hash")?.and_then(|text| text.parse().ok());
    let hash: Hash = hash.ok_or_else(|| Error::invalid_parameters("hash must be 64 hexadecimal digits"))?;
    let fields = merged(ledger_range(chain), json!({ "txHash": hash.to_string() }));
    let Some(record) = chain.record(&hash) else { return Ok(merged(fields, json!({ "status": "NOT_FOUND" }))) };
    let meta = record.meta();
    let events: Vec<_> = meta.operations.iter().map(|operation| each_to_base64(&operation.events)).collect();
    let details = json!({
        "status": if record.succeeded() { "SUCCESS" } else { "FAILED" },
        "ledger": record.ledger.sequence,
        "createdAt": record.ledger.time.to_string(),
        "applicationOrder": 1,
        "feeBump": record.inner_hash().is_some(),
        "envelopeXdr": to_base64(&record.envelope),
        "resultXdr": to_base64(record.result()),
        "resultMetaXdr": to_base64(&record.applied.tx_apply_processing),
        "diagnosticEventsXdr": each_to_base64(&meta.diagnostic_events),
        "events": { "transactionEventsXdr": each_to_base64(&meta.events), "contractEventsXdr": events },
    });

    Ok(merged(fields, details))
}
