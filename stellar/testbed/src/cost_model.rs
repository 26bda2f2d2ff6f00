//! The host's built-in cost model, in the form that a network's settings have. The host does not export its terms, so
//! they are read off what it charges. Each cost is `constant + linear * input / SCALE`.

use soroban_env_host::budget::Budget;
use stellar_xdr::{ContractCostParamEntry, ContractCostParams, ContractCostType, ExtensionPoint};

const SCALE: u64 = 128;

/// Instructions and bytes of memory. None if the default budget cannot pay, or the cost takes no such input.
fn charged(kind: ContractCostType, input: Option<u64>) -> Option<[u64; 2]> {
    let budget = Budget::default();

    budget.charge(kind, input).ok()?;
    budget.get_tracker(kind).ok().map(|tracker| [tracker.cpu, tracker.mem])
}

fn terms(kind: ContractCostType) -> [ContractCostParamEntry; 2] {
    let constant = charged(kind, None).or_else(|| charged(kind, Some(0))).expect("a budget pays for any one step");
    // SCALE pairings cost more than the budget holds. For such costs one is enough, and loses only the last 7 bits.
    let (input, total) =
        [SCALE, 1].into_iter().find_map(|input| Some((input, charged(kind, Some(input))?))).unwrap_or((1, constant));

    [0, 1].map(|dimension| ContractCostParamEntry {
        ext: ExtensionPoint::V0,
        const_term: constant[dimension].cast_signed(),
        linear_term: ((total[dimension] - constant[dimension]) * SCALE / input).cast_signed(),
    })
}

/// For instructions, and for memory.
pub fn of_the_host() -> (ContractCostParams, ContractCostParams) {
    let (cpu, memory): (Vec<_>, Vec<_>) =
        ContractCostType::variants().into_iter().map(|kind| <(_, _)>::from(terms(kind))).unzip();
    let table = |rows: Vec<_>| ContractCostParams(rows.try_into().expect("the table has room for every kind of cost"));

    (table(cpu), table(memory))
}
