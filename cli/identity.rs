//! `identity`, and the file that it makes: the published clients' own, for its owner's eyes only.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, bail};
use beam_client::{BeamId, Identity};
use clap::Subcommand;
use serde::Serialize;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::support::{input, output::Text, session::Session};

#[derive(Subcommand)]
pub enum Command {
    /// Make a key for an ID and save both in the identity file, which must not exist yet
    New {
        /// Such as me@beam.directory or clerk@acme.beam.directory
        id: BeamId,
    },
    /// Show the ID and the public key
    Show,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        let path = session.identity_file();
        let (identity, advice) = match self {
            Self::New { id } => {
                let identity = Identity::generate(id);
                create(path, &identity)?;
                (identity, Some("keep a copy of the file, then run `beam-directory register`"))
            }
            Self::Show => (read(path)?, None),
        };
        let (id, key, file) = (identity.id(), identity.public_key(), path.display().to_string());
        let text = Text::new()
            .row(&[&"ID", id])
            .row(&[&"Public key", &key])
            .row(&[&"File", &file])
            .field("Next", advice);
        session.output.show(&json!({ "beamId": id, "publicKey": key, "file": file }), text)
    }
}

pub fn read(path: &Path) -> Result<Identity> {
    let shown = path.display();
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "there is no identity at {shown}: make one with `beam-directory identity new \
             me@beam.directory`, or name yours with --identity"
        ),
        opened => opened.with_context(|| format!("cannot open {shown}"))?,
    };
    let text = input::read_text(file).with_context(|| format!("cannot read {shown}"))?;
    parse(&text, path)
}

pub fn parse(text: &str, path: &Path) -> Result<Identity> {
    let shown = path.display();
    // Checked here, because serde would quote a file that holds only a private key in quotes.
    if !text.starts_with('{') {
        bail!("{shown} is no identity file: one is a JSON object");
    }
    serde_json::from_str(text).with_context(|| format!("{shown} is no identity file"))
}

pub fn create(path: &Path, identity: &Identity) -> Result<()> {
    create_key_file(path, identity, "--identity")
}

/// The file appears whole or not at all, with mode 0600, and is on disk when this returns.
pub fn create_key_file(path: &Path, contents: &impl Serialize, flag: &str) -> Result<()> {
    let shown = path.display();
    if path.symlink_metadata().is_ok() {
        bail!("{shown} exists, and a key is never overwritten: name another file with {flag}");
    }
    let save = || -> Result<()> {
        let folder = folder_of(path);
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", serde_json::to_string_pretty(contents)?)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map_err(|failed| failed.error)?;
        Ok(File::open(folder)?.sync_all()?)
    };
    save().with_context(|| format!("cannot save {shown}"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
