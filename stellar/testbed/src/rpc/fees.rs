//! getFeeStats. No ledger is ever full, so every transaction pays the base fee for its inclusion.

use serde_json::{json, Value};

use crate::ledger::Chain;
use crate::settings::BASE_FEE;

const FIGURES: [&str; 14] =
    ["max", "min", "mode", "p10", "p20", "p30", "p40", "p50", "p60", "p70", "p80", "p90", "p95", "p99"];
const SOROBAN_WINDOW_LEDGERS: u32 = 50;
const CLASSIC_WINDOW_LEDGERS: u32 = 10;

fn distribution(chain: &Chain, is_soroban: bool, window_ledgers: u32) -> Value {
    let ledgers = window_ledgers.min(chain.latest.sequence);
    let recent = chain.records.iter().rev().take_while(|it| it.ledger.sequence > chain.latest.sequence - ledgers);
    let transactions = recent.filter(|record| record.meta().soroban_meta.is_some() == is_soroban).count();
    let mut distribution = json!({ "transactionCount": transactions.to_string(), "ledgerCount": ledgers });

    for figure in FIGURES {
        distribution[figure] = BASE_FEE.to_string().into();
    }
    distribution
}

pub fn statistics(chain: &Chain) -> Value {
    json!({
        "sorobanInclusionFee": distribution(chain, true, SOROBAN_WINDOW_LEDGERS),
        "inclusionFee": distribution(chain, false, CLASSIC_WINDOW_LEDGERS),
        "latestLedger": chain.latest.sequence,
    })
}
