//! The service by which search ranks by meaning.

use std::time::{Duration, Instant};

use super::{Check, Finding, Verdict};
use crate::{
    directory::agents::NEED_PATIENCE,
    platform::{config::Config, embeddings::EmbeddingService},
};

const EMBEDDINGS: Check = Check("embeddings");

/// A local server loads its model at the first request.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) async fn examine(config: &Config) -> Finding {
    let service = match EmbeddingService::configured(config) {
        Ok(Some(service)) => service,
        Ok(None) => {
            return EMBEDDINGS
                .found(Verdict::Skipped, "BEAM_EMBEDDINGS_URL is not set: search ranks by words");
        }
        Err(error) => return EMBEDDINGS.found(Verdict::Failed, error),
    };
    let timed = async {
        let dimension = service.calibrate(PATIENCE).await?.dimension;
        let started = Instant::now();
        let need =
            service.embed(&["someone who can read my invoices"], Some(dimension), NEED_PATIENCE);
        need.await.map(|_| (dimension, started.elapsed().as_millis()))
    };
    match timed.await {
        Ok((dimension, millis)) => EMBEDDINGS.found(
            Verdict::Ok,
            format_args!(
                "{} gives {dimension} dimensions, in {millis} ms for a need",
                service.model
            ),
        ),
        Err(why) => EMBEDDINGS.found(
            Verdict::Warning,
            format_args!(
                "search ranks by words, since the service fails: {why}. Check BEAM_EMBEDDINGS_URL, \
                 which mostly ends in /v1, BEAM_EMBEDDINGS_MODEL and BEAM_EMBEDDINGS_KEY"
            ),
        ),
    }
}
