//! Free space where the private Postgres keeps its data.

use std::path::Path;

use nix::sys::statvfs::statvfs;

use super::config::{Config, Secret};

/// `None` with an outside Postgres, whose disk cannot be seen from here.
pub fn free_bytes(config: &Config) -> Option<u64> {
    if Secret::reveal(&config.database_url).is_some() {
        return None;
    }
    // The folder may not exist yet, and would then be made on the disk of its parent.
    let mut folders = config.data_dir.ancestors().chain([Path::new(".")]);
    let disk = folders.find_map(|folder| statvfs(folder).ok())?;
    Some((disk.blocks_available() as u128 * disk.fragment_size() as u128) as u64)
}
