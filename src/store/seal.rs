//! Encryption at rest: AES-256-GCM under the master key. A sealed value opens only for the purpose that it was sealed
//! for, so one that is copied to another row or tenant is useless.
//!
//! Stored form: a version byte (1), a random 96-bit nonce, then the ciphertext and its tag.

use std::{fs, io::Write, os::unix::fs::OpenOptionsExt, path::Path};

use anyhow::{Context, Result, anyhow};
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::{Engine, engine::general_purpose::STANDARD};

const VERSION: u8 = 1;

pub struct MasterKey(LessSafeKey);

impl MasterKey {
    pub fn parse(base64: &str) -> Result<Self> {
        let key = STANDARD.decode(base64.trim()).ok().and_then(|bytes| UnboundKey::new(&AES_256_GCM, &bytes).ok());
        let key = key.context("the master key must be 32 bytes in base64, as `openssl rand -base64 32` prints")?;
        Ok(Self(LessSafeKey::new(key)))
    }

    /// The key in a file, which is made on first use.
    pub fn in_file(path: &Path) -> Result<Self> {
        let text = secret_in_file(path, || STANDARD.encode(rand::random::<[u8; 32]>()))?;
        Self::parse(&text).with_context(|| path.display().to_string())
    }

    pub fn seal(&self, purpose: &[&str], plain: &[u8]) -> Result<Vec<u8>> {
        let (nonce, mut sealed) = (rand::random::<[u8; NONCE_LEN]>(), plain.to_vec());
        self.0.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), bound_to(purpose), &mut sealed)?;
        Ok([&[VERSION][..], &nonce, &sealed].concat())
    }

    pub fn open(&self, purpose: &[&str], sealed: &[u8]) -> Result<Vec<u8>> {
        let open = || {
            let (nonce, ciphertext) = sealed.strip_prefix(&[VERSION])?.split_first_chunk()?;
            let mut buffer = ciphertext.to_vec();
            Some(
                self.0
                    .open_in_place(Nonce::assume_unique_for_key(*nonce), bound_to(purpose), &mut buffer)
                    .ok()?
                    .to_vec(),
            )
        };
        open().ok_or_else(|| anyhow!("cannot decrypt {}: this is not the master key that sealed it", purpose.join(" ")))
    }
}

fn bound_to(purpose: &[&str]) -> Aad<String> {
    Aad::from(serde_json::Value::from(purpose).to_string())
}

/// The secret in a file that only its owner may read, which `generate` fills on first use.
pub fn secret_in_file(path: &Path, generate: impl FnOnce() -> String) -> Result<String> {
    if !path.exists() {
        // Renamed into place, so that a crash cannot leave half a key.
        let draft = path.with_extension("new");
        let mut file = fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        writeln!(file, "{}", generate())?;
        file.sync_all()?;
        fs::rename(draft, path)?;
    }
    Ok(fs::read_to_string(path)?.trim().to_owned())
}
