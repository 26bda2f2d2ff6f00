//! A local Stellar RPC server for tests. Contracts run in the real Soroban host. What stellar-core and Stellar RPC do
//! around it is done here, as far as `docs/stellar-testbed.md` says.

mod cost_model;
mod encoding;
mod friendbot;
mod http;
mod ledger;
mod operations;
mod rpc;
mod settings;
mod transaction;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::RecvTimeoutError;
use std::thread;

use anyhow::{bail, ensure, Context, Result};

use http::{Reply, Request};
use ledger::Chain;

const USAGE: &str = "usage: tallyrod-stellar --listen 127.0.0.1:PORT [--state FILE] [--passphrase TEXT]";
const DEFAULT_PASSPHRASE: &str = "Standalone Network ; February 2017";
/// The host and the XDR reader recurse, each as deep as its own limit allows.
const STACK_BYTES: usize = 128 << 20;

struct Options {
    address: SocketAddr,
    state: Option<PathBuf>,
    passphrase: String,
}

fn read_options() -> Result<Options> {
    let mut arguments = std::env::args_os().skip(1);
    let (mut address, mut state, mut passphrase) = (None, None, DEFAULT_PASSPHRASE.to_owned());

    while let Some(flag) = arguments.next() {
        let value = arguments.next().context(USAGE)?;

        match flag.to_str() {
            Some("--listen") => address = value.to_str().and_then(|text| text.parse().ok()),
            Some("--state") => state = Some(value.into()),
            Some("--passphrase") => passphrase = value.into_string().ok().context("the passphrase is not UTF-8")?,
            _ => bail!(USAGE),
        }
    }
    let address: SocketAddr = address.context(USAGE)?;

    ensure!(address.ip().is_loopback(), "{address} is not a loopback address");
    Ok(Options { address, state, passphrase })
}

fn route(chain: &mut Chain, url: &str, request: &Request) -> Reply {
    let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));

    match (request.method.as_str(), path) {
        ("POST", "/") => Reply { status: http::OK, body: rpc::answer(chain, url, &request.body) },
        ("GET" | "POST", "/friendbot") => friendbot::answer(chain, query),
        _ => Reply::refusal(http::NOT_FOUND, "only POST / and /friendbot are served"),
    }
}

fn serve() -> Result<()> {
    let Options { address, state, passphrase } = read_options()?;
    let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let url = format!("http://{}", listener.local_addr()?);
    let mut chain = Chain::open(passphrase, state.as_deref())?;
    let requests = http::accept(listener);

    println!("{url}");
    loop {
        if chain.until_next_close().is_zero() {
            chain.advance(1, 0)?;
        }
        match requests.recv_timeout(chain.until_next_close()) {
            // If the reply cannot be sent, the client has gone.
            Ok((request, replies)) => drop(replies.send(route(&mut chain, &url, &request))),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => bail!("the listener has stopped"),
        }
    }
}

fn main() -> ExitCode {
    let server = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).expect("a thread can be started");

    // It only ever ends by failing, and a panic has printed its own message.
    if let Ok(Err(error)) = server.join() {
        eprintln!("tallyrod-stellar: {error:#}");
    }
    ExitCode::FAILURE
}
