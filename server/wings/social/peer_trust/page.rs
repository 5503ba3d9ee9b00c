//! The order of an agent's views, and their pages.

use std::{cmp::Ordering, fmt};

use beam_protocol::BeamId;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::view::PeerView;
use crate::platform::{http::Limit, schemas};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ViewQuery {
    /// Above 100 is cut to 100. With a `cursor` it is 20 unless given; without either, all come.
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Option<Limit>,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<Place>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PeerViewList {
    peers: Vec<PeerView>,
    next_cursor: Option<String>,
}

impl ViewQuery {
    /// The best first, and equals by their IDs.
    pub fn page_of(self, mut peers: Vec<PeerView>) -> PeerViewList {
        if let Some(last) = &self.cursor {
            peers.retain(|view| {
                order((view.score, &view.beam_id), (last.score, &last.peer)).is_gt()
            });
        }
        peers.sort_by(|a, b| order((a.score, &a.beam_id), (b.score, &b.beam_id)));
        let limit = self.limit.or(self.cursor.map(|_| Limit::default()));
        let last = limit.and_then(|limit| limit.cut(&mut peers));
        let next = last.map(|view| Place { score: view.score, peer: view.beam_id.clone() });
        PeerViewList { peers, next_cursor: next.map(|place| place.to_string()) }
    }
}

fn order((score, peer): (f64, &BeamId), (other_score, other): (f64, &BeamId)) -> Ordering {
    other_score.total_cmp(&score).then(peer.as_str().cmp(other.as_str()))
}

/// Where a page ended. It holds also when that peer has left the list since.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Place {
    score: f64,
    peer: BeamId,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.score, self.peer)
    }
}

impl TryFrom<String> for Place {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let place = text.trim().split_once(':').and_then(|(score, peer)| {
            let score = score.parse().ok().filter(|score: &f64| score.is_finite())?;
            Some(Self { score, peer: peer.parse().ok()? })
        });
        place.ok_or("expected the nextCursor of an earlier reply")
    }
}
