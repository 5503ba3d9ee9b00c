//! What the OpenAPI document says of the values that many routes take. These types only describe:
//! the checking is done by the ones that they stand in for.

use serde_json::json;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

macro_rules! stand_ins {
    ($($name:ident: $schema:expr;)*) => {$(
        pub struct $name;

        impl ToSchema for $name {}

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                $schema.into()
            }
        }
    )*};
}

const LABEL: &str = "[A-Za-z0-9_-]{1,63}";
const DOMAIN: &str = r"([A-Za-z0-9][A-Za-z0-9-]*\.)+[A-Za-z][A-Za-z0-9-]*";

stand_ins! {
    BeamId: text(&format!(r"{LABEL}@({LABEL}\.)?beam\.directory"), "echo@beam.directory");
    AgentName: text(&format!(r"{LABEL}@(({LABEL}\.)?beam\.directory|{DOMAIN})"), "echo@beam.directory");
    PeerName: text(
        &format!(r"(bcn_[0-9a-f]{{12}}|{LABEL}@({LABEL}\.)?beam\.directory)"),
        "echo@beam.directory",
    );
    Did: text(&format!("did:beam:({LABEL}:)?{LABEL}"), "did:beam:echo");
    OrgName: text(LABEL, "acme");
    Senders: text(
        &format!(r"(\*|\*@{LABEL}\.beam\.directory|{LABEL}@({LABEL}\.)?beam\.directory|\*@\*|(\*|{LABEL})@{DOMAIN})"),
        "*@acme.beam.directory",
    );
    WebUrl: text("https?://.+", "https://example.com/").max_length(Some(2000));
    Limit: ObjectBuilder::new().schema_type(Type::Integer).minimum(Some(1));
}

fn text(pattern: &str, example: &str) -> ObjectBuilder {
    let whole = format!("^{pattern}$");
    ObjectBuilder::new().schema_type(Type::String).pattern(Some(whole)).examples([json!(example)])
}
