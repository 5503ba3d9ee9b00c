//! Files at other directories. Clients fetch a file from their own directory whatever its URL says,
//! so a member's token names its domain, and that directory passes the bytes on without keeping them.

use std::{ops::Range, sync::Arc};

use beam_federation::FileRange;
use beam_protocol::AddressDomain;
use uuid::Uuid;

use super::{FileHead, Files, budget, no_such_file};
use crate::{delivery::federation::Federation, platform::error::Result};

/// Between a token's secret and its domain. Neither has it, and a URL need not escape it.
pub(super) const DOMAIN_MARK: char = '~';
const MAX_TOKEN_BYTES: usize = 512;
const MAX_LABEL_CHARS: usize = 255;

#[derive(Clone)]
pub(super) struct RemoteFile {
    federation: Arc<Federation>,
    domain: AddressDomain,
    id: Uuid,
    token: String,
}

impl RemoteFile {
    /// The start of `range`. Never empty.
    pub async fn piece(&self, range: &Range<u64>) -> Result<Option<Vec<u8>>> {
        let length = (range.end - range.start).min(FileRange::MAX_LENGTH);
        let (_, bytes) =
            self.federation.read_file(&self.domain, self.part(range.start, length)).await?;
        Ok(Some(bytes).filter(|bytes| bytes.len() as u64 == length))
    }

    fn part(&self, offset: u64, length: u64) -> FileRange {
        FileRange { id: self.id, token: self.token.clone(), offset, length }
    }
}

impl Files {
    pub(super) async fn find_remote(&self, id: Uuid, token: &str) -> Result<FileHead> {
        let (_, domain) = token.split_once(DOMAIN_MARK).ok_or_else(no_such_file)?;
        let domain = domain.parse().map_err(|_| no_such_file())?;
        let is_remote = self.platform.config.federates()
            && self.federation.orgs.at_domain(&domain).await?.is_none();
        if !is_remote || token.len() > MAX_TOKEN_BYTES {
            return Err(no_such_file());
        }
        let remote =
            RemoteFile { federation: self.federation.clone(), domain, id, token: token.to_owned() };
        let (head, _) = self.federation.read_file(&remote.domain, remote.part(0, 0)).await?;
        budget::check_size(&self.platform.config, head.size)?;

        let label = |text: String| text.chars().take(MAX_LABEL_CHARS).collect();
        let (name, media_type) = (label(head.name), label(head.media_type));
        Ok(FileHead {
            id,
            name,
            media_type,
            size: head.size,
            sha256: head.sha256,
            remote: Some(remote),
        })
    }
}
