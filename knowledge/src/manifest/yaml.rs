//! YAML within limits, with errors that name the field and the line.

use serde::de::DeserializeOwned;
use serde_path_to_error::{Path, Segment, Track};
use serde_saphyr::{
    Error, MessageFormatter, NonFiniteFloatPolicy, Options, UserMessageFormatter,
    budget::BudgetBreach, granit_parser::ErrorKind, localizer::ExternalMessageSource,
};

use crate::{Code, Diagnostic, text};

const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 50_000;
const MAX_ALIASES: usize = 50;

/// How much text aliases may add to what the file holds.
const MAX_REPEATED_BYTES: usize = 1 << 20;

const MAX_MESSAGE_CHARS: usize = 300;

pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T, Diagnostic> {
    let mut track = Track::new();
    let parsed =
        serde_saphyr::with_deserializer_from_str_with_options(source, options(source), |yaml| {
            T::deserialize(serde_path_to_error::Deserializer::new(yaml, &mut track))
        });
    parsed.map_err(|why| {
        let line = why.location().map(|location| location.line() as usize);
        let field = field_name(&track.path());
        diagnose(why.original_error(), &field).at(field, line)
    })
}

fn options(source: &str) -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_NODES,
            max_aliases: MAX_ALIASES,
            max_total_scalar_bytes: source.len() + MAX_REPEATED_BYTES,
        },
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        reject_unsupported_tags: true,
        strict_booleans: true,
        strict_indentation: false,
        with_snippet: false,
    }
}

fn diagnose(why: &Error, field: &str) -> Diagnostic {
    let too_deep =
        || Code::LimitYamlDepth.because(format!("values nest more than {MAX_DEPTH} deep"));
    match why.budget_breach() {
        Some(BudgetBreach::Depth { .. }) => too_deep(),
        // The scanner reads ahead in brackets, and can reach its own limit before the budget's.
        None if syntax_error(why) == Some(&ErrorKind::RecursionLimitExceeded) => too_deep(),
        Some(BudgetBreach::Aliases { .. }) => {
            Code::LimitYamlAliases.because(format!("there are more than {MAX_ALIASES} aliases"))
        }
        Some(BudgetBreach::ScalarBytes { .. } | BudgetBreach::RecordedAnchorBytes { .. }) => {
            Code::LimitYamlAliases
                .because(format!("aliases repeat more than {MAX_REPEATED_BYTES} bytes"))
        }
        Some(_) => Code::LimitYamlNodes.because(format!(
            "there are more than {MAX_NODES} values, counting what aliases repeat"
        )),
        None => Code::ManifestInvalid.because(explain(why, field)),
    }
}

/// The commonest mistakes in the writer's terms, and the others in the parser's.
fn explain(why: &Error, field: &str) -> String {
    let advice = match (why, syntax_error(why)) {
        (Error::Unexpected { expected: "string scalar", .. }, _) => {
            if field.starts_with("build_and_test.") {
                "must be one command: join several with `&&`"
            } else {
                "must be text: put quotes around text that has `: ` or begins with a bracket"
            }
        }
        (Error::UnknownAnchor { .. }, _) | (_, Some(ErrorKind::UnknownAnchor)) => {
            "put quotes around text that begins with `*`, which is otherwise an alias"
        }
        (Error::UnsupportedTag { .. }, _) => {
            "put quotes around text that begins with `!`, which is otherwise a tag"
        }
        (_, Some(ErrorKind::MappingValueNotAllowed)) => {
            "put quotes around text that has `: `, or check this line's indentation"
        }
        (_, Some(ErrorKind::UnexpectedCharacter { character: '`' | '@' | '%' })) => {
            "put quotes around text that begins with a backtick, `@` or `%`"
        }
        _ => return text::shorten(&UserMessageFormatter.format_message(why), MAX_MESSAGE_CHARS),
    };
    advice.to_owned()
}

fn syntax_error(why: &Error) -> Option<&ErrorKind> {
    let Error::ExternalMessage { source, .. } = why else { return None };
    let ExternalMessageSource::Parser(why) = &**source else { return None };
    Some(why.kind())
}

fn field_name(path: &Path) -> String {
    let steps = path.iter().filter_map(|segment| match segment {
        Segment::Seq { index } => Some(format!("[{index}]")),
        // The parser keeps a value under this key, beside its position.
        Segment::Map { key } if key != "value" => Some(format!(".{}", text::label(key))),
        _ => None,
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}
