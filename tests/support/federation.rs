//! Directories that federate, each with one org at a domain of its own.

use std::{fmt::Display, ops::Deref};

use beam_protocol::{Address, IntentDraft, Parties};
use serde_json::{Value, json};

use super::{Agent, Directory, Intent, Proxy};

/// The org `{name}` at `{name}.example`. It derefs to its directory.
pub struct Company {
    pub directory: Directory,
    pub owner: Agent,
    pub org: String,
    pub domain: String,
    /// Other directories reach this one only through it.
    pub link: Proxy,
}

impl Company {
    /// `quay` and `harbor`, on one DNS and one clock. No rule lets either write to the other yet.
    pub async fn pair(flags: &[&str]) -> [Self; 2] {
        let first = Directory::start().await;
        let second = first.neighbour().await;
        let (quay, harbor) =
            tokio::join!(Self::at(first, "quay", flags), Self::at(second, "harbor", flags));
        [quay, harbor]
    }

    /// The same, where each org allows the other's domain.
    pub async fn partners(flags: &[&str]) -> [Self; 2] {
        let [quay, harbor] = Self::pair(flags).await;
        quay.allow("*@harbor.example").await;
        harbor.allow("*@quay.example").await;
        [quay, harbor]
    }

    /// Turns federation on at `directory`, and founds the org there.
    pub async fn at(mut directory: Directory, org: &str, flags: &[&str]) -> Self {
        let link = Proxy::before(directory.address).await;
        let url = format!("--public-url=http://{}", link.address);
        let own =
            ["--federation=open", "--federation-allow=127.0.0.0/8", "--shutdown-grace=1", &url];
        directory.restart_with(&[&own, flags].concat()).await;

        let (owner, domain) = (
            directory.agent(&format!("owner@{org}.beam.directory")).await,
            format!("{org}.example"),
        );
        directory
            .operator()
            .put(&format!("/admin/orgs/{org}"), json!({ "owner": owner.id() }))
            .await
            .ok();
        directory.verify_domain(&owner, &domain).await;
        let company = Self { directory, owner, org: org.to_owned(), domain, link };
        company.publish_record().await;
        company
    }

    /// Has the org federate, puts its present record into DNS, and returns that.
    pub async fn publish_record(&self) -> Value {
        let record = self.owner.put(&self.org_path("/federation"), "").await.ok();
        self.dns.publish(&record);
        record
    }

    /// `/orgs/{org}`, followed by `rest`.
    pub fn org_path(&self, rest: &str) -> String {
        format!("/orgs/{}{rest}", self.org)
    }

    pub async fn invitation(&self) -> String {
        let invitation = self.owner.post(&self.org_path("/invitations"), "{}").await.expect(201);
        invitation["token"].as_str().unwrap().to_owned()
    }

    pub async fn member(&self, name: &str) -> Agent {
        let id = format!("{name}@{}.beam.directory", self.org);
        self.agent_with(&id, json!({ "invitation": self.invitation().await })).await
    }

    pub fn address_of(&self, member: &Agent) -> Address {
        Address::of(member.id(), self.domain.parse().unwrap())
    }

    /// Adds an allow rule of the org's, for every intent.
    pub async fn allow(&self, senders: &str) {
        let rule = json!({ "intentType": "*", "allowedFrom": senders });
        self.owner.post(&self.org_path("/rules"), rule).await.expect(201);
    }

    /// How its operator sees `domain`. Null if it knows none.
    pub async fn peer(&self, domain: &str) -> Value {
        let page = self.operator().get("/admin/peers?limit=100").await.ok();
        page["peers"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["domain"] == domain)
            .cloned()
            .unwrap_or_default()
    }
}

impl Deref for Company {
    type Target = Directory;

    fn deref(&self) -> &Directory {
        &self.directory
    }
}

impl Agent {
    /// An intent from this agent's ID to an address, as the published clients sign one.
    pub fn intent_to(&self, address: impl Display, payload: impl Display) -> Intent {
        self.intent_between(self.id(), address, payload)
    }

    /// An intent whose frame has these very names.
    pub fn intent_between(
        &self,
        from: impl Display,
        to: impl Display,
        payload: impl Display,
    ) -> Intent {
        self.sign(&self.draft_between(from, to, payload))
    }

    /// The same, to be changed before it is signed.
    pub fn draft_between(
        &self,
        from: impl Display,
        to: impl Display,
        payload: impl Display,
    ) -> IntentDraft {
        let (from, to) = (from.to_string().parse().unwrap(), to.to_string().parse().unwrap());
        let parties = Parties { from, to };
        let mut draft = self.draft(&parties.to.to_id(), payload);
        draft.parties = Some(parties);
        draft
    }
}
