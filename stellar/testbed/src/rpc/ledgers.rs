//! The methods that describe the network and its latest ledger, and the one with which tests move it on.

use serde_json::{json, Value};
use stellar_xdr::{LedgerHeader, LedgerKey, StellarValue, TimePoint};

use super::parameters::{xdr, Parameters};
use super::{ledger_range, merged, Answer, Error};
use crate::encoding::{hash_of, to_base64};
use crate::ledger::{Chain, Lookup};
use crate::settings::{BASE_FEE, BASE_RESERVE, PROTOCOL_VERSION, TOTAL_COINS};

const KEYS_MAX: usize = 200;
/// An account's sequence number starts as its ledger's times 2^32, which must fit 63 bits with room to go on.
const ADVANCED_SEQUENCE_MAX: u32 = 1 << 30;
const LEAD_SECONDS_MAX: u32 = u32::MAX;

pub fn health(chain: &Chain) -> Value {
    let window = chain.latest.sequence - chain.oldest.sequence + 1;

    merged(ledger_range(chain), json!({ "status": "healthy", "ledgerRetentionWindow": window }))
}

pub fn network(chain: &Chain, url: &str) -> Value {
    json!({
        "friendbotUrl": format!("{url}/friendbot"),
        "passphrase": chain.passphrase,
        "protocolVersion": PROTOCOL_VERSION,
    })
}

pub fn latest(chain: &Chain) -> Value {
    let header = LedgerHeader {
        ledger_version: PROTOCOL_VERSION,
        scp_value: StellarValue { close_time: TimePoint(chain.latest.time), ..StellarValue::default() },
        ledger_seq: chain.latest.sequence,
        total_coins: TOTAL_COINS,
        base_fee: BASE_FEE as u32,
        base_reserve: BASE_RESERVE,
        ..LedgerHeader::default()
    };

    json!({
        "id": hash_of(&header).to_string(),
        "protocolVersion": PROTOCOL_VERSION,
        "sequence": chain.latest.sequence,
        "closeTime": chain.latest.time.to_string(),
        "headerXdr": to_base64(&header),
    })
}

pub fn entries(chain: &Chain, parameters: Parameters) -> Answer {
    let mut found = Vec::new();

    for key in parameters.list("keys", KEYS_MAX)? {
        let key: LedgerKey = xdr("a key", key)?;

        if let LedgerKey::Ttl(_) = key {
            return Err(Error::invalid_parameters("ledger ttl entries cannot be queried directly"));
        }
        let (entry, lifetime) = match chain.entries.look_up(&key, chain.latest.sequence) {
            Lookup::Absent => continue,
            Lookup::Live(entry, None) => (entry, json!({})),
            Lookup::Live(entry, Some(live_until)) => (entry, json!({ "liveUntilLedgerSeq": live_until })),
            // The network does not remember when an entry was archived.
            Lookup::Archived(entry) => (entry, json!({ "liveUntilLedgerSeq": 0 })),
        };
        let fields = json!({
            "key": to_base64(&key),
            "xdr": to_base64(&entry.data),
            "extXdr": to_base64(&entry.ext),
            "lastModifiedLedgerSeq": entry.last_modified_ledger_seq,
        });

        found.push(merged(fields, lifetime));
    }
    Ok(json!({ "entries": found, "latestLedger": chain.latest.sequence }))
}

/// Time passes only with a ledger, so at least one closes.
pub fn advance(chain: &mut Chain, parameters: Parameters) -> Answer {
    let lead_seconds = chain.latest.lead_seconds.try_into().unwrap_or(LEAD_SECONDS_MAX);
    let ledgers = parameters.number("ledgers", ADVANCED_SEQUENCE_MAX.saturating_sub(chain.latest.sequence))?;
    let seconds = parameters.number("seconds", LEAD_SECONDS_MAX - lead_seconds)?;

    chain.advance(ledgers.max(1), seconds.into()).map_err(Error::internal)?;
    Ok(latest(chain))
}
