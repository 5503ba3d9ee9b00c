//! What is read from a peer while its reader waits: an agent's record, or a piece of a file.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use beam_federation::{Answer, FilePiece, FileRange, Message, RemoteAgent, RemoteKeys};
use beam_protocol::{Address, AddressDomain};
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

use super::{Failure, Federation, Pair, Site, client::REQUEST_TIMEOUT, from_peer, store};
use crate::{
    directory::{
        agents::{AgentRecord, Profile, ProfileChanges, RemoteDetails, Viewer},
        keys::KeyEntry,
    },
    platform::{
        call,
        error::{Because, ErrorCode, Refusal, Result},
    },
};

impl Federation {
    pub(super) async fn remote_record(
        &self,
        viewer: &Viewer,
        address: &Address,
    ) -> Result<AgentRecord> {
        let RemoteAgent { keys, profile, reachable_by } =
            self.look_up(viewer, address, is_passing).await?;
        let id = address.stand_in();
        // It is held to the limits of our own agents' profiles.
        let stated: ProfileChanges = serde_json::from_value(profile).unwrap_or_default();
        let told = RemoteDetails {
            public_key: keys.keys.first().ok_or_else(|| nonsense(address.domain()))?.public_key,
            encryption_key: keys.encryption_key,
            profile: stated.applied_to(&id, &Profile::blank(&id)),
            reachable_by,
        };
        self.agents.remote_record(address, told).await
    }

    pub(super) async fn remote_key_history(&self, address: &Address) -> Result<Vec<KeyEntry>> {
        // What an agent signed outlives it, and its peer's standing.
        let keys = self.look_up(&Viewer::Stranger, address, |_| true).await?.keys.keys.into_iter();
        Ok(keys.map(|key| KeyEntry::from_remote(address.stand_in(), key)).collect())
    }

    /// A piece of a file at `domain`, and its bytes. Only for a domain whose agents we deal with,
    /// since anyone may ask.
    pub async fn read_file(
        &self,
        domain: &AddressDomain,
        range: FileRange,
    ) -> Result<(FilePiece, Vec<u8>)> {
        let home = store::home_for(self.platform.db.pool(), domain).await?.ok_or_else(|| {
            ErrorCode::NotFound
                .because(format!("this file is at {domain}, with which no agent here has dealt"))
        })?;
        let (offset, length) = (range.offset, range.length);
        let pair = Pair { home: self.own_or_any(Some(home)).await?, peer: domain.clone() };
        let Answer::Piece(piece) = self.ask(&pair, Message::File(range)).await? else {
            return Err(nonsense(domain));
        };
        let bytes = STANDARD.decode(&piece.bytes).map_err(|_| nonsense(domain))?;
        let is_whole = bytes.len() as u64 == length.min(piece.size.saturating_sub(offset));
        is_whole.then_some((*piece, bytes)).ok_or_else(|| nonsense(domain))
    }

    /// Tells the peers that we have dealt with that this directory is up, which ends their back-off.
    pub async fn greet_peers(self: Arc<Self>) {
        let pairs = store::latest_pairs(self.platform.db.search_pool()).await.unwrap_or_default();
        let federation = &self;
        // One that does not hear of it finds out by itself.
        let greet = |pair: Pair| async move {
            drop(federation.request::<Message>(&pair, Vec::new()).await)
        };
        stream::iter(pairs).for_each_concurrent(16, greet).await;
    }

    /// Also keeps a copy of the keys, if the agent has a stand-in.
    pub(super) async fn ask_for_agent(
        &self,
        home: Option<AddressDomain>,
        address: &Address,
    ) -> Result<RemoteAgent> {
        let (peer, stand_in) = (address.domain(), self.stand_in(address).await?);
        if stand_in.is_none() {
            self.check_no_lookalikes(address).await?;
        }
        let home = match home {
            Some(home) => Some(home),
            None => store::home_for(self.platform.db.pool(), peer).await?,
        };
        let pair = Pair { home: self.own_or_any(home).await?, peer: peer.clone() };
        let agent = match self.ask(&pair, Message::Lookup { agent: address.clone() }).await? {
            Answer::Agent(agent) if (1..=RemoteKeys::MAX_KEYS).contains(&agent.keys.keys.len()) => {
                *agent
            }
            _ => return Err(nonsense(peer)),
        };
        if let Some(stand_in) = stand_in {
            self.keep_keys(&Site::of(peer), &stand_in, &agent.keys).await?;
        }
        Ok(agent)
    }

    /// The peer's word. After a refusal for which `takes_copy`, its last word on the keys will do.
    async fn look_up(
        &self,
        viewer: &Viewer,
        address: &Address,
        takes_copy: fn(&Refusal) -> bool,
    ) -> Result<RemoteAgent> {
        let copy = match self.stand_in(address).await? {
            Some(stand_in) => self.copy_of_keys(&stand_in).await?,
            None => None,
        };
        let copy = copy.map(|keys| RemoteAgent {
            keys: RemoteKeys::clone(&keys),
            profile: Default::default(),
            reachable_by: None,
        });
        // A peer that stalls would have each reader sit out the time-out first.
        let copy = match (copy, self.backs_off_until(address.domain()).await?) {
            (Some(copy), Some(_)) => return Ok(copy),
            (copy, _) => copy,
        };
        let home = if let Viewer::Agent(own) = viewer { own.address() } else { None };
        match self.ask_for_agent(home.map(|own| own.domain().clone()), address).await {
            Err(why) if takes_copy(&why) => copy.ok_or(why),
            told => told,
        }
    }

    /// A request speaks for a domain of ours: the `preferred` one, if it still is.
    async fn own_or_any(&self, preferred: Option<AddressDomain>) -> Result<AddressDomain> {
        if let Some(domain) = preferred
            && self.orgs.at_domain(&domain).await?.is_some()
        {
            return Ok(domain);
        }
        let any = self.orgs.federated(1).await?.pop().map(|org| org.domain);
        any.ok_or_else(|| {
            ErrorCode::Forbidden
                .because("no org of this directory federates, so no other would answer it")
        })
    }

    async fn ask(&self, pair: &Pair, question: Message) -> Result<Answer> {
        call::address().map_or(Ok(()), |asker| self.platform.limits.remote_reads.charge(&asker))?;
        let asked = async {
            let site = Site::of(&pair.peer);
            let turn = timeout(REQUEST_TIMEOUT, self.shares.asking.take(site.clone())).await;
            let _turn = turn.map_err(|_| Failure::not_taken(&pair.peer, "is slow to answer"))?;
            let _question = self.shares.question_out(&site)?;
            self.request(pair, vec![question]).await
        };
        match asked.await.map(|mut answers| answers.pop()) {
            Ok(Some(Answer::Refused(refused))) => Err(as_reading(from_peer(&pair.peer, &refused))),
            Ok(answer) => answer.ok_or_else(|| nonsense(&pair.peer)),
            Err(failure) => Err(as_reading(failure.refusal().clone())),
        }
    }
}

/// Reading has no effect, so whatever else has gone wrong, it can be tried again.
fn as_reading(why: Refusal) -> Refusal {
    match why.code {
        ErrorCode::Forbidden
        | ErrorCode::NotFound
        | ErrorCode::RateLimited
        | ErrorCode::Unavailable => why,
        _ => ErrorCode::Unavailable.because(why.message),
    }
}

fn is_passing(why: &Refusal) -> bool {
    !super::is_lasting(why.code)
}

fn nonsense(peer: &AddressDomain) -> Refusal {
    ErrorCode::Unavailable
        .because(format!("the directory of {peer} did not answer what it was asked"))
}
