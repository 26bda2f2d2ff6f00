//! JSON-RPC 2.0, with the methods and field names of Stellar RPC.

mod error;
mod event_filter;
mod events;
mod fees;
mod ledgers;
mod parameters;
mod simulation;
mod transactions;

use serde_json::{json, Value};

use crate::ledger::Chain;
use parameters::Parameters;

pub use error::Error;

const BATCH_CALLS_MAX: usize = 100;

type Answer = Result<Value, Error>;

fn call(chain: &mut Chain, url: &str, request: &Value) -> Answer {
    let (Some("2.0"), Some(method)) = (request["jsonrpc"].as_str(), request["method"].as_str()) else {
        return Err(Error::invalid_request("a request needs \"jsonrpc\": \"2.0\" and a method"));
    };
    let parameters = Parameters::new("params", &request["params"])?;

    if !matches!(parameters.text("xdrFormat")?, None | Some("" | "base64")) {
        return Err(Error::invalid_parameters("the only xdrFormat here is base64"));
    }
    match method {
        "getEvents" => events::get(chain, parameters),
        "getFeeStats" => Ok(fees::statistics(chain)),
        "getHealth" => Ok(ledgers::health(chain)),
        "getLatestLedger" => Ok(ledgers::latest(chain)),
        "getLedgerEntries" => ledgers::entries(chain, parameters),
        "getNetwork" => Ok(ledgers::network(chain, url)),
        "getTransaction" => transactions::get(chain, parameters),
        "sendTransaction" => transactions::send(chain, parameters),
        "simulateTransaction" => simulation::simulate(chain, parameters),
        "testbed_advance" => ledgers::advance(chain, parameters),
        _ => Err(Error::method_not_found()),
    }
}

fn respond(chain: &mut Chain, url: &str, request: &Value) -> Value {
    match call(chain, url, request) {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }),
        Err(error) => error.into_response(&request["id"]),
    }
}

pub fn answer(chain: &mut Chain, url: &str, body: &[u8]) -> Value {
    match serde_json::from_slice(body) {
        Ok(Value::Array(batch)) if (1..=BATCH_CALLS_MAX).contains(&batch.len()) => {
            batch.iter().map(|request| respond(chain, url, request)).collect()
        }
        Ok(request) => respond(chain, url, &request),
        Err(error) => Error::not_json(error).into_response(&Value::Null),
    }
}

/// Both are objects.
fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// Stellar RPC writes its 64-bit numbers as strings.
fn ledger_range(chain: &Chain) -> Value {
    json!({
        "latestLedger": chain.latest.sequence,
        "latestLedgerCloseTime": chain.latest.time.to_string(),
        "oldestLedger": chain.oldest.sequence,
        "oldestLedgerCloseTime": chain.oldest.time.to_string(),
    })
}
