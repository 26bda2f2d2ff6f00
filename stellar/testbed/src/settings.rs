//! The network's limits, fees and lifetimes. Amounts are in stroops, and lifetimes in ledgers.

use std::sync::LazyLock;
use std::time::Duration;

use soroban_env_host::budget::Budget;
use soroban_env_host::fees::{FeeConfiguration, RentFeeConfiguration, MINIMUM_RENT_WRITE_FEE_PER_1KB};
use soroban_env_host::HostError;
use soroban_simulation::NetworkConfig;

use crate::cost_model;

pub const PROTOCOL_VERSION: u32 = soroban_env_host::meta::INTERFACE_VERSION.protocol;
pub const CLOSE_INTERVAL: Duration = Duration::from_secs(5);
pub const TOTAL_COINS: i64 = 1_000_000_000_000_000_000;
pub const BASE_FEE: i64 = 100;
pub const BASE_RESERVE: u32 = 5_000_000;

pub const INSTRUCTIONS_MAX: u32 = 400_000_000;
pub const MEMORY_BYTES_MAX: u32 = 40 << 20;
pub const FOOTPRINT_ENTRIES_MAX: u32 = 400;
pub const DISK_READ_ENTRIES_MAX: u32 = 200;
pub const DISK_READ_BYTES_MAX: u32 = 200_000;
pub const WRITE_ENTRIES_MAX: u32 = 200;
pub const WRITE_BYTES_MAX: u32 = 132_096;
pub const TRANSACTION_BYTES_MAX: u32 = 132_096;
pub const EVENT_BYTES_MAX: u32 = 16_384;
pub const CODE_BYTES_MAX: usize = 131_072;
pub const KEY_BYTES_MAX: u32 = 250;
pub const DATA_ENTRY_BYTES_MAX: u32 = 65_536;
pub const RESOURCE_FEE_MAX: i64 = 1 << 50;

const FEE_PER_WRITE_ENTRY: i64 = 1250;
const FEE_PER_WRITE_1KB: i64 = 437;

pub static NETWORK: LazyLock<NetworkConfig> = LazyLock::new(|| {
    let (cpu_cost_params, memory_cost_params) = cost_model::of_the_host();

    NetworkConfig {
        fee_configuration: FeeConfiguration {
            fee_per_instruction_increment: 3,
            fee_per_disk_read_entry: 781,
            fee_per_write_entry: FEE_PER_WRITE_ENTRY,
            fee_per_disk_read_1kb: 223,
            fee_per_write_1kb: FEE_PER_WRITE_1KB,
            fee_per_historical_1kb: 2029,
            fee_per_contract_event_1kb: 2500,
            fee_per_transaction_size_1kb: 203,
        },
        rent_fee_configuration: RentFeeConfiguration {
            fee_per_write_1kb: FEE_PER_WRITE_1KB,
            fee_per_rent_1kb: MINIMUM_RENT_WRITE_FEE_PER_1KB,
            fee_per_write_entry: FEE_PER_WRITE_ENTRY,
            persistent_rent_rate_denominator: 1215,
            temporary_rent_rate_denominator: 2430,
        },
        tx_max_instructions: INSTRUCTIONS_MAX.into(),
        tx_memory_limit: MEMORY_BYTES_MAX,
        cpu_cost_params,
        memory_cost_params,
        min_temp_entry_ttl: 17_280,
        min_persistent_entry_ttl: 2_073_600,
        max_entry_ttl: 3_110_400,
    }
});

pub fn budget(instructions: u64, memory_bytes: u64) -> Result<Budget, HostError> {
    let (cpu, memory) = (NETWORK.cpu_cost_params.clone(), NETWORK.memory_cost_params.clone());

    // The second pair of limits is for diagnostics, which must not run out because a transaction declared little.
    Budget::try_from_configs_with_shadow_limits(
        instructions,
        memory_bytes,
        10 * u64::from(INSTRUCTIONS_MAX),
        2 * u64::from(MEMORY_BYTES_MAX),
        cpu,
        memory,
    )
}

/// For the work that the network does at no transaction's expense.
pub fn unlimited_budget() -> Result<Budget, HostError> {
    budget(u64::MAX, u64::MAX)
}
