//! The three kinds of envelope seen as one: a signed transaction, perhaps inside a signed fee bump.

use stellar_xdr::{
    AccountId, DecoratedSignature, Error, FeeBumpTransactionInnerTx, Hash, InnerTransactionResult,
    InnerTransactionResultExt, InnerTransactionResultPair, Operation, SorobanTransactionData, Transaction,
    TransactionEnvelope, TransactionExt, TransactionResult, TransactionResultExt, TransactionResultResult as Code,
};

use crate::encoding::{from_bytes, size_of, to_bytes};
use crate::settings::BASE_FEE;

/// What a transaction and a fee bump both have.
pub struct Layer {
    pub hash: Hash,
    pub source: AccountId,
    pub fee: i64,
    pub signatures: Vec<DecoratedSignature>,
}

pub struct Opened {
    pub transaction: Transaction,
    pub inner: Layer,
    pub bump: Option<Layer>,
    /// Of the inner envelope, which is what resource fees and limits count.
    pub size_bytes: u32,
}

impl Opened {
    pub fn new(envelope: &TransactionEnvelope, network_id: [u8; 32]) -> Result<Self, Error> {
        let hash = Hash(envelope.hash(network_id)?);
        let (transaction, signatures) = match envelope {
            TransactionEnvelope::TxV0(envelope) => (envelope.tx.clone().into(), envelope.signatures.to_vec()),
            TransactionEnvelope::Tx(envelope) => (envelope.tx.clone(), envelope.signatures.to_vec()),
            TransactionEnvelope::TxFeeBump(bump) => {
                let FeeBumpTransactionInnerTx::Tx(inner) = &bump.tx.inner_tx;
                let source = bump.tx.fee_source.clone().account_id();
                let bump = Some(Layer { hash, source, fee: bump.tx.fee, signatures: bump.signatures.to_vec() });

                return Ok(Self { bump, ..Self::new(&TransactionEnvelope::Tx(inner.clone()), network_id)? });
            }
        };
        let source = transaction.source_account.clone().account_id();
        let inner = Layer { hash, source, fee: transaction.fee.into(), signatures };

        Ok(Self { transaction, inner, bump: None, size_bytes: size_of(envelope) })
    }

    /// The layer that pays, and by whose hash the transaction is known.
    pub fn outer(&self) -> &Layer {
        self.bump.as_ref().unwrap_or(&self.inner)
    }

    pub fn source_of(&self, operation: &Operation) -> AccountId {
        operation.source_account.clone().map_or_else(|| self.inner.source.clone(), |source| source.account_id())
    }

    pub fn soroban_data(&self) -> Option<&SorobanTransactionData> {
        match &self.transaction.ext {
            TransactionExt::V0 => None,
            TransactionExt::V1(data) => Some(data),
        }
    }

    pub fn resource_fee(&self) -> i64 {
        self.soroban_data().map_or(0, |data| data.resource_fee)
    }

    /// A fee bump pays as for one more operation.
    pub fn paid_operations(&self) -> i64 {
        self.transaction.operations.len() as i64 + i64::from(self.bump.is_some())
    }

    /// What is taken before any refund. No ledger is ever full, so a higher bid is never needed and never charged.
    pub fn least_fee(&self) -> i64 {
        self.resource_fee().saturating_add(BASE_FEE * self.paid_operations())
    }

    /// Turns the code of the inner transaction into the envelope's.
    pub fn outer_code(&self, code: Code, fee_charged: i64) -> Code {
        if self.bump.is_none() {
            return code;
        }
        let result = from_bytes(&to_bytes(&code)).expect("the two unions encode the codes that they share alike");
        let result = InnerTransactionResult { fee_charged, result, ext: InnerTransactionResultExt::V0 };
        let pair = InnerTransactionResultPair { transaction_hash: self.inner.hash.clone(), result };

        match code {
            Code::TxSuccess(_) => Code::TxFeeBumpInnerSuccess(pair),
            _ => Code::TxFeeBumpInnerFailed(pair),
        }
    }
}

pub fn result(code: Code, fee_charged: i64) -> TransactionResult {
    TransactionResult { fee_charged, result: code, ext: TransactionResultExt::V0 }
}
