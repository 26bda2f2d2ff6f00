//! A filter of getEvents. An event must match its type, one of its contracts and one of its topic patterns, and an
//! empty list matches anything.

use serde_json::Value;
use stellar_xdr::{ContractEvent, ContractEventBody, ContractEventType, ContractId, ScVal};

use super::parameters::{list, xdr, Parameters};
use super::Error;

const CONTRACTS_MAX: usize = 5;
const PATTERNS_MAX: usize = 5;
const SEGMENTS_MAX: usize = 4;

pub struct Filter {
    types: Vec<ContractEventType>,
    contracts: Vec<ContractId>,
    patterns: Vec<Pattern>,
}

struct Pattern {
    /// None is `*`, which matches any one topic.
    segments: Vec<Option<ScVal>>,
    /// It ends with `**`, which matches any number more.
    is_open: bool,
}

fn allows<T>(choices: &[T], matches: impl Fn(&T) -> bool) -> bool {
    choices.is_empty() || choices.iter().any(matches)
}

fn read_type(name: &str) -> Result<ContractEventType, Error> {
    match name {
        "contract" => Ok(ContractEventType::Contract),
        "system" => Ok(ContractEventType::System),
        _ => Err(Error::invalid_parameters("if set, type must be either 'system' or 'contract'")),
    }
}

fn read_contract(value: &Value) -> Result<ContractId, Error> {
    value.as_str().and_then(|text| text.parse().ok()).ok_or_else(|| Error::invalid_parameters("contract ID invalid"))
}

impl Pattern {
    fn read(value: &Value) -> Result<Self, Error> {
        let (segments, is_open) = match list("a topic", value, SEGMENTS_MAX + 1)? {
            [segments @ .., last] if last == "**" => (segments, true),
            segments if (1..=SEGMENTS_MAX).contains(&segments.len()) => (segments, false),
            _ => return Err(Error::invalid_parameters(format!("a topic must have 1 to {SEGMENTS_MAX} segments"))),
        };
        let read = |segment: &Value| (segment != "*").then(|| xdr("a segment", segment)).transpose();

        Ok(Self { segments: segments.iter().map(read).collect::<Result<_, _>>()?, is_open })
    }

    fn matches(&self, topics: &[ScVal]) -> bool {
        let fits = topics.len() == self.segments.len() || (self.is_open && topics.len() > self.segments.len());

        fits && self.segments.iter().zip(topics).all(|(segment, topic)| segment.as_ref().is_none_or(|it| it == topic))
    }
}

impl Filter {
    pub fn read(value: &Value) -> Result<Self, Error> {
        let filter = Parameters::new("a filter", value)?;
        let types = filter.text("type")?.unwrap_or_default().split_terminator(',');

        Ok(Self {
            types: types.map(read_type).collect::<Result<_, _>>()?,
            contracts: filter
                .list("contractIds", CONTRACTS_MAX)?
                .iter()
                .map(read_contract)
                .collect::<Result<_, _>>()?,
            patterns: filter.list("topics", PATTERNS_MAX)?.iter().map(Pattern::read).collect::<Result<_, _>>()?,
        })
    }

    fn matches(&self, event: &ContractEvent) -> bool {
        let ContractEventBody::V0(body) = &event.body;

        allows(&self.types, |&kind| kind == event.type_)
            && allows(&self.contracts, |contract| Some(contract) == event.contract_id.as_ref())
            && allows(&self.patterns, |pattern| pattern.matches(&body.topics))
    }
}

pub fn passes(filters: &[Filter], event: &ContractEvent) -> bool {
    allows(filters, |filter| filter.matches(event))
}
