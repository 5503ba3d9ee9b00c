use super::*;

fn render(text: &str, order: Order, spelling: Spelling) -> String {
    Form(order, spelling).render(&Json::parse(text).unwrap())
}

#[test]
fn broken_json_is_refused() {
    let broken = [
        "",
        "{",
        "[1,]",
        "{\"a\":1,}",
        "[1 2]",
        "01",
        "1.",
        "1e",
        "-",
        "+1",
        "NaN",
        "nul",
        "{a:1}",
        "\"\\x\"",
        "\"\\u12é4\"",
        "\"\n\"",
        "\"open",
        "[] []",
        "[,1]",
    ];
    for text in broken {
        assert!(matches!(Json::parse(text), Err(JsonError::Syntax { .. })), "{text}");
    }
}

#[test]
fn a_repeated_key_is_found_at_any_depth_and_in_any_spelling() {
    let error = Json::parse(r#"[{"x":{"a":1,"b":2,"\u0061":3}}]"#).unwrap_err();
    assert!(matches!(error, JsonError::RepeatedKey(_)));
}

#[test]
fn nesting_stops_at_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(Json::parse(&nested(MAX_DEPTH)).unwrap().depth(), MAX_DEPTH);
    assert_eq!(Json::parse(&nested(MAX_DEPTH + 1)).unwrap_err(), JsonError::TooDeep);
}

#[test]
fn the_two_languages_sort_differently() {
    let text = r#"{"b":0,"10":0,"9":0,"😀":0,"～":0,"4294967295":0,"09":0}"#;
    assert_eq!(
        render(text, Order::JavaScriptSorted, Spelling::Unicode),
        r#"{"9":0,"10":0,"09":0,"4294967295":0,"b":0,"😀":0,"～":0}"#
    );
    assert_eq!(
        render(text, Order::PythonSorted, Spelling::Ascii),
        r#"{"09":0,"10":0,"4294967295":0,"9":0,"b":0,"\uff5e":0,"\ud83d\ude00":0}"#
    );
}

#[test]
fn strings_are_respelled_and_lone_surrogates_kept() {
    let text = r#""\u00E9\/\u007f\u0000\uD83D\uDE00\uD800\u000a""#;
    let unicode = "\"é/\u{7f}\\u0000😀\\ud800\\n\"";
    assert_eq!(render(text, Order::AsSent, Spelling::Unicode), unicode);
    let ascii = r#""\u00e9/\u007f\u0000\ud83d\ude00\ud800\n""#;
    assert_eq!(render(text, Order::AsSent, Spelling::Ascii), ascii);
}

#[test]
fn numbers_change_only_when_rebuilt() {
    let text = "[1.0,1e-07,-0.0,12345678901234567890,1e21,1e999]";
    assert_eq!(render(text, Order::AsSent, Spelling::Ascii), text);
    assert_eq!(
        render(text, Order::JavaScript, Spelling::JavaScriptRebuilt),
        "[1,1e-7,0,12345678901234567000,1e+21,null]"
    );
}
