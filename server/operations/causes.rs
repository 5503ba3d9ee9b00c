//! An error in words for the operator.

/// The error and each of its causes, once. Some libraries' errors quote their cause and also pass
/// it on, which `{:#}` would repeat.
pub fn with_causes(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(ToString::to_string);
    let said = causes.fold(error.to_string(), |said, cause| match said.contains(&cause) {
        true => said,
        false => format!("{said}: {cause}"),
    });
    // sqlx adds a line of Postgres's own source, which reads like one of the operator's file.
    match error.chain().find_map(|cause| cause.downcast_ref::<sqlx::Error>()?.as_database_error()) {
        Some(refusal) => said.replace(&refusal.to_string(), refusal.message()),
        None => said,
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn a_quoted_cause_is_not_repeated() {
        let failed = sqlx::migrate::MigrateError::Execute(io::Error::other("no way").into());
        let error = anyhow::Error::from(failed).context("cannot migrate");
        assert_eq!(format!("{error:#}").matches("no way").count(), 3);
        let said = with_causes(&error);
        assert!(
            said.starts_with("cannot migrate: ") && said.matches("no way").count() == 1,
            "{said}"
        );
    }
}
