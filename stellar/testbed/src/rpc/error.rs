//! JSON-RPC's errors.

use serde_json::{json, Value};

pub struct Error {
    code: i32,
    message: String,
}

impl Error {
    pub fn not_json(cause: impl ToString) -> Self {
        Self { code: -32700, message: cause.to_string() }
    }

    pub fn invalid_request(cause: impl ToString) -> Self {
        Self { code: -32600, message: cause.to_string() }
    }

    pub fn method_not_found() -> Self {
        Self { code: -32601, message: "method not found".to_owned() }
    }

    pub fn invalid_parameters(cause: impl ToString) -> Self {
        Self { code: -32602, message: cause.to_string() }
    }

    pub fn internal(cause: impl Into<anyhow::Error>) -> Self {
        Self { code: -32603, message: format!("{:#}", cause.into()) }
    }

    pub fn into_response(self, id: &Value) -> Value {
        json!({ "jsonrpc": "2.0", "id": id, "error": { "code": self.code, "message": self.message } })
    }
}
