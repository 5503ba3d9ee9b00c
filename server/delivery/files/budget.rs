//! How much one file, one agent's files and all files may take.

use std::time::Duration;

use crate::platform::{
    config::Config,
    error::{Because, ErrorCode, Result},
};

/// What a file is charged beside its bytes: its name, its type and its rows.
pub const ROW_BYTES: i64 = 1024;

/// An agent may hold this many times what is free, so that some room stays for the others.
const SHARE_OF_FREE: i64 = 8;

/// What files are charged.
#[derive(Debug, Clone, Copy, sqlx::FromRow)]
pub struct Charged {
    pub own: i64,
    pub total: i64,
}

impl Charged {
    pub fn plus(self, bytes: i64) -> Self {
        Self { own: self.own.saturating_add(bytes), total: self.total.saturating_add(bytes) }
    }

    /// Refuses an upload that would leave these amounts.
    pub fn check(self, config: &Config) -> Result<()> {
        let (per_agent, in_all) = (config.max_agent_file_bytes, config.max_stored_file_bytes);
        let free = signed(in_all.as_u64()) - self.total;
        let message = if config.rate_limits && self.own > signed(per_agent.as_u64()) {
            format!(
                "an agent may have {per_agent} of files (BEAM_MAX_AGENT_FILE_BYTES): delete some"
            )
        } else if free < 0 || config.rate_limits && self.own > free.saturating_mul(SHARE_OF_FREE) {
            format!(
                "this directory keeps {in_all} of files (BEAM_MAX_STORED_FILE_BYTES), and this agent \
                 has its share of that: delete some, or wait until some expire"
            )
        } else {
            return Ok(());
        };
        Err(ErrorCode::StorageFull.because(message).retry_after(Duration::from_secs(60)))
    }
}

pub fn check_size(config: &Config, bytes: u64) -> Result<()> {
    let most = config.max_file_bytes;
    if bytes > most.as_u64() {
        let message = format!("a file may have {most} (BEAM_MAX_FILE_BYTES): send it in parts");
        return Err(ErrorCode::TooLarge.because(message));
    }
    Ok(())
}

pub fn signed(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_room_is_for_those_who_hold_little() {
        let flags = ["--max-agent-file-bytes", "1000", "--max-stored-file-bytes", "2000"];
        let config = Config::from_flags(flags).unwrap();
        let fits = |own, total| Charged { own, total }.check(&config).is_ok();
        assert!(fits(1000, 1000) && !fits(1001, 1001));
        assert!(fits(800, 1900) && !fits(801, 1900));
        assert!(fits(8, 1999) && !fits(0, 2001));
    }
}
