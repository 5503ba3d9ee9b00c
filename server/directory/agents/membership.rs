//! What an agent's row says about its org. `orgs` decides, and holds the org's lock meanwhile.

use beam_protocol::api::OrgAgent;
use sqlx::FromRow;

use super::{Account, AgentId, Agents, edits::update};
use crate::platform::{
    changes::{Change, Edit},
    error::Result,
    http::Page,
};

/// What a member has from its org.
#[derive(Debug, Clone, Copy)]
pub struct Sponsorship {
    /// Whose verified domain it inherits.
    pub owner: AgentId,
    pub private: bool,
    /// That domain gives it an address.
    pub federates: bool,
}

#[derive(FromRow)]
struct NumberedAgent {
    id: AgentId,
    #[sqlx(flatten)]
    agent: OrgAgent,
}

impl Account {
    /// Makes the agent a member, or frees it from its org. The caller holds the owner's lock.
    pub async fn set_sponsor(
        &self,
        edit: &mut Edit<'_>,
        sponsor: Option<Sponsorship>,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE agents SET sponsor_id = $2, private = $3, federates = $4, former_member = false,
                 inherited_domain = (SELECT own_domain FROM agents WHERE id = $2)
             WHERE id = $1 RETURNING beam_id",
        );
        let query = query.bind(self.id).bind(sponsor.map(|it| it.owner));
        let query = query.bind(sponsor.is_some_and(|it| it.private));
        update(edit, query.bind(sponsor.is_some_and(|it| it.federates)), Change::Account).await
    }

    /// The first of the registered agents in `org`, as this edit sees it.
    pub async fn oldest_in_org(edit: &mut Edit<'_>, org: &str) -> Result<Option<AgentId>> {
        let select =
            sqlx::query_scalar("SELECT min(id) FROM agents WHERE org = $1 AND NOT deleted");
        Ok(select.bind(org).fetch_one(&mut **edit).await?)
    }
}

impl Agents {
    /// The newest first, with the deleted ones that the org's rules still hold for, and the next cursor.
    pub async fn in_org(&self, org: &str, page: Page) -> Result<(Vec<OrgAgent>, Option<String>)> {
        let select = sqlx::query_as(
            "SELECT id, beam_id, display_name, deleted, sponsor_id IS NOT NULL AS member,
                 sponsor_id IS NOT NULL OR former_member AS under_rules
             FROM agents WHERE org = $1 AND (former_member OR NOT deleted) AND id < $2
             ORDER BY id DESC LIMIT $3",
        );
        let select = select.bind(org).bind(page.before).bind(page.fetch_limit());
        let mut rows: Vec<NumberedAgent> = select.fetch_all(self.platform.db.search_pool()).await?;
        let next_cursor = page.cut(&mut rows, |row| row.id.0);
        Ok((rows.into_iter().map(|row| row.agent).collect(), next_cursor))
    }
}

/// Gives every member of `org` what `sponsor` says, or with `None` frees them all. Former members
/// stay what they are, and follow only its privacy.
pub async fn set_org_sponsor(
    edit: &mut Edit<'_>,
    org: &str,
    sponsor: Option<Sponsorship>,
) -> Result<()> {
    let query = sqlx::query(
        "UPDATE agents SET private = $3, former_member = former_member AND $2::int8 IS NOT NULL,
             federates = $4 AND sponsor_id IS NOT NULL,
             sponsor_id = CASE WHEN sponsor_id IS NOT NULL THEN $2 END,
             inherited_domain = (SELECT own_domain FROM agents owner
                 WHERE owner.id = $2 AND agents.sponsor_id IS NOT NULL)
         WHERE org = $1 AND (sponsor_id IS NOT NULL OR former_member) RETURNING beam_id",
    );
    let query = query.bind(org).bind(sponsor.map(|it| it.owner));
    let query = query.bind(sponsor.is_some_and(|it| it.private));
    update(edit, query.bind(sponsor.is_some_and(|it| it.federates)), Change::Account).await
}
