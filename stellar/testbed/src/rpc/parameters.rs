//! Reads a request's named parameters. One that is null counts as missing, and one of the wrong type is an error.

use serde_json::Value;
use stellar_xdr::ReadXdr;

use super::Error;
use crate::encoding::from_base64;

#[derive(Clone, Copy)]
pub struct Parameters<'a>(&'a Value);

fn must_be(name: &str, kind: &str) -> Error {
    Error::invalid_parameters(format!("{name} must be {kind}"))
}

pub fn xdr<T: ReadXdr>(name: &str, value: &Value) -> Result<T, Error> {
    value.as_str().and_then(|text| from_base64(text).ok()).ok_or_else(|| must_be(name, "valid XDR in base64"))
}

pub fn list<'a>(name: &str, value: &'a Value, items_max: usize) -> Result<&'a [Value], Error> {
    match value {
        Value::Null => Ok(&[]),
        Value::Array(items) if items.len() <= items_max => Ok(items),
        _ => Err(must_be(name, &format!("an array of {items_max} items at most"))),
    }
}

impl<'a> Parameters<'a> {
    pub fn new(name: &str, value: &'a Value) -> Result<Self, Error> {
        (value.is_object() || value.is_null()).then_some(Self(value)).ok_or_else(|| must_be(name, "an object"))
    }

    pub fn object(self, name: &str) -> Result<Self, Error> {
        Self::new(name, &self.0[name])
    }

    pub fn list(self, name: &str, items_max: usize) -> Result<&'a [Value], Error> {
        list(name, &self.0[name], items_max)
    }

    pub fn xdr<T: ReadXdr>(self, name: &str) -> Result<T, Error> {
        xdr(name, &self.0[name])
    }

    pub fn text(self, name: &str) -> Result<Option<&'a str>, Error> {
        match &self.0[name] {
            Value::Null => Ok(None),
            value => value.as_str().map(Some).ok_or_else(|| must_be(name, "a string")),
        }
    }

    /// Zero if it is missing, as in Stellar RPC.
    pub fn number(self, name: &str, most: u32) -> Result<u32, Error> {
        let value = &self.0[name];
        let number = if value.is_null() { Some(0) } else { value.as_u64().and_then(|number| number.try_into().ok()) };

        number.filter(|&number| number <= most).ok_or_else(|| must_be(name, &format!("a whole number up to {most}")))
    }
}
