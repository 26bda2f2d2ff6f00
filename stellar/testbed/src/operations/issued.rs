//! An issued asset, whichever of XDR's three unions names it, and the trustlines that hold it.

use stellar_xdr::{
    AccountId, AlphaNum12, AlphaNum4, Asset, ChangeTrustAsset, LedgerEntryData, LedgerKey, LedgerKeyTrustLine,
    TrustLineAsset, TrustLineEntry,
};

use crate::ledger::Draft;

pub struct Issued<'a> {
    code: &'a [u8],
    pub issuer: &'a AccountId,
    pub asset: TrustLineAsset,
}

impl<'a> Issued<'a> {
    pub fn paid(asset: &'a Asset) -> Option<Self> {
        match asset {
            Asset::Native => None,
            Asset::CreditAlphanum4(asset) => Some(Self::short(asset)),
            Asset::CreditAlphanum12(asset) => Some(Self::long(asset)),
        }
    }

    pub fn trusted(asset: &'a ChangeTrustAsset) -> Option<Self> {
        match asset {
            ChangeTrustAsset::Native | ChangeTrustAsset::PoolShare(_) => None,
            ChangeTrustAsset::CreditAlphanum4(asset) => Some(Self::short(asset)),
            ChangeTrustAsset::CreditAlphanum12(asset) => Some(Self::long(asset)),
        }
    }

    fn short(asset: &'a AlphaNum4) -> Self {
        Self { code: &asset.asset_code.0, issuer: &asset.issuer, asset: TrustLineAsset::CreditAlphanum4(asset.clone()) }
    }

    fn long(asset: &'a AlphaNum12) -> Self {
        Self {
            code: &asset.asset_code.0,
            issuer: &asset.issuer,
            asset: TrustLineAsset::CreditAlphanum12(asset.clone()),
        }
    }

    /// A code is letters and digits padded with zeros, in the shorter form if it fits that.
    pub fn is_valid(&self) -> bool {
        let length = self.code.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let least = if self.code.len() == 4 { 1 } else { 5 };

        length >= least && self.code[length..].iter().all(|&byte| byte == 0)
    }

    pub fn key(&self, holder: &AccountId) -> LedgerKey {
        LedgerKeyTrustLine { account_id: holder.clone(), asset: self.asset.clone() }.into()
    }

    pub fn trustline(&self, draft: &Draft, holder: &AccountId) -> Option<TrustLineEntry> {
        match &draft.entries().get(&self.key(holder))?.data {
            LedgerEntryData::Trustline(line) => Some(line.clone()),
            _ => None,
        }
    }
}
