//! Where a signed envelope goes: to the directory, to a peer, or to stdout.

use std::num::NonZeroU8;

use anyhow::{Context, Result};
use beam_client::beacon::{AgentRef, BeaconId, Draft, Envelope, Inbox};
use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Keys, udp};
use crate::support::{
    output::{Output, Text},
    session::Session,
};

const HEADING: &str = "Instead of the directory";

#[derive(Args, Default)]
pub struct Route {
    /// Post it to this inbox
    #[arg(long, value_name = "URL", group = "way", help_heading = HEADING)]
    pub inbox: Option<String>,
    /// Send it as one datagram, to which no answer comes
    #[arg(long, value_name = "HOST:PORT", group = "way", help_heading = HEADING)]
    pub udp: Option<String>,
    /// Allow a broadcast address for --udp
    #[arg(long, requires = "udp", help_heading = HEADING)]
    pub broadcast: bool,
    /// The datagram's time to live, over IPv4
    #[arg(long, value_name = "HOPS", requires = "udp", help_heading = HEADING)]
    pub ttl: Option<NonZeroU8>,
    /// Print its frame, and send nothing
    #[arg(long, visible_alias = "dry-run", group = "way", help_heading = HEADING)]
    pub print: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    sent_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<String>,
    envelope: Box<RawValue>,
}

impl Route {
    pub fn is_direct(&self) -> bool {
        self.inbox.is_some() || self.udp.is_some() || self.print
    }

    /// The `bcn_` ID of `agent`. Only the directory can tell which key a Beam ID has now.
    pub async fn beacon_id(&self, session: &Session, agent: &AgentRef) -> Result<BeaconId> {
        let spelled_out = match agent {
            AgentRef::Beacon(id) => return Ok(*id),
            AgentRef::Beam(id) => BeaconId::from_beam_id(id),
        };
        if self.is_direct() {
            let cure = || format!("without the directory, name {agent} by its bcn_ ID");
            return spelled_out.with_context(cure);
        }
        let Some(peer) = session.directory()?.peer(agent).await? else {
            return spelled_out.with_context(|| format!("{agent} is not registered"));
        };
        let cure = || format!("{agent} has no Beacon key: it can get one with `beacon link`");
        peer.agent_id.with_context(cure)
    }

    /// Signs `draft` and delivers it. `what` names it in the confirmation.
    pub async fn send(
        &self,
        session: &Session,
        keys: &Keys,
        draft: Draft,
        what: &str,
    ) -> Result<()> {
        self.deliver(session, keys, &draft.sign(&keys.secret(session)?)?, what).await
    }

    pub async fn deliver(
        &self,
        session: &Session,
        keys: &Keys,
        envelope: &Envelope,
        what: &str,
    ) -> Result<()> {
        if self.print {
            return print_frame(session.output, envelope);
        }
        let (outcome, place) = if let Some(address) = &self.udp {
            udp::send(address, self.broadcast, self.ttl, envelope).await?;
            ("was sent to", format!("udp:{}", address.trim()))
        } else if let Some(url) = &self.inbox {
            let inbox = Inbox::new(url)?;
            inbox.deliver(envelope).await?;
            ("was accepted by", inbox.url().to_owned())
        } else {
            let directory = session.directory()?;
            directory.deliver(envelope, keys.invitation()).await?;
            ("was accepted by", directory.url().to_owned())
        };
        let text = Text::new().line(format_args!("{what} {outcome} {place}"));
        let report =
            Report { sent_to: Some(place), frame: None, envelope: envelope.to_raw_value() };
        session.output.show(&report, text)
    }
}

pub fn print_frame(output: Output, envelope: &Envelope) -> Result<()> {
    let frame = envelope.frame();
    let text = frame.lines().fold(Text::new(), Text::line);
    let report = Report { sent_to: None, frame: Some(frame), envelope: envelope.to_raw_value() };
    output.show(&report, text)
}
