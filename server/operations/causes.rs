//! An error in words for the operator.

/// The error and each of its causes, once. Some libraries' errors quote their cause and also pass
/// it on, which `{:#}` would repeat.
pub fn with_causes(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(ToString::to_string);
    causes.fold(error.to_string(), |said, cause| match said.contains(&cause) {
        true => said,
        false => format!("{said}: {cause}"),
    })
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
