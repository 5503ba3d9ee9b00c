//! Who reads the log of calls, and what they look for.

use beam_protocol::{AgentName, BeamId, MAX_INTENT_NAME_CHARS, Nonce};
use serde::{Deserialize, Deserializer};
use utoipa::{IntoParams, ToSchema};

use crate::{
    directory::{
        agents::{Account, AgentId},
        orgs::MemberPeriod,
    },
    platform::{
        http::{Limit, Page},
        schemas,
        text::{Flag, Moment, Text},
    },
};

/// An agent whose calls are read: those with an ID between the two.
#[derive(Debug, Clone)]
pub struct Party {
    pub agent: AgentId,
    pub address: BeamId,
    pub after_id: i64,
    pub before_id: i64,
}

impl From<&Account> for Party {
    fn from(account: &Account) -> Self {
        Self {
            agent: account.id,
            address: account.beam_id.clone(),
            after_id: 0,
            before_id: i64::MAX,
        }
    }
}

impl From<MemberPeriod> for Party {
    fn from(MemberPeriod { agent_id, beam_id, after_id, before_id }: MemberPeriod) -> Self {
        Self { agent: agent_id, address: beam_id, after_id, before_id }
    }
}

pub enum Reader {
    Operator,
    /// An org's owner, who reads the calls of its members.
    Org(Vec<Party>),
    Agent(Party),
}

impl Reader {
    /// Empty for the operator, who reads everyone's calls.
    pub fn parties(&self) -> &[Party] {
        match self {
            Self::Operator => &[],
            Self::Org(members) => members,
            Self::Agent(own) => std::slice::from_ref(own),
        }
    }

    /// Whether it may learn which rules of `recipient` have refused the call with this ID.
    pub fn is_on_side_of(&self, recipient: &BeamId, call: i64) -> bool {
        let covers = |party: &Party| {
            party.address == *recipient && party.after_id < call && call < party.before_id
        };
        matches!(self, Self::Operator) || self.parties().iter().any(covers)
    }

    /// An agent must ask for them, or a sender that it has shut out could still fill its list.
    pub fn gets_refusals_as_recipient(&self, filter: &LogFilter) -> bool {
        let has_asked = filter.refused == Some(Flag(true)) || filter.nonce.is_some();
        filter.takes(Direction::Received) && (has_asked || !matches!(self, Self::Agent(_)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Sent,
    Received,
}

/// Conditions that must all hold.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct LogFilter {
    #[param(value_type = Option<String>, pattern = "^[A-Za-z0-9_.:-]{1,128}$")]
    pub nonce: Option<Nonce>,
    #[serde(deserialize_with = "id_or_stand_in")]
    #[param(value_type = Option<schemas::AgentName>, inline)]
    pub from: Option<BeamId>,
    #[serde(deserialize_with = "id_or_stand_in")]
    #[param(value_type = Option<schemas::AgentName>, inline)]
    pub to: Option<BeamId>,
    /// The whole name.
    #[param(value_type = Option<String>, max_length = 200)]
    pub intent: Option<Text<MAX_INTENT_NAME_CHARS>>,
    /// The directory's, or that of a failed result. Case does not matter.
    #[serde(alias = "error_code")]
    #[param(value_type = Option<String>, max_length = 200)]
    pub error_code: Option<Text<200>>,
    /// Only calls that were refused, failed, expired or got a failed result, or only the others.
    #[param(value_type = Option<bool>)]
    pub failed: Option<Flag>,
    /// Only refusals, or only calls that were accepted.
    #[param(value_type = Option<bool>)]
    pub refused: Option<Flag>,
    /// Only calls that came at this time or later. A date stands for its start in UTC.
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Moment>,
    /// Only calls that came before this time.
    #[param(value_type = Option<String>, format = DateTime)]
    pub until: Option<Moment>,
    /// Only what the agent, or the org's members, sent or received. The operator's list ignores it.
    #[param(inline)]
    pub direction: Option<Direction>,
    /// 20 unless given; above 100 is cut to 100.
    #[param(value_type = Option<schemas::Limit>, inline)]
    limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,18}$")]
    cursor: Option<i64>,
}

fn id_or_stand_in<'de, D: Deserializer<'de>>(name: D) -> Result<Option<BeamId>, D::Error> {
    Ok(Some(AgentName::deserialize(name)?.to_id()))
}

impl LogFilter {
    pub(super) fn page(&self) -> Page {
        Page::new(self.limit, self.cursor)
    }

    pub(super) fn takes_refusals(&self) -> bool {
        ![self.refused, self.failed].contains(&Some(Flag(false)))
    }

    /// Whether calls that went this way for a party are wanted.
    pub fn takes(&self, direction: Direction) -> bool {
        self.direction.is_none_or(|wanted| wanted == direction)
    }
}
