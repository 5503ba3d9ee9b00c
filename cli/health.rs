//! `health`: whether a directory takes new work.

use anyhow::Result;
use beam_directory::operations::{self};

use crate::support::session::Session;

pub async fn run(session: &Session) -> Result<()> {
    operations::check_health(session.directory()?.url()).await?;
    session.output.done("ok")
}
