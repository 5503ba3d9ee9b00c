//! The limit on open files. Each socket is one, and the usual soft limit is 1,024.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

pub fn raise_limit() {
    // macOS reports no hard limit, yet refuses to go above a fixed one.
    let ceiling = if cfg!(target_os = "macos") { 10_240 } else { u64::MAX };
    let raised = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(soft, hard)| {
        setrlimit(Resource::RLIMIT_NOFILE, hard.min(ceiling).max(soft), hard)
    });
    if let Err(error) = raised {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}
