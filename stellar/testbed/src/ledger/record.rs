//! What is kept of a closed ledger, and of the transaction in it.

use stellar_xdr::{
    Hash, LedgerEntryChange, TransactionEnvelope, TransactionMeta, TransactionMetaV4, TransactionResult,
    TransactionResultMetaV1, TransactionResultResult,
};

#[derive(Clone, Copy)]
pub struct Close {
    pub sequence: u32,
    pub time: u64,
    /// How far tests have moved the ledger's time ahead of the clock.
    pub lead_seconds: u64,
}

pub struct Record {
    pub ledger: Close,
    pub envelope: TransactionEnvelope,
    /// Its meta is always of version 4.
    pub applied: TransactionResultMetaV1,
}

impl Record {
    pub fn hash(&self) -> &Hash {
        &self.applied.result.transaction_hash
    }

    pub fn inner_hash(&self) -> Option<&Hash> {
        match &self.result().result {
            TransactionResultResult::TxFeeBumpInnerSuccess(inner)
            | TransactionResultResult::TxFeeBumpInnerFailed(inner) => Some(&inner.transaction_hash),
            _ => None,
        }
    }

    pub fn result(&self) -> &TransactionResult {
        &self.applied.result.result
    }

    pub fn succeeded(&self) -> bool {
        use TransactionResultResult::{TxFeeBumpInnerSuccess, TxSuccess};

        matches!(self.result().result, TxSuccess(_) | TxFeeBumpInnerSuccess(_))
    }

    pub fn meta(&self) -> &TransactionMetaV4 {
        let TransactionMeta::V4(meta) = &self.applied.tx_apply_processing else { unreachable!("no other is made") };

        meta
    }

    /// In the order in which they were made.
    pub fn changes(&self) -> impl Iterator<Item = &LedgerEntryChange> {
        [&self.applied.fee_processing, &self.meta().tx_changes_before]
            .into_iter()
            .chain(self.meta().operations.iter().map(|operation| &operation.changes))
            .chain([&self.applied.post_tx_apply_fee_processing])
            .flat_map(|changes| changes.iter())
    }
}
