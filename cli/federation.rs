//! `org federate`, `admin peers` and `admin federation`.

use anyhow::Result;
use beam_client::{AddressDomain, Effect, Federation, Operator, OrgName, Peer, Scope};
use clap::{Args, Subcommand};

use crate::support::{
    input::Paging,
    output::{self, Output, Text},
    session::Session,
    txt_record,
};

#[derive(Args)]
pub struct Federate {
    /// Keep checking until the record is found
    #[arg(long)]
    wait: bool,

    /// Take the members' addresses away instead
    #[arg(long, conflicts_with = "wait")]
    end: bool,
}

impl Federate {
    pub async fn run(self, session: &Session, org: &OrgName) -> Result<()> {
        let (owner, output) = (session.account(Scope::Full).await?, session.output);
        if self.end {
            owner.end_federation(org).await?;
            return output.done(format_args!("The members of {org} have no addresses."));
        }
        let record = owner.federate(org).await?;
        txt_record::ask_for(&record.domain, &record.txt_name, &record.txt_value, output).await?;
        let check =
            txt_record::verify(async || owner.check_federation(org).await, self.wait, output)
                .await?;
        let done = format!("The members of {org} can be reached as NAME@{}.", check.domain);
        output.show(&check, Text::new().line(done).line(
            "Each takes intents from other directories once a rule admits them: acl allow '*@their.domain'",
        ))
    }
}

#[derive(Args)]
pub struct Peers {
    #[command(subcommand)]
    command: Option<PeerCommand>,
}

#[derive(Subcommand)]
enum PeerCommand {
    /// List the domains at other directories, each with its queue and last error; the default
    List(Paging),
    /// Admit a domain
    Allow {
        /// Such as quay.example
        domain: AddressDomain,
        /// Pin its directory's URL, whatever DNS says
        #[arg(long, value_name = "URL", requires = "key")]
        peer_url: Option<String>,
        /// Pin its directory's federation key, as `admin federation` prints it there
        #[arg(long, requires = "peer_url", allow_hyphen_values = true)]
        key: Option<String>,
    },
    /// Refuse a domain, in both directions
    Deny {
        /// Such as quay.example
        domain: AddressDomain,
    },
    /// Forget what was said of a domain, and its pinned URL and key
    Forget {
        /// Such as quay.example
        domain: AddressDomain,
    },
}

impl Peers {
    pub async fn run(self, operator: &Operator, output: Output) -> Result<()> {
        let peer = match self.command.unwrap_or(PeerCommand::List(Paging { cursor: None })) {
            PeerCommand::List(Paging { cursor }) => {
                let page = operator.peers(cursor.as_deref()).await?;
                return output
                    .show(&page, peer_table(&page.items).more(page.next_cursor.as_deref()));
            }
            PeerCommand::Forget { domain } => {
                operator.forget_peer(&domain).await?;
                return output.done(format_args!("{domain} is forgotten."));
            }
            PeerCommand::Allow { domain, peer_url: Some(url), key: Some(key) } => {
                operator.pin_peer(&domain, &url, &key).await?
            }
            PeerCommand::Allow { domain, .. } => operator.set_peer(&domain, Effect::Allow).await?,
            PeerCommand::Deny { domain } => operator.set_peer(&domain, Effect::Deny).await?,
        };
        output.show(&peer, peer_table(std::slice::from_ref(&peer)))
    }
}

fn peer_table(peers: &[Peer]) -> Text {
    let heading = ["DOMAIN", "EFFECT", "URL", "PINNED BY", "WAITING", "LAST ERROR"];
    let table = Text::table(&heading, peers, "No peers.", |text, peer| {
        let [effect, url, pinned_by, error] = [
            peer.effect.map(output::name),
            peer.url.clone(),
            peer.pinned_by.map(output::name),
            peer.last_error.clone(),
        ]
        .map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
        text.row(&[&peer.domain, &effect, &url, &pinned_by, &peer.waiting, &error])
    });
    peers.iter().flat_map(warnings).fold(table, Text::line)
}

fn warnings(peer: &Peer) -> impl Iterator<Item = String> {
    let domain = &peer.domain;
    let proposed = peer.proposed.as_ref().map(|new| {
        let (url, key, when) = (&new.url, &new.key, output::time(new.accepted_at));
        format!("Warning: DNS now gives {domain} the URL {url} and the key {key}, which count from {when}.")
    });
    let missing = peer.record_missing_since.map(output::time);
    let missing =
        missing.map(|since| format!("Warning: DNS has had no record for {domain} since {since}."));
    proposed.into_iter().chain(missing)
}

#[derive(Args)]
pub struct OwnPart {
    /// Replace the federation key; then put the records that this prints in DNS
    #[arg(long)]
    rotate_key: bool,
}

impl OwnPart {
    pub async fn run(self, operator: &Operator, output: Output) -> Result<()> {
        let federation = if self.rotate_key {
            operator.rotate_federation_key().await?
        } else {
            operator.federation().await?
        };
        let Federation { mode, url, key, domains, .. } = &federation;
        let text =
            Text::new().row(&[&"Mode", mode]).field("URL", url.as_ref()).field("Key", key.as_ref());
        let text = domains.iter().fold(text, |text, record| {
            text.row(&[&"Record", &format_args!("{} TXT {:?}", record.txt_name, record.txt_value)])
        });
        output.show(&federation, text)
    }
}
