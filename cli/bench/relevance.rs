//! How well a directory ranks agents for requests whose right answer is known.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use beam_protocol::{BeamId, Identity, api::RankedBy};
use clap::{Args, value_parser};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{
    figures::{Figures, progress},
    target::{PATIENCE, Target, succeed},
    usage::Watch,
};

const PLACES: usize = 5;
const MAX_EXAMPLE_CHARS: usize = 300;
/// A directory turns to meaning shortly before its last profiles are embedded.
const SETTLING_TIME: Duration = Duration::from_secs(3);

#[derive(Args)]
#[command(
    after_help = "Use a new directory: how rare a word is depends on every agent that it has."
)]
pub struct Relevance {
    /// Has tools.json, an object of names and descriptions, and queries.csv, whose rows after the first
    /// are a request and the name of the tool for it
    folder: PathBuf,
    /// Make this many of each tool's requests its examples, and score only the others
    #[arg(long, default_value_t = 0, value_parser = value_parser!(u8).range(..=10))]
    examples: u8,
    /// Wait until the directory ranks by meaning, and fail if it ever does not
    #[arg(long)]
    meaning: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    agents: Vec<Found>,
    ranked_by: RankedBy,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    beam_id: BeamId,
}

impl Relevance {
    pub async fn run(self, target: &Target, watch: &Watch) -> Result<Figures> {
        let (tools, all_requests) = (self.tools()?, self.requests()?);
        let (mut examples, mut requests) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (request, tool) in &all_requests {
            ensure!(tools.contains_key(tool), "queries.csv names {tool:?}, which tools.json lacks");
            let own = examples.entry(tool).or_default();
            match own.len() < self.examples.into() && request.chars().count() <= MAX_EXAMPLE_CHARS {
                true => own.push(request),
                false => requests.push((request, tool)),
            }
        }
        let (first_request, _) =
            requests.first().context("queries.csv leaves no request to score")?;

        let (org, mut ids) = (format!("set{:x}", rand::random::<u32>()), HashMap::new());
        for (number, (name, description)) in tools.iter().enumerate() {
            let identity = Identity::generate(format!("t{number}@{org}.beam.directory").parse()?);
            let profile = json!({ "displayName": name, "description": description, "examples": examples.get(name) });
            target.register(&identity, profile).await?;
            ids.insert(name, identity.id().clone());
        }
        let search = async |need: &str| {
            let query = [("need", need), ("org", &org), ("limit", &PLACES.to_string())];
            anyhow::Ok(
                succeed(target.get("/agents/search").query(&query)).await?.json::<Page>().await?,
            )
        };
        if self.meaning {
            let embedded = async {
                while search(first_request).await?.ranked_by != RankedBy::Meaning {
                    sleep(Duration::from_millis(200)).await;
                }
                sleep(SETTLING_TIME).await;
                anyhow::Ok(())
            };
            timeout(PATIENCE, embedded)
                .await
                .context("the directory does not rank by meaning: run `doctor`")??;
        }

        let (bar, stopwatch) = (progress("searching", requests.len()), watch.start());
        let (mut places, mut by_meaning) = (Vec::new(), 0);
        for (request, tool) in &requests {
            let page = search(request).await?;
            by_meaning += usize::from(page.ranked_by == RankedBy::Meaning);
            places.extend(page.agents.iter().position(|found| found.beam_id == ids[tool]));
            bar.inc(1);
        }
        ensure!(
            !self.meaning || by_meaning == requests.len(),
            "only {by_meaning} searches went by meaning"
        );
        let mean = |gain: fn(usize) -> f64| {
            places.iter().copied().map(gain).sum::<f64>() / requests.len() as f64
        };
        Ok(Figures::new("relevance")
            .done(requests.len(), &stopwatch.stop())
            .with("byMeaning", by_meaning as f64)
            .with("ndcgAt5", mean(|place| 1.0 / (place as f64 + 2.0).log2()))
            .with("rightFirst", mean(|place| (place == 0).into()))
            .with("rightInFive", mean(|_| 1.0)))
    }

    fn tools(&self) -> Result<BTreeMap<String, String>> {
        let path = self.folder.join("tools.json");
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .with_context(|| format!("{} is no object of names and descriptions", path.display()))
    }

    fn requests(&self) -> Result<Vec<(String, String)>> {
        let path = self.folder.join("queries.csv");
        let rows = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(&path);
        let rows = rows.and_then(|rows| rows.into_deserialize().collect());
        rows.with_context(|| {
            format!("cannot read requests and their tools from {}", path.display())
        })
    }
}
