//! Has ssh-agent sign, so that the private key can stay where it is.

use std::{
    io::{Read, Write},
    os::unix::net::UnixStream,
};

use anyhow::{Context, Result};
use ssh_key::{PublicKey, Signature};

use crate::input;

const SIGN_REQUEST: u8 = 13;
const SIGN_RESPONSE: u8 = 14;
const MAX_REPLY_BYTES: u32 = 64 << 10;

pub fn sign(key: &PublicKey, data: &[u8]) -> Result<Signature> {
    let socket = input::path_in("SSH_AUTH_SOCK")
        .context("it is a public key, and SSH_AUTH_SOCK names no ssh-agent to sign with it")?;
    let request = [&[SIGN_REQUEST], &*framed(&key.to_bytes()?), &framed(data), &[0; 4]].concat();
    let exchange = || {
        let (mut agent, mut length, mut reply) =
            (UnixStream::connect(&socket)?, [0; 4], Vec::new());
        agent.write_all(&framed(&request))?;
        agent.read_exact(&mut length)?;
        agent
            .take(u32::from_be_bytes(length).min(MAX_REPLY_BYTES).into())
            .read_to_end(&mut reply)?;
        std::io::Result::Ok(reply)
    };
    let reply =
        exchange().with_context(|| format!("cannot ask ssh-agent at {}", socket.display()))?;
    let signature = match &reply[..] {
        [SIGN_RESPONSE, _, _, _, _, signature @ ..] => Signature::try_from(signature).ok(),
        _ => None,
    };
    signature.context("ssh-agent will not sign with it; `ssh-add -l` shows the keys that it has")
}

fn framed(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}
