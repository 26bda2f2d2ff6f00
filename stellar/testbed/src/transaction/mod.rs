//! A transaction's way into the ledger: it is refused at no cost, or else it is applied and pays, succeed or fail.

mod apply;
mod envelope;
mod refusal;
mod resources;
mod signatures;
mod validity;

use std::rc::Rc;

use stellar_xdr::TransactionEnvelope;

use crate::ledger::{Chain, Record};

pub use envelope::Opened;
pub use refusal::Refusal;
pub use signatures::hint_of;

/// The outer error is the test bed's own, such as a full disk.
pub fn submit(chain: &mut Chain, envelope: TransactionEnvelope) -> anyhow::Result<Result<Rc<Record>, Refusal>> {
    let ledger = chain.next();
    let info = chain.describe(ledger);
    let opened = Opened::new(&envelope, chain.network_id)?;

    if let Err(refusal) = validity::check(&opened, &chain.entries, &info) {
        return Ok(Err(refusal));
    }
    let applied = apply::apply(&opened, &chain.entries, &info)?;
    let record = Rc::new(Record { ledger, envelope, applied });

    chain.close(ledger, Some(record.clone()))?;
    Ok(Ok(record))
}
