//! getEvents. As on Stellar RPC, one call searches a bounded run of ledgers, and its cursor says where it stopped.

use std::fmt;

use serde_json::{json, Value};
use stellar_xdr::{ContractEvent, ContractEventBody};

use super::event_filter::{passes, Filter};
use super::parameters::Parameters;
use super::{ledger_range, merged, Answer, Error};
use crate::encoding::{each_to_base64, to_base64};
use crate::ledger::{Chain, Record};

const FILTERS_MAX: usize = 5;
const EVENTS_DEFAULT: u32 = 100;
const EVENTS_MAX: u32 = 10_000;
const SEARCHED_LEDGERS_MAX: u32 = 10_000;
/// The first operation of the first transaction, which is the only place that has events here.
const FIRST_OPERATION: u32 = 1 << 12;

/// An event's id, and a cursor.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Position {
    ledger: u32,
    /// 20 bits for the transaction, counted from 1, and 12 for the operation.
    operation: u32,
    event: u32,
}

impl Position {
    fn parse(text: &str) -> Option<Self> {
        let (place, event) = text.split_once('-')?;
        let place: u64 = place.parse().ok()?;

        Some(Self { ledger: (place >> 32) as u32, operation: place as u32, event: event.parse().ok()? })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:019}-{:010}", (u64::from(self.ledger) << 32) | u64::from(self.operation), self.event)
    }
}

/// RFC 3339, in UTC.
fn date_time(seconds: u64) -> String {
    let is_leap = |year: u64| year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let (mut year, mut month, mut day) = (1970, 1, seconds / 86_400);

    loop {
        let length = [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];

        if day < length {
            break;
        }
        day -= length;
        (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
    }
    format!("{year}-{month:02}-{:02}T{:02}:{:02}:{:02}Z", day + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60)
}

fn events_of(record: &Record) -> impl Iterator<Item = (Position, &Record, &ContractEvent)> {
    let events = record.meta().operations.iter().flat_map(|operation| operation.events.iter());
    let position = |event| Position { ledger: record.ledger.sequence, operation: FIRST_OPERATION, event };

    (0..).zip(events).map(move |(index, event)| (position(index), record, event))
}

fn describe(&(position, record, event): &(Position, &Record, &ContractEvent)) -> Value {
    let ContractEventBody::V0(body) = &event.body;

    json!({
        "type": event.type_.name().to_lowercase(),
        "ledger": position.ledger,
        "ledgerClosedAt": date_time(record.ledger.time),
        "contractId": event.contract_id.as_ref().map(ToString::to_string).unwrap_or_default(),
        "id": position.to_string(),
        "transactionIndex": 1,
        "operationIndex": 0,
        "txHash": record.hash().to_string(),
        "inSuccessfulContractCall": true,
        "topic": each_to_base64(&body.topics),
        "value": to_base64(&body.data),
    })
}

/// The position after which to search, and the ledger before which to stop.
fn read_range(chain: &Chain, parameters: Parameters) -> Result<(Position, u32), Error> {
    let (start, end) = (parameters.number("startLedger", u32::MAX)?, parameters.number("endLedger", u32::MAX)?);
    let (oldest, latest) = (chain.oldest.sequence, chain.latest.sequence);
    let after = match (parameters.object("pagination")?.text("cursor")?, start, end) {
        (Some(cursor), 0, 0) => Position::parse(cursor).ok_or("the cursor is not an event's id"),
        (Some(_), _, _) => Err("ledger ranges and cursor cannot both be set"),
        (None, 0, _) => Err("startLedger must be positive"),
        (None, ledger, _) => Ok(Position { ledger, operation: 0, event: 0 }),
    };
    let after = after.map_err(Error::invalid_parameters)?;

    if !(oldest..=latest).contains(&after.ledger) {
        let cause = format!("startLedger must be within the ledger range: {oldest} - {latest}");

        return Err(Error::invalid_request(cause));
    }
    let furthest = (after.ledger + SEARCHED_LEDGERS_MAX).min(latest + 1);

    Ok((after, if end == 0 { furthest } else { end.min(furthest) }))
}

pub fn get(chain: &Chain, parameters: Parameters) -> Answer {
    let filters = parameters.list("filters", FILTERS_MAX)?.iter().map(Filter::read).collect::<Result<Vec<_>, _>>()?;
    let limit = match parameters.object("pagination")?.number("limit", EVENTS_MAX)? {
        0 => EVENTS_DEFAULT,
        limit => limit,
    } as usize;
    let (after, end) = read_range(chain, parameters)?;
    let first = chain.records.partition_point(|record| record.ledger.sequence < after.ledger);
    let found: Vec<_> = chain.records[first..]
        .iter()
        .take_while(|record| record.ledger.sequence < end)
        .flat_map(|record| events_of(record))
        .filter(|(position, _, event)| *position > after && passes(&filters, event))
        .take(limit)
        .collect();
    let searched = Position { ledger: end - 1, operation: u32::MAX, event: u32::MAX };
    let cursor = found.get(limit - 1).map_or(searched, |(position, ..)| *position);
    let events: Vec<_> = found.iter().map(describe).collect();

    Ok(merged(ledger_range(chain), json!({ "events": events, "cursor": cursor.to_string() })))
}
