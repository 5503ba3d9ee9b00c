//! What a peer may read: a member's record, and a file whose token it has.

use base64::{Engine, engine::general_purpose::STANDARD};
use beam_federation::{Answer, FilePiece, FileRange, RemoteAgent, RemoteKeys};
use beam_protocol::Address;
use futures_util::TryStreamExt;
use serde_json::json;

use super::Exchange;
use crate::{
    delivery::federation::{Pair, Site},
    directory::{agents::Viewer, keys::KeyEntry},
    platform::{
        call,
        error::{Because, ErrorCode, Result},
    },
};

/// Of a piece: as it is read, in base64, and in the reply.
const COPIES: usize = 4;

impl Exchange {
    /// A peer sees what any stranger does.
    pub(super) async fn answer_lookup(
        &self,
        pair: &Pair,
        site: &Site,
        address: &Address,
    ) -> Result<Answer> {
        self.federation.shares.rates.charge_question(site)?;
        let member = self
            .federation
            .orgs
            .member_at(address)
            .await?
            .filter(|_| *address.domain() == pair.home);
        let member = member.ok_or_else(|| {
            ErrorCode::Forbidden.because(format!("this request is to {}", pair.home))
        })?;

        let record = self.broker.agents.record(&Viewer::Stranger, &member.beam_id).await?;
        let history = self.keys.entries(&member).await?.into_iter().take(RemoteKeys::MAX_KEYS);
        let keys = RemoteKeys {
            keys: history.filter_map(KeyEntry::into_remote).collect(),
            encryption_key: record.encryption_key.as_deref().cloned(),
        };
        let (profile, reachable_by) = (json!(record.profile), record.reachable_by);
        Ok(Answer::Agent(Box::new(RemoteAgent { keys, profile, reachable_by })))
    }

    pub(super) async fn answer_file(&self, site: &Site, range: &FileRange) -> Result<Answer> {
        self.federation.shares.rates.charge_question(site)?;
        let files = self.broker.files();
        let file = files.find_here(range.id, &range.token).await?;
        let start = range.offset.min(file.size);
        let length = range.length.min(FileRange::MAX_LENGTH).min(file.size - start);
        call::hold(COPIES * length as usize)?;

        let bytes: Vec<u8> =
            files.read(&file, start..start + length)?.map_ok(Vec::from).try_concat().await?;
        let (size, sha256, bytes) = (file.size, file.sha256, STANDARD.encode(bytes));
        Ok(Answer::Piece(Box::new(FilePiece {
            name: file.name,
            media_type: file.media_type,
            size,
            sha256,
            bytes,
        })))
    }
}
