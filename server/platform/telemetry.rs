//! The process's Prometheus metrics. No label may grow with the number of agents.

use std::{sync::LazyLock, time::Duration};

use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};

const SECONDS: [f64; 12] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0];
/// An intent's bounds in each power of ten, in hundredths: a median read off them is within a sixth.
const INTENT_STEPS: [u32; 10] = [100, 125, 150, 200, 250, 300, 400, 500, 600, 800];
const BATCH_SIZES: [f64; 9] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];

/// Histograms hold every sample until the next upkeep, whether or not anyone scrapes them.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(5);

static METRICS: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let recorder = PrometheusBuilder::new()
        .set_buckets(&SECONDS)
        .and_then(|builder| {
            builder.set_buckets_for_metric(Matcher::Suffix("_size".into()), &BATCH_SIZES)
        })
        .and_then(|builder| {
            let name = Matcher::Full("beam_intent_seconds".into());
            builder.set_buckets_for_metric(name, &intent_seconds())
        })
        .expect("no list of buckets is empty")
        .build_recorder();
    let handle = recorder.handle();
    // A program that embeds the server and has a recorder of its own gets the metrics there.
    if metrics::set_global_recorder(recorder).is_ok() {
        let handle = handle.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(UPKEEP_INTERVAL);
                handle.run_upkeep();
            }
        });
    }
    handle
});

/// From a millisecond to 800 seconds.
fn intent_seconds() -> Vec<f64> {
    let steps = |power| INTENT_STEPS.map(|step| f64::from(step * 10_u32.pow(power)) / 1e5);
    (0..6).flat_map(steps).collect()
}

pub fn install() {
    LazyLock::force(&METRICS);
    // Prometheus sees a counter's first rise only if it has seen the zero.
    metrics::counter!("beam_internal_errors_total").increment(0);
    metrics::counter!("beam_failed_results_total").increment(0);
    metrics::counter!("beam_connections_refused_total").increment(0);
}

/// In the Prometheus text format.
pub fn render() -> String {
    METRICS.render()
}
