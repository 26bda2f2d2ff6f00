//! An envelope's signatures. No account here can have other signers or thresholds, so its master key decides alone.

use ed25519_dalek::{Signature, VerifyingKey};
use stellar_xdr::{AccountId, DecoratedSignature, PublicKey, SignatureHint, Uint256};

use super::envelope::Layer;

pub struct Signatures<'a> {
    layer: &'a Layer,
    used: Vec<bool>,
}

fn key_of(account: &AccountId) -> &[u8; 32] {
    let PublicKey::PublicKeyTypeEd25519(Uint256(key)) = &account.0;

    key
}

pub fn hint_of(account: &AccountId) -> SignatureHint {
    let [.., a, b, c, d] = *key_of(account);

    SignatureHint([a, b, c, d])
}

impl<'a> Signatures<'a> {
    pub fn of(layer: &'a Layer) -> Self {
        Self { layer, used: vec![false; layer.signatures.len()] }
    }

    pub fn include(&mut self, account: &AccountId) -> bool {
        let Ok(key) = VerifyingKey::from_bytes(key_of(account)) else { return false };
        let is_theirs = |candidate: &DecoratedSignature| {
            candidate.hint == hint_of(account)
                && Signature::from_slice(&candidate.signature)
                    .is_ok_and(|signature| key.verify_strict(&self.layer.hash.0, &signature).is_ok())
        };
        let Some(index) = self.layer.signatures.iter().position(is_theirs) else { return false };

        self.used[index] = true;
        true
    }

    pub fn all_used(&self) -> bool {
        !self.used.contains(&false)
    }
}
