//! The file that keeps an agent's private key from one start to the next.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use beam_protocol::{BeamId, Identity};
use tempfile::NamedTempFile;

use crate::{Error, Result};

const COMMAND_LINE_FILE: &str = "beam.identity.json";

/// Named after the agent, so that several can start in one folder.
pub(super) fn default_path(id: &BeamId) -> PathBuf {
    match load(Path::new(COMMAND_LINE_FILE), id) {
        Ok(_) => COMMAND_LINE_FILE.into(),
        Err(_) => format!("{id}.identity.json").into(),
    }
}

pub(super) fn load_or_create(path: &Path, id: BeamId) -> Result<Identity> {
    if !path.try_exists().map_err(Error::file("read", path))? {
        match create(path, &Identity::generate(id.clone())) {
            // Another process of the same pool was quicker, and its key is the agent's.
            Err(why) if why.kind() == ErrorKind::AlreadyExists => {}
            created => created.map_err(Error::file("write", path))?,
        }
    }
    load(path, &id)
}

fn load(path: &Path, id: &BeamId) -> Result<Identity> {
    let text = fs::read_to_string(path).map_err(Error::file("read", path))?;
    // The parser's own message is left out, since it can quote the key.
    let identity = serde_json::from_str::<Identity>(text.trim_start_matches('\u{feff}'));
    let problem = match identity {
        Ok(identity) if identity.id() == id => return Ok(identity),
        Ok(identity) => format!("is the identity of {}, not of {id}", identity.id()),
        Err(_) => "does not hold {beamId, publicKeyBase64, privateKeyBase64}".to_owned(),
    };
    Err(Error::Invalid(format!("{} {problem}: name another file", path.display())))
}

/// The file appears whole or not at all, with mode 0600, and is on disk before its key is used.
fn create(path: &Path, identity: &Identity) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    serde_json::to_writer_pretty(&mut file, identity)?;
    file.persist_noclobber(&path)?.sync_all()?;
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
