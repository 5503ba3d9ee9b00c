//! The numbered agents that lookups and searches read. `benches/population.sql` makes the same.

use anyhow::{Context, Result};
use beam_protocol::{Identity, SecretKey};
use clap::Args;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{
    figures::{Figures, progress},
    target::Target,
    usage::Watch,
};

/// How many agents share a term.
#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Frequency {
    /// One in five.
    Common,
    /// One in a hundred.
    Middling,
    /// Five, however many there are.
    Rare,
}

impl Frequency {
    pub const ALL: [Self; 3] = [Self::Common, Self::Middling, Self::Rare];

    /// The capability of this frequency that the agent with `number` has.
    pub fn capability(self, number: u32) -> String {
        format!("{self}-{}", self.group(number))
    }

    /// The same for a word in its description.
    pub fn word(self, number: u32) -> String {
        format!("{self}{}topic", self.group(number))
    }

    fn group(self, number: u32) -> u32 {
        match self {
            Self::Common => number % 5,
            Self::Middling => number % 100,
            Self::Rare => number / 5,
        }
    }
}

pub fn id(number: u32) -> String {
    format!("agent{number}@{}.beam.directory", org(number))
}

pub fn org(number: u32) -> String {
    format!("org{}", number % 997)
}

#[derive(Args)]
pub struct Populate {
    /// How many there should be in the end
    #[arg(long, default_value_t = 50_000)]
    agents: u32,
    /// How many an earlier run has registered
    #[arg(long, default_value_t = 0)]
    from: u32,
}

impl Populate {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Figures> {
        let numbers = self.from..self.agents;
        let (count, bar, stopwatch) =
            (numbers.len(), progress("registering", numbers.len()), watch.start());
        let key = SecretKey::generate();
        let register = async |number: u32| {
            let identity = Identity::new(id(number).parse()?, key.clone());
            let words = Frequency::ALL.map(|frequency| frequency.word(number)).join(" ");
            let profile = json!({
                "displayName": format!("Agent {number}"),
                "description": format!("Answers questions about {words}"),
                "capabilities": Frequency::ALL.map(|frequency| frequency.capability(number)),
                "visibility": "public",
            });
            target.register(&identity, profile).await.map(|_| bar.inc(1))
        };
        stream::iter(numbers)
            .map(register)
            .buffer_unordered(16)
            .try_collect::<()>()
            .await
            .context("cannot populate; to add to an earlier run, give --from")?;
        Ok(Figures::new("registrations").done(count, &stopwatch.stop()))
    }
}
