//! XDR, as bytes and as base64. Whatever comes from outside is read within limits.

use sha2::{Digest, Sha256};
use stellar_xdr::{Error, Hash, Limits, ReadXdr, VecM, WriteXdr};

/// Twice the host's own limit, which leaves room for what a transaction's meta wraps around a value.
const DEPTH_MAX: u32 = 1000;

fn limits(len: usize) -> Limits {
    Limits { depth: DEPTH_MAX, len }
}

pub fn from_base64<T: ReadXdr>(text: &str) -> Result<T, Error> {
    T::from_xdr_base64(text, limits(text.len()))
}

pub fn from_bytes<T: ReadXdr>(bytes: &[u8]) -> Result<T, Error> {
    T::from_xdr(bytes, limits(bytes.len()))
}

pub fn to_base64(value: &impl WriteXdr) -> String {
    value.to_xdr_base64(Limits::none()).expect("only a limit can stop a write to memory")
}

pub fn each_to_base64(values: &[impl WriteXdr]) -> Vec<String> {
    values.iter().map(to_base64).collect()
}

pub fn to_bytes(value: &impl WriteXdr) -> Vec<u8> {
    value.to_xdr(Limits::none()).expect("only a limit can stop a write to memory")
}

pub fn size_of(value: &impl WriteXdr) -> u32 {
    to_bytes(value).len().try_into().unwrap_or(u32::MAX)
}

pub fn hash_of(value: &impl WriteXdr) -> Hash {
    Hash(Sha256::digest(to_bytes(value)).into())
}

/// For the XDR arrays that declare no maximum.
pub fn array<T>(items: Vec<T>) -> VecM<T> {
    items.try_into().expect("no list here has 2^32 items")
}
