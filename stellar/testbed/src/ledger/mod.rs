//! The ledger: its entries, its history and the file that keeps them.

mod chain;
mod draft;
mod entries;
mod journal;
mod record;

pub use chain::{root_account, root_key, Chain};
pub use draft::Draft;
pub use entries::{is_persistent, new_account, spendable, Entries, Lookup, Snapshot};
pub use record::Record;
